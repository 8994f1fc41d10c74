/* CSV: a row for each node of each graph. Every row also says what the capture lacks, since the
 * format has no other place for that. */
#include "engine/analysis/selection.h"
#include "engine/base/escape.h"
#include "engine/base/scope.h"
#include "engine/output/formats.h"
#include "engine/output/phrase.h"

#include <inttypes.h>
#include <string.h>

/* A spreadsheet would take text that starts so for a formula. */
static void write_text(FILE *out, const char *text)
{
    fputs(*text && strchr("=+-@", *text) ? "\"'" : "\"", out);
    escape_write(out, text, ESCAPE_CSV);
    fputc('"', out);
}

static void write_cell(FILE *out, struct subject subject, enum field field)
{
    AUTO_FREE char *text = phrase_bare(subject, field);
    enum field_type type = field_schemas[field].type;
    fputc(',', out);
    if (text && (type == TYPE_NUMBER || type == TYPE_FLAG))
        fputs(text, out);
    else if (text)
        write_text(out, text);
}

static void write_graph(FILE *out, const struct dump_job *job, const struct graph *graph)
{
    AUTO(selected_fini) struct selected selected = select_nodes(job->model, graph, job->dump);
    struct numbers nodes = selected_in_order(&selected, graph, job->dump->order);
    EACH_ITEM (index, nodes) {
        size_t i = *index;
        fprintf(out, "%zu,%zu", graph->id, i);
        EACH_ITEM (field, job->dump->columns)
            if (*field != FIELD_INDEX)
                write_cell(out, (struct subject){job->model, graph, SCOPE_NODE, i}, *field);
        fprintf(out, ",%" PRIu64 ",%" PRIu64 ",%s\n", graph->runs, model_lost(job->model),
                model_is_complete(job->model) ? "true" : "false");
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
    EACH_ITEM (graph, job->model->graphs)
        if (!job->graph || job->graph == *graph)
            write_graph(out, job, *graph);
    return 0;
}
