#include "engine/analysis/runs.h"

#include "engine/base/hash_table.h"
#include "engine/base/scope.h"

/* Beyond this many nodes and operands, the oldest run is shown with what has come. */
enum { HELD_SIZE_MAX = 1 << 19 };

struct held {
    UT_hash_handle hh;
    struct settled_run run;
};

struct settler {
    struct watcher watcher; /* first */
    const struct model *model;
    run_taker *take;
    void *data;
    uint64_t *counts; /* of each graph's runs so far */
    struct held *held;
    size_t held_size;
};

static void find_rests(const struct settled_run *run)
{
    const struct graph *graph = run->graph;
    AUTO_FREE uint64_t *taken_ns = heap_new(graph->splits.count, sizeof *taken_ns);
    for (size_t i = 0; i < graph->splits.count; i++)
        run->rests_ns[i] = ABSENT;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        if (node->split == ABSENT || node->inserted)
            continue;
        if (node->timing == TIMING_SPLIT && node->time.runs) /* its split's one working node */
            run->nodes[i].at = run->splits[node->split];
        if (run->nodes[i].at.time_ns != ABSENT)
            taken_ns[node->split] += run->nodes[i].at.time_ns;
        else if (node->timing == TIMING_SPLIT)
            run->rests_ns[node->split] = run->splits[node->split].time_ns;
    }
    for (size_t i = 0; i < graph->splits.count; i++)
        if (run->rests_ns[i] != ABSENT)
            run->rests_ns[i] -= taken_ns[i] < run->rests_ns[i] ? taken_ns[i] : run->rests_ns[i];
}

static void show(const struct settler *settler, struct settled_run *run)
{
    AUTO_FREE uint64_t *rests_ns = heap_new(run->graph->splits.count, sizeof *rests_ns);
    run->rests_ns = rests_ns;
    find_rests(run);
    settler->take(settler->data, run);
    free(run->splits);
    free(run->nodes);
}

static void release(struct settler *settler, struct held *held)
{
    settler->held_size -= held->run.graph->nodes.count + held->run.graph->operands.count;
    HASH_DEL(settler->held, held);
    show(settler, &held->run);
    free((void *)held->run.sizes);
    free(held);
}

static void hold(struct settler *settler, struct settled_run run)
{
    struct held *held;
    HASH_FIND(hh, settler->held, &run.at.start_ns, sizeof run.at.start_ns, held);
    if (held)
        release(settler, held);
    held = heap_new(1, sizeof *held);
    held->run = run;
    held->run.sizes = heap_copy(run.sizes, run.graph->operands.count, sizeof *run.sizes);
    HASH_ADD(hh, settler->held, run.at.start_ns, sizeof run.at.start_ns, held);
    settler->held_size += run.graph->nodes.count + run.graph->operands.count;
    while (settler->held_size > HELD_SIZE_MAX && settler->held != held)
        release(settler, settler->held);
}

/* The file can have grown, and then OpenCL's last commands can form other graphs. */
static bool is_the_same(const struct graph *own, const struct graph *other)
{
    return own->nodes.count == other->nodes.count && own->splits.count == other->splits.count &&
           own->operands.count == other->operands.count;
}

static void on_run(struct watcher *watcher, const struct graph_run *run)
{
    struct settler *settler = (struct settler *)watcher;
    uint64_t place = model_graph_place(settler->model, run->graph->id);
    const struct graph *graph = place == ABSENT ? NULL : settler->model->graphs.items[place];
    if (!graph || !is_the_same(graph, run->graph) || settler->counts[place] == graph->runs)
        return;
    struct settled_run settled = {graph,
                                  place,
                                  settler->counts[place]++,
                                  run->at,
                                  heap_copy(run->splits, graph->splits.count, sizeof *run->splits),
                                  heap_copy(run->nodes, graph->nodes.count, sizeof *run->nodes),
                                  NULL,
                                  run->sizes,
                                  run->sizes_version,
                                  run->size};
    if (run->may_be_amended)
        hold(settler, settled);
    else
        show(settler, &settled);
}

static void on_amend(struct watcher *watcher, const struct graph *graph, struct amendment amendment)
{
    struct held *held;
    HASH_FIND(hh, ((struct settler *)watcher)->held, &amendment.run_start_ns,
              sizeof amendment.run_start_ns, held);
    if (!held || held->run.graph->id != graph->id)
        return;
    if (amendment.part == AMENDS_RUN)
        held->run.at.time_ns += amendment.at.time_ns;
    else if (amendment.part == AMENDS_SPLIT)
        held->run.splits[amendment.index] = amendment.at;
    else
        held->run.nodes[amendment.index].at = amendment.at;
}

int runs_each(const struct model *model, run_taker *take, void *data)
{
    AUTO_FREE uint64_t *counts = heap_new(model->graphs.count, sizeof *counts);
    struct settler settler = {{.run = on_run, .amend = on_amend}, model, take, data, counts};
    int result = model_watch(model, &settler.watcher);
    while (settler.held)
        release(&settler, settler.held);
    return result;
}
