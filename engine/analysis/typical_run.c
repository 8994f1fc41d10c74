#include "engine/analysis/typical_run.h"

enum { SAMPLE_RUNS = 16 };

/* When it is full, every other run goes and the step doubles. */
struct run_sample {
    uint64_t seen, step;
    LIST_OF(struct typical_run) runs;
};

struct typical_runs {
    struct run_sink sink;
    struct graph_slots samples;
};

static void sample_free(struct run_sample *sample)
{
    if (!sample)
        return;
    EACH_ITEM (run, sample->runs)
        free(run->nodes);
    free(sample->runs.items);
    free(sample);
}

static void thin_out(struct run_sample *sample)
{
    for (size_t i = 0; i < SAMPLE_RUNS / 2; i++) {
        free(sample->runs.items[2 * i].nodes);
        sample->runs.items[i] = sample->runs.items[2 * i + 1];
    }
    sample->runs.count = SAMPLE_RUNS / 2;
    sample->step *= 2;
}

static void on_run(struct run_sink *sink, const struct run *run)
{
    const struct graph *graph = run->graph;
    void **slot = graph_slot(&((struct typical_runs *)sink)->samples, graph);
    if (!*slot)
        *slot = heap_copy(&(struct run_sample){.step = 1}, 1, sizeof(struct run_sample));
    struct run_sample *sample = *slot;
    if (++sample->seen % sample->step)
        return;
    struct interval *places =
        heap_resize(NULL, graph->nodes.count + graph->splits.count, sizeof *places);
    run_place_nodes(run, places);
    for (size_t i = 0; i < graph->splits.count; i++)
        places[graph->nodes.count + i] = run->splits[i].at;
    LIST_APPEND(sample->runs, (struct typical_run){.number = sample->seen - 1,
                                                   .at = run->at,
                                                   .nodes = places,
                                                   .splits = places + graph->nodes.count});
    if (sample->runs.count == SAMPLE_RUNS)
        thin_out(sample);
}

static void on_retire(struct run_sink *sink, const struct graph *graph)
{
    sample_free(graph_slot_take(&((struct typical_runs *)sink)->samples, graph));
}

static int compare_times(const void *left, const void *right)
{
    return order_of(((const struct typical_run *)left)->at.time_ns,
                    ((const struct typical_run *)right)->at.time_ns);
}

static void on_end(struct run_sink *sink)
{
    EACH_ITEM (slot, ((struct typical_runs *)sink)->samples)
        if (*slot)
            LIST_SORT(((struct run_sample *)*slot)->runs, compare_times);
}

static void on_free(struct run_sink *sink)
{
    struct typical_runs *all = (struct typical_runs *)sink;
    EACH_ITEM (sample, all->samples)
        sample_free(*sample);
    free(all->samples.items);
    free(all);
}

struct typical_runs *typical_runs_new(void)
{
    struct typical_runs *all = heap_new(1, sizeof *all);
    all->sink =
        (struct run_sink){.run = on_run, .retire = on_retire, .end = on_end, .free = on_free};
    return all;
}

const struct typical_run *typical_run_of(const struct typical_runs *all, const struct graph *graph)
{
    const struct run_sample *sample = graph_slot_get(&all->samples, graph);
    return sample ? &sample->runs.items[(sample->runs.count - 1) / 2] : NULL;
}
