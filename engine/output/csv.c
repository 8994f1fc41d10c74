/* CSV: a row for each node of each graph. Every row also says what the capture lacks, since the
 * format has no other place for that. */
#include "engine/analysis/selection.h"
#include "engine/base/scope.h"
#include "engine/output/formats.h"
#include "engine/output/phrase.h"
#include "engine/output/render/csv_writer.h"

#include <inttypes.h>
#include <string.h>

static void write_cell(FILE *out, struct subject subject, enum field field)
{
    AUTO_FREE char *text = phrase_bare(subject, field);
    enum field_type type = field_schemas[field].type;
    fputc(',', out);
    if (text && (type == TYPE_NUMBER || type == TYPE_FLAG))
        fputs(text, out);
    else if (text)
        csv_write_quoted(out, text);
}

static void write_graph(FILE *out, const struct dump_job *job, const struct graph_totals *sums)
{
    AUTO(selected_fini) struct selected selected = select_nodes(job->totals, sums, job->dump);
    struct numbers nodes = selected_in_order(&selected, sums, job->dump->order);
    EACH_ITEM (index, nodes) {
        size_t i = *index;
        fprintf(out, "%zu,%zu", sums->graph->id, i);
        EACH_ITEM (field, job->dump->columns)
            if (*field != FIELD_INDEX)
                write_cell(out, subject_of(job->totals, sums, SCOPE_NODE, i), *field);
        fprintf(out, ",%" PRIu64 ",%" PRIu64 ",%s\n", sums->runs, totals_lost(job->totals),
                model_is_complete(job->totals->model) ? "true" : "false");
    }
    free(nodes.items);
}

int csv_write(FILE *out, const struct dump_job *job)
{
    fputs("graph,index", out);
    EACH_ITEM (field, job->dump->columns)
        if (*field != FIELD_INDEX)
            fprintf(out, ",%s", field_schemas[*field].name);
    fputs(",runs,lost,complete\n", out);
    EACH_ITEM (sums, job->totals->graphs)
        if (!job->sums || job->sums == *sums)
            write_graph(out, job, *sums);
    return 0;
}
