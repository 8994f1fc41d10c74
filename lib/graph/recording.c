#include "lib/graph/recording.h"

#include "lib/notice.h"
#include "lib/pause.h"
#include "lib/session.h"

enum { INNER_GRAPHS_MAX = 1024 };

THREAD_LOCAL struct recording *recording_current;

static void recording_free(struct recording *run, size_t operands)
{
    for (size_t i = 0; run->shapes && run->dimensions && i < operands; i++)
        if (run->shapes[i].shape != run->dimensions[i])
            free((void *)run->shapes[i].shape);
    free(run->order);
    free(run->ticks);
    free(run->shapes);
    free(run->dimensions);
    free(run->times_ns.items);
    free(run->kernel_ns.items);
    free(run->inner_graphs.items);
    free(run->extra);
    free(run);
}

static struct recording *recording_new(struct recorded_graph *graph)
{
    struct recording *run = calloc(1, sizeof *run);
    if (!run)
        return NULL;
    run->graph = graph;
    run->order = calloc(graph->step_count + 1, sizeof *run->order);
    run->ticks = calloc(graph->step_count + 1, sizeof *run->ticks);
    run->shapes = calloc(graph->operand_count + 1, sizeof *run->shapes);
    run->dimensions = calloc(graph->operand_count + 1, sizeof *run->dimensions);
    run->extra = calloc(graph->extra_bytes + 1, 1);
    if (!run->order || !run->ticks || !run->shapes || !run->dimensions || !run->extra) {
        recording_free(run, 0);
        return NULL;
    }
    for (size_t i = 0; i < graph->operand_count; i++)
        run->shapes[i] =
            (struct graphtap_shape){.operand = -1, .shape = run->dimensions[i], .bytes = ABSENT};
    return run;
}

void recorded_graph_release(struct recorded_graph *graph)
{
    if (!graph || atomic_fetch_sub(&graph->references, 1) != 1)
        return;
    int kept_errno = errno;
    for (struct recording *run; (run = graph->spare);) {
        graph->spare = run->outer;
        recording_free(run, graph->operand_count);
    }
    description_free(atomic_load(&graph->description));
    free(graph->order);
    free(graph->steps);
    graph->runtime->free(graph);
    errno = kept_errno;
}

void recording_change_shape(struct recording *run, size_t operand, const void *dimensions,
                            size_t width, size_t rank, uint64_t bytes)
{
    struct graphtap_shape *known = &run->shapes[operand];
    uint64_t *own = (uint64_t *)known->shape;
    if (rank > RECORDING_DIMENSIONS && own == run->dimensions[operand])
        KEEPING_ERRNO(own = calloc(GRAPHTAP_DIMENSIONS_MAX, sizeof *own));
    rank = own && rank <= GRAPHTAP_DIMENSIONS_MAX ? rank : 0;
    for (size_t i = 0; i < rank; i++)
        if ((int64_t)(own[rank - 1 - i] = recording_dimension(dimensions, width, i)) < 0)
            rank = 0;
    *known = (struct graphtap_shape){.operand = (int)operand,
                                     .shape = own ? own : known->shape,
                                     .dimensions = rank,
                                     .bytes = bytes};
    atomic_store_explicit(&run->has_new_shapes, true, memory_order_relaxed);
}

struct recording *recording_begin(struct recorded_graph *graph)
{
    while (recording_between_steps())
        recording_end(recording_current);
    uint32_t epoch = session_epoch();
    if (!session_wants(graph->runtime->runtime))
        return NULL;
    if (!lock_take(&graph->lock)) /* A thread of the parent's was changing the list. */
        graph->spare = NULL;
    struct recording *run = graph->spare;
    graph->spare = run ? run->outer : NULL;
    lock_release(&graph->lock);
    if (!run)
        KEEPING_ERRNO(run = recording_new(graph));
    if (!run)
        return NULL;
    atomic_fetch_add(&graph->references, 1);
    memset(run->ticks, 0xff, graph->step_count * sizeof *run->ticks);
    run->done = run->kernel_ns.count = 0;
    run->is_in_step = false;
    run->is_timed = epoch;
    run->outer = recording_current;
    recording_current = run;
    if (run->is_timed) {
        pause_end_if_open();
        run->start = clock_mark_now();
        run->last_ticks = run->start.ticks;
    }
    return run;
}

bool recording_add_operand(const struct recording *run, struct description *description,
                           size_t operand, struct described_operand described)
{
    described.shape = run->shapes[operand].shape;
    described.dimensions = run->shapes[operand].dimensions;
    described.bytes = run->shapes[operand].bytes;
    return description_add_operand(description, &described) == (int)operand;
}

bool recording_add_node(const struct recording *run, struct description *description, size_t step,
                        bool is_whole_step, struct described_node node)
{
    ARRAY_OF(int) inputs = {0};
    bool is_whole = true;
    if (node.input_count > DESCRIPTION_OPERANDS_OF_A_NODE_MAX ||
        node.output_count > DESCRIPTION_OPERANDS_OF_A_NODE_MAX)
        notice_add(NOTICE_PROBLEM,
                   "a node has more than %d inputs or outputs; the rest give no edges",
                   DESCRIPTION_OPERANDS_OF_A_NODE_MAX);
    for (size_t i = 0; i < node.input_count; i++)
        is_whole &= ARRAY_PUSH(inputs, node.inputs[i]);
    for (size_t i = 0; is_whole_step && i < run->inner_graphs.count; i++) {
        const struct inner_graph *inner = &run->inner_graphs.items[i];
        if (inner->step != step)
            continue;
        int operand = description_add_operand(
            description, &(struct described_operand){
                             .role = GRAPHTAP_CONSTANT, .bytes = ABSENT, .number = ABSENT});
        if (description_set_subgraph(description, operand,
                                     atomic_load(&inner->graph->description)) == 0)
            is_whole &= ARRAY_PUSH(inputs, operand);
    }
    node.inputs = inputs.items;
    node.input_count = inputs.count < DESCRIPTION_OPERANDS_OF_A_NODE_MAX
                           ? inputs.count
                           : DESCRIPTION_OPERANDS_OF_A_NODE_MAX;
    node.output_count = node.output_count < DESCRIPTION_OPERANDS_OF_A_NODE_MAX
                            ? node.output_count
                            : DESCRIPTION_OPERANDS_OF_A_NODE_MAX;
    int index = description_add_node(description, &node);
    free(inputs.items);
    run->graph->steps[step] =
        (struct recorded_step){.node = is_whole_step ? (uint32_t)index : NO_NODE,
                               .split = (uint32_t)description->splits - 1};
    return is_whole && index >= 0;
}

static void describe(struct recording *run)
{
    struct recorded_graph *graph = run->graph;
    const struct recorded_runtime *runtime = graph->runtime;
    struct description *description = description_new(
        (struct description_head){.runtime = runtime->runtime,
                                  .runtime_name = runtime->name,
                                  .model = graph->model,
                                  .origin = run->outer ? API_ORIGIN_NESTED : API_ORIGIN_DRIVER});
    graph->order = calloc(run->done + 1, sizeof *graph->order);
    graph->steps = malloc((graph->step_count + 1) * sizeof *graph->steps);
    if (graph->steps)
        memset(graph->steps, 0xff, graph->step_count * sizeof *graph->steps);
    if (description && graph->order && graph->steps && runtime->describe(run, description) &&
        description_fix(description)) {
        memcpy(graph->order, run->order, run->done * sizeof *graph->order);
        atomic_store(&graph->description, description);
        return;
    }
    description_free(description);
    atomic_store(&graph->is_given_up, true);
    notice_add_unseen("Use a release of the runtime that graphtap's manual lists.",
                      "a graph of %s could not be read, so its runs count as lost", runtime->name);
}

static void note_as_inner(struct recording *outer, struct recorded_graph *graph)
{
    uint32_t step = outer->step;
    for (size_t i = 0; i < outer->inner_graphs.count; i++)
        if (outer->inner_graphs.items[i].graph == graph &&
            outer->inner_graphs.items[i].step == step)
            return;
    if (outer->inner_graphs.count < INNER_GRAPHS_MAX &&
        ARRAY_PUSH(outer->inner_graphs, (struct inner_graph){step, graph}))
        atomic_fetch_add(&graph->references, 1);
}

static void report(struct recording *run, struct description *description, double tick_ns,
                   uint64_t time_ns)
{
    const struct recorded_graph *graph = run->graph;
    if (!ARRAY_RESIZE(run->times_ns, description->nodes + description->splits + 1)) {
        rings_lose(LOSS_HOST_LIMIT);
        return;
    }
    uint64_t *node_ns = memset(run->times_ns.items, 0xff, run->times_ns.count * sizeof *node_ns),
             *split_ns = node_ns + description->nodes;
    for (size_t i = 0; i < run->done; i++) {
        struct recorded_step step = graph->steps[run->order[i]];
        uint64_t step_ns =
            (uint64_t)(int64_t)((double)(int64_t)run->ticks[run->order[i]] * tick_ns);
        if (run->ticks[run->order[i]] == RECORDING_UNTIMED || step.split >= description->splits)
            continue;
        if (step.node != NO_NODE)
            node_ns[step.node] = step_ns;
        split_ns[step.split] =
            (split_ns[step.split] == ABSENT ? 0 : split_ns[step.split]) + step_ns;
    }
    description_report(
        description,
        &(struct described_run){
            .run = {.start_ns = run->start.ns,
                    .time_ns = time_ns,
                    .node_ns = node_ns,
                    .split_ns = split_ns,
                    .split_count = description->splits,
                    .shapes = run->shapes,
                    .shape_count = graph->operand_count},
            .kernel_ns = run->kernel_ns.count == description->kernels ? run->kernel_ns.items : NULL,
            .source = run,
            .has_new_shapes = run->has_new_shapes});
    atomic_store_explicit(&run->has_new_shapes, false, memory_order_relaxed);
}

static void publish(struct recording *run)
{
    struct recorded_graph *graph = run->graph;
    uint64_t elapsed_ns;
    double tick_ns = clock_scale_since(run->start, &elapsed_ns);
    uint64_t time_ns =
        (uint64_t)((double)recording_ticks_between(run->start.ticks, run->last_ticks) * tick_ns);
    if (UNLIKELY(!recorded_graph_is_described(graph)) && run->done == graph->steps_in_run) {
        if (lock_take(&graph->describing) && !recorded_graph_is_described(graph) &&
            !atomic_load(&graph->is_given_up))
            describe(run);
        lock_release(&graph->describing);
    }
    if (recorded_graph_is_described(graph))
        report(run, atomic_load(&graph->description), tick_ns, time_ns);
    else if (run->done == graph->steps_in_run || atomic_load(&graph->is_given_up))
        rings_lose(LOSS_HOST_LIMIT);
    else
        notice_add(
            NOTICE_PROBLEM,
            "a run of %s failed before its graph had run to its end once, and is not recorded",
            graph->runtime->name);
    if (!run->outer)
        pause_begin_now(elapsed_ns >= PAUSE_RECORDED_MIN_NS);
    else if (recorded_graph_is_described(graph) && !recorded_graph_is_described(run->outer->graph))
        note_as_inner(run->outer, graph);
}

void recording_end(struct recording *run)
{
    struct recorded_graph *graph = run->graph;
    recording_current = run->outer;
    if (run->is_timed)
        KEEPING_ERRNO(publish(run));
    else
        rings_lose(LOSS_NO_DAEMON);
    while (run->inner_graphs.count)
        recorded_graph_release(run->inner_graphs.items[--run->inner_graphs.count].graph);
    if (!lock_take(&graph->lock))
        graph->spare = NULL;
    run->outer = graph->spare;
    graph->spare = run;
    lock_release(&graph->lock);
    recorded_graph_release(graph);
}

void recording_end_inner(struct recording *run)
{
    while (recording_current && recording_current != run)
        recording_end(recording_current);
    recording_current = run;
}

void recording_note_exception(void)
{
    while (recording_between_steps())
        recording_end(recording_current);
    if (!recording_current)
        return;
    recording_current->last_ticks = clock_ticks();
    recording_end(recording_current);
}
