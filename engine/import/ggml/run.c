/* Adds a run's times to its graph. */
#include "engine/import/ggml/family.h"

enum { THREADS_MAX = 512, POOLS_MAX = 1024 };

static bool has_own_time(enum timing timing)
{
    return timing == TIMING_HOOK || timing == TIMING_SERIALIZED;
}

static void take_steps(struct family *family, struct span rows)
{
    for (struct row_ggml_steps_steps row; row_ggml_steps_steps_next(&rows, &row);)
        if (family->steps.count < MODEL_SIZE_MAX &&
            row.index < (row.kind == STEP_KIND_COPY ? family->copies.count : family->splits.count))
            LIST_APPEND(family->steps, row);
}

static void take_nodes(struct family *family, struct record_ggml_nodes record)
{
    struct row_ggml_nodes_states state;
    for (uint64_t i = record.first;
         i < family->claimed.nodes && row_ggml_nodes_states_next(&record.states, &state); i++) {
        struct row_ggml_nodes_times times = {0, ABSENT};
        if (has_own_time(state.timing) && !row_ggml_nodes_times_next(&record.times, &times))
            return;
        family->samples[i] =
            (struct node_sample){state.timing, state.threads_active, times.time_ns, times.wait_ns};
    }
}

static void take_threads(struct family *family, struct span rows)
{
    for (struct row_ggml_threads_times row; row_ggml_threads_times_next(&rows, &row);)
        if (family->thread_times.count < MODEL_SIZE_MAX && row.node < family->claimed.nodes &&
            row.thread < THREADS_MAX)
            LIST_APPEND(family->thread_times, row);
}

static void count_threads(struct graph *graph, const struct family *family)
{
    EACH_ITEM (time, family->thread_times) {
        struct numbers *sums = &graph->nodes.items[time->node].thread_busy_ns;
        if (time->thread < sums->count)
            sums->items[time->thread] += time->busy_ns;
        else if (time->thread == sums->count)
            LIST_APPEND(*sums, time->busy_ns);
    }
}

static void add_to(uint64_t *sum, uint64_t value)
{
    *sum = (*sum == ABSENT ? 0 : *sum) + value;
}

static void count_nodes(struct graph *graph, const struct family *family,
                        struct family_split *split)
{
    uint64_t last_timed = ABSENT;
    split->busy_ns = split->wait_ns = 0;
    for (size_t i = split->first; i < split->first + split->count; i++) {
        const struct node_sample *sample = &family->samples[i];
        struct node *node = &graph->nodes.items[i];
        if (has_own_time(sample->timing)) {
            last_timed = i;
            node->timing = sample->timing;
            node->fused_into = ABSENT;
            timed_add(&node->time, sample->time_ns);
            if (sample->wait_ns != ABSENT && split->threads != ABSENT) {
                uint64_t available_ns = split->threads * sample->time_ns;
                uint64_t busy_ns =
                    available_ns > sample->wait_ns ? available_ns - sample->wait_ns : 0;
                add_to(&node->wait_ns, sample->wait_ns);
                add_to(&node->busy_ns, busy_ns);
                split->wait_ns += sample->wait_ns;
                split->busy_ns += busy_ns;
            }
        } else if (sample->timing == TIMING_DEVICE) {
            last_timed = i;
        } else if (sample->timing == TIMING_FUSED && last_timed != ABSENT && !node->time.runs) {
            node->timing = TIMING_FUSED;
            node->fused_into = last_timed;
        }
    }
    split->has_node_times = last_timed != ABSENT;
}

static void count_split(struct graph *graph, const struct family *family, size_t index)
{
    const struct family_split *split = &family->splits.items[index];
    if (split->time_ns == ABSENT || split->time_unknown)
        return;
    timed_add(&graph->splits.items[index].time, split->time_ns);
    for (size_t i = split->first; !split->has_node_times && i < split->first + split->count; i++) {
        struct node *node = &graph->nodes.items[i];
        if (node->kind == NODE_VIEW ||
            (node->timing != TIMING_NONE && node->timing != TIMING_SPLIT))
            continue;
        node->timing = TIMING_SPLIT;
        if (i == split->only_worker)
            timed_add(&node->time, split->time_ns);
    }
}

static void count_pool(struct graph *graph, const struct family *family,
                       const struct family_split *split)
{
    if (split->threads == ABSENT || split->time_ns == ABSENT)
        return;
    struct pool_use use = {split->threads, family->run.cpus, family->run.cpu_quota,
                           split->time_ns, split->busy_ns,   split->wait_ns};
    EACH_ITEM (known, graph->pools) {
        if (known->threads == use.threads && known->cpus == use.cpus &&
            known->cpu_quota == use.cpu_quota) {
            known->time_ns += use.time_ns;
            known->busy_ns += use.busy_ns;
            known->wait_ns += use.wait_ns;
            return;
        }
    }
    if (graph->pools.count < POOLS_MAX)
        LIST_APPEND(graph->pools, use);
}

static void count_copy(struct node *node, const struct row_ggml_steps_steps *step)
{
    if (step->bytes != ABSENT)
        add_to(&node->copied_bytes, step->bytes);
    if (step->time_ns != ABSENT) {
        node->timing = TIMING_HOOK;
        timed_add(&node->time, step->time_ns);
    }
}

/* An asynchronous split's call tells only when it began; it lasts until the wait for it ends. */
static void take_step(struct graph *graph, struct family *family,
                      const struct row_ggml_steps_steps *step)
{
    if (step->kind == STEP_KIND_COPY)
        count_copy(&graph->nodes.items[family->claimed.nodes + step->index], step);
    if (step->kind == STEP_KIND_COPY || step->time_ns == ABSENT)
        return;
    struct family_split *split = &family->splits.items[step->index];
    if (step->kind == STEP_KIND_SPLIT) {
        split->start_ns = step->start_ns;
        split->threads = step->threads;
        if (!split->asynchronous)
            add_to(&split->time_ns, step->time_ns);
    } else if (step->kind == STEP_KIND_WAIT || step->kind == STEP_KIND_BLIND_WAIT) {
        uint64_t end_ns = step->start_ns + step->time_ns;
        graph->splits.items[step->index].wait_ns += step->time_ns;
        split->time_unknown |= step->kind == STEP_KIND_BLIND_WAIT || end_ns < split->start_ns;
        add_to(&split->time_ns, end_ns - split->start_ns);
    }
}

static void count_run(struct ggml_replay *replay, struct family *family)
{
    struct ggml_graph *entry = graph_for(replay, family, family->run.batch);
    if (!entry) {
        replay->model->lost[LOSS_MODEL_LIMIT]++;
        return;
    }
    struct graph *graph = entry->graph;
    graph->runs_seen++;
    graph->checked_runs += family->run.checked_nodes != 0;

    contents_give(replay, family->run.start_ns, graph);
    if (family->run.time_ns == ABSENT)
        return;
    graph->runs++;
    timed_add(&graph->time, family->run.time_ns);

    EACH_ITEM (split, family->splits) {
        split->start_ns = split->time_ns = split->threads = ABSENT;
        split->time_unknown = false;
    }
    EACH_ITEM (step, family->steps)
        take_step(graph, family, step);
    for (size_t i = 0; i < family->splits.count; i++) {
        count_nodes(graph, family, &family->splits.items[i]);
        count_pool(graph, family, &family->splits.items[i]);
        count_split(graph, family, i);
    }
    count_threads(graph, family);
    graph_note_shapes(entry, family);
    family->counted_in = entry;
    family->end_ns = family->run.time_ns;
    model_note_start(replay->model, family->run.start_ns);
    if (replay->model->watcher)
        watch_run(replay->model->watcher, family, graph);
}

/* The run lasts until its last split does. If that end is not known, only the wait is added. */
static void take_late_wait(struct watcher *watcher, struct family *family,
                           const struct record_ggml_wait *wait)
{
    if (!family->counted_in || wait->run_start_ns != family->run.start_ns ||
        wait->split >= family->splits.count ||
        (wait->kind != STEP_KIND_WAIT && wait->kind != STEP_KIND_BLIND_WAIT))
        return;
    struct graph *graph = family->counted_in->graph;
    struct row_ggml_steps_steps step = {wait->kind, wait->split,
                                        wait->start_ns - wait->run_start_ns, wait->time_ns};
    bool counted = family->splits.items[step.index].time_ns != ABSENT;
    take_step(graph, family, &step);
    if (!counted)
        count_split(graph, family, step.index);
    const struct family_split *split = &family->splits.items[step.index];
    if (watcher && watcher->wait)
        watcher->wait(watcher, family->run.thread, "ggml_backend_synchronize",
                      (struct interval){wait->start_ns, wait->time_ns});
    struct interval at = {family->run.start_ns + split->start_ns, split->time_ns};
    if (watcher && watcher->split && !counted && !split->time_unknown)
        watcher->split(watcher, graph, family->run.thread, step.index, at);
    if (watcher && watcher->amend && !counted && !split->time_unknown)
        watcher->amend(watcher, graph,
                       (struct amendment){wait->run_start_ns, AMENDS_SPLIT, step.index, at});

    uint64_t end_ns = step.start_ns + step.time_ns, longer_ns = 0;
    if (wait->kind == STEP_KIND_BLIND_WAIT) {
        longer_ns = wait->time_ns;
    } else if (end_ns > family->end_ns) {
        longer_ns = end_ns - family->end_ns;
        family->end_ns = end_ns;
    }
    graph->time.time_ns += longer_ns;
    if (watcher && watcher->amend)
        watcher->amend(watcher, graph,
                       (struct amendment){wait->run_start_ns, AMENDS_RUN, 0, {ABSENT, longer_ns}});
}

void run_take(struct ggml_replay *replay, struct family *family, const struct record *record)
{
    if (record->type == RECORD_GGML_WAIT) {
        take_late_wait(replay->model->watcher, family, &record->ggml_wait);
        return;
    }
    if (record->type == RECORD_GGML_RUN) {
        /* If the last run is still not whole, the host has counted it as dropped. */
        family->run = record->ggml_run;
        family->pieces_missing = family->run.pieces;
        family->counted_in = NULL;
        family->steps.count = family->thread_times.count = 0;
        if (family->run.time_ns != ABSENT)
            memset(family->samples, 0, family->claimed.nodes * sizeof *family->samples);
    } else if (!family->pieces_missing) {
        return;
    } else {
        if (record->type == RECORD_GGML_STEPS)
            take_steps(family, record->ggml_steps.steps);
        else if (record->type == RECORD_GGML_NODES)
            take_nodes(family, record->ggml_nodes);
        else
            take_threads(family, record->ggml_threads.times);
        family->pieces_missing--;
    }
    if (family->pieces_missing)
        return;
    count_run(replay, family);
    if (family->run.commands)
        attribution_add_run(replay->attribution, family->run.start_ns, family->run.commands,
                            family->counted_in ? family->counted_in->graph : NULL);
}
