#include "engine/analysis/typical_run.h"

#include "engine/analysis/runs.h"
#include "engine/base/scope.h"

enum { SAMPLE_RUNS = 9 };

struct run_sample {
    bool is_wanted;
    size_t count;
    struct typical_run runs[SAMPLE_RUNS];
};

/* At even steps through the graph's runs. */
static void take_run(void *all, const struct settled_run *run)
{
    struct run_sample *sample = (struct run_sample *)all + run->place;
    const struct graph *graph = run->graph;
    if (!sample->is_wanted || sample->count == SAMPLE_RUNS ||
        run->number < (2 * sample->count + 1) * graph->runs / 2 / SAMPLE_RUNS)
        return;
    sample->runs[sample->count++] = (struct typical_run){
        run->number, run->at, heap_copy(run->splits, graph->splits.count, sizeof *run->splits),
        heap_copy(run->nodes, graph->nodes.count, sizeof *run->nodes)};
}

static int compare_times(const void *left, const void *right)
{
    return order_of(((const struct typical_run *)left)->at.time_ns,
                    ((const struct typical_run *)right)->at.time_ns);
}

int typical_runs_find(const struct model *model, const struct graph *const *graphs, size_t count,
                      struct typical_run *out)
{
    AUTO_FREE struct run_sample *all = heap_new(model->graphs.count, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[model_graph_place(model, graphs[i]->id)].is_wanted = true;
    int result = runs_each(model, take_run, all);
    for (size_t i = 0; i < count; i++) {
        struct run_sample *sample = &all[model_graph_place(model, graphs[i]->id)];
        qsort(sample->runs, sample->count, sizeof *sample->runs, compare_times);
        out[i] = (struct typical_run){0};
        for (size_t k = 0; k < sample->count; k++) {
            if (k == (sample->count - 1) / 2)
                out[i] = sample->runs[k];
            else
                typical_run_fini(&sample->runs[k]);
        }
    }
    return result;
}

void typical_run_fini(struct typical_run *run)
{
    free(run->splits);
    free(run->nodes);
}
