#include "engine/output/delivery.h"

#include "engine/analysis/ranking.h"
#include "engine/analysis/selection.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"
#include "engine/output/files.h"
#include "engine/output/outlets.h"
#include "engine/profile/path.h"

void warn_of_empty_selection(const struct dump_job *job)
{
    const struct profile_dump *dump = job->dump;
    if (!dump->select.count)
        return;
    EACH_ITEM (sums, job->totals->graphs) {
        if (job->sums && job->sums != *sums)
            continue;
        AUTO(selected_fini) struct selected selected = select_nodes(job->totals, *sums, dump);
        if (selected.count)
            return;
    }
    log_line("warning: the `select` of the %s dump matches no node%s", format_names[dump->format],
             job->sums ? " of this graph" : "");
}

static struct dump_job job_for(const struct delivery *delivery, const struct profile_dump *dump,
                               const struct graph_totals *sums)
{
    return (struct dump_job){.analysis = delivery->analysis,
                             .totals = delivery->analysis->totals,
                             .dump = dump,
                             .sums = sums};
}

static int deliver_one(const struct delivery *delivery, const struct profile_dump *dump,
                       const struct graph_totals *sums)
{
    const struct model *model = delivery->analysis->model;
    const struct dump_job job = job_for(delivery, dump, sums);
    if (dump->to != TO_FILE)
        return dump_to_outlet(&job, dump->to);
    AUTO_FREE char *name =
        path_expand(dump->path, model->program ? model->program : "",
                    model->pid == ABSENT ? 0 : model->pid, sums ? sums->graph->id : 0);
    AUTO_FREE char *path = heap_format("%s/%s", delivery->folder, name);
    int result = dump_to_file(&job, path);
    if (result == 0)
        fprintf(delivery->names, "%s\n", name);
    return result;
}

/* A file is written again at the end, with its final figures. What went elsewhere is not repeated.
 */
static bool wants_only_news(const struct delivery *delivery, const struct profile_dump *dump)
{
    return dump->when == WHEN_NEW_GRAPH && (delivery->is_early || dump->to != TO_FILE);
}

static int deliver_by_graph(const struct delivery *delivery, const struct profile_dump *dump)
{
    bool has_one_file = dump->to == TO_FILE && !path_names_graph(dump->path);
    size_t first =
        wants_only_news(delivery, dump) && !has_one_file ? delivery->graphs_announced : 0;
    size_t limit = has_one_file ? 1 : dump->graphs, written = 0;
    struct graph_ranking graphs = rank_graphs(delivery->analysis->totals, SIZE_MAX);
    int result = 0;
    for (size_t i = 0; i < graphs.count && written < limit && result == 0; i++) {
        if (graphs.items[i]->graph->id >= first &&
            (dump->format != FORMAT_GGML || graphs.items[i]->file.data)) {
            result = deliver_one(delivery, dump, graphs.items[i]);
            written++;
        }
    }
    if (dump->format == FORMAT_GGML && !written && !delivery->is_early && graphs.count)
        result = deliver_one(delivery, dump, graphs.items[0]); /* which says why there is none */
    free(graphs.items);
    return result;
}

int deliver(const struct delivery *delivery, const struct profile_dump *dump)
{
    if (!dump_writer_for(dump) ||
        (wants_only_news(delivery, dump) &&
         delivery->graphs_announced >= delivery->analysis->model->graphs.next_id))

        return 0;
    const struct dump_job job = job_for(delivery, dump, delivery->only_graph);
    if (!delivery->is_early)
        warn_of_empty_selection(&job);
    return format_holds_one_graph(dump->format) && !delivery->only_graph
               ? deliver_by_graph(delivery, dump)
               : deliver_one(delivery, dump, delivery->only_graph);
}

int deliver_all(const struct delivery *delivery, const struct profile *profile)
{
    int result = 0;
    for (size_t i = 0; i < profile->dumps.count; i++) {
        int written = deliver(delivery, profile_dump_at(profile, i));
        result = result < 0 ? result : written;
    }
    return result;
}
