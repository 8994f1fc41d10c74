#include "drivers/ggml/serialize.h"

#include "drivers/ggml/cpu_call.h"
#include "drivers/ggml/placement.h"
#include "drivers/ggml/remote.h"
#include "lib/notice.h"
#include "lib/session.h"

bool serialize_is_wanted(struct backend *backend, bool has_node_times)
{
    const struct run *run = run_between_steps();
    bool is_asked_for =
        check_is_wanted() || experts_are_wanted() ||
        (!has_node_times && atomic_load_explicit(&session_serializes, memory_order_relaxed));
    if (!is_asked_for || !run)
        return false;
    /* Backends return a status, not a flag, since just before the asynchronous call came. */
    const struct functions *call = &run->library->call;
    if (!run->library->at.graph_words || !call->backend_graph_compute_async) {
        notice_add_unseen("Update ggml.", "this ggml cannot run its nodes one by one");
        return false;
    }
    if (placement_is_spread(call->backend_name(backend))) {
        notice_add_unseen(
            "Run the model on one device, or split it by layers (llama.cpp: -sm layer).",
            "the nodes on %s were neither timed one by one nor checked, since a "
            "tensor-parallel split gives other results when it is cut",
            call->backend_name(backend));
        return false;
    }
    return true;
}

/* Some consecutive nodes of a graph, as the scheduler makes its splits. */
static struct cgraph_with_room part_of(const struct library *library, const struct cgraph *graph,
                                       size_t first, int count)
{
    struct cgraph_with_room part = {0};
    const struct tensor *const *nodes = graph_nodes(library, graph).items + first;
    for (size_t word = 0; word < sizeof part.room / sizeof *part.room; word++)
        if (library->at.graph_words >> word & 1)
            part.room[word] = (uintptr_t)read_pointer(graph, word * sizeof(void *));
    memcpy((char *)&part + library->at.graph_node_count, &count, sizeof count);
    memcpy((char *)&part + library->at.graph_nodes, &nodes, sizeof nodes);
    return part;
}

/* The node can be NULL. */
static void wait_for(struct backend_calls calls, const struct tensor *node)
{
    const struct queue *queue = calls.synchronize ? queue_find(calls.backend) : NULL;
    if (calls.synchronize)
        calls.synchronize(calls.backend, NULL, 0, 0, 0, 0);
    if (queue && queue->is_remote && node)
        remote_read_byte(queue->library, node);
}

static size_t next_working(const struct run *run, size_t node, size_t end)
{
    while (node < end && !tensor_runs(run->library, run->nodes.items[node]))
        node++;
    return node;
}

uintptr_t serialize_split(struct run *run, struct backend_calls calls, void *graph,
                          SPARE_PARAMETERS)
{
    size_t first, count;
    run_locate(run, graph, &first, &count);
    size_t end = first + count, node = next_working(run, first, end);
    uintptr_t status = 0;
    if (node == end || !run_node_times(run)) {
        status = calls.compute(calls.backend, graph, SPARE_ARGUMENTS);
        wait_for(calls, NULL);
        return status;
    }
    /* Each piece is one working node with the views around it. */
    bool on_device = !placement_is_on_host(run->library, run_last_split(run)->backend);
    run->is_cut = true;
    for (size_t begin = first; begin < end && (int)status == 0;) {
        size_t next = next_working(run, node + 1, end);
        struct cgraph_with_room piece =
            part_of(run->library, graph, begin - first, (int)(next - begin));
        KEEPING_ERRNO(experts_count(run, node));
        check_before(run, node, on_device);
        uint64_t start_ticks = clock_ticks();
        status = calls.compute(calls.backend, &piece, SPARE_ARGUMENTS);
        wait_for(calls, run->nodes.items[node]);
        run->times.items[node] = (struct node_time){.timing = TIMING_SERIALIZED,
                                                    .ticks = clock_ticks() - start_ticks,
                                                    .start_ticks = start_ticks};
        if ((int)status == 0)
            check_after(run, node, on_device);
        begin = node = next;
    }
    run->is_cut = false;
    return status;
}

struct planned_call {
    struct library *library;
    forwarded compute;
    struct cplan *plan;
};

static uintptr_t compute_with_plan(void *planned, void *graph, SPARE_PARAMETERS)
{
    const struct planned_call *with = planned;
    struct cpu_call call;
    KEEPING_ERRNO(cpu_call_begin(&call, with->library, graph, with->plan));
    uintptr_t status = with->compute(graph, with->plan, SPARE_ARGUMENTS);
    KEEPING_ERRNO(cpu_call_end(&call));
    return status;
}

bool serialize_wants_cpu_call(const struct run *run, const struct cgraph *graph)
{
    size_t first, count;
    return (check_is_wanted() || experts_are_wanted()) && !run->is_cut &&
           run->library->at.graph_words && run_locate(run, graph, &first, &count);
}

uintptr_t serialize_cpu_call(struct run *run, struct route *route, void *graph, void *plan,
                             SPARE_PARAMETERS)
{
    struct planned_call planned = {library_of(route), (forwarded)route->target, plan};
    return serialize_split(run, (struct backend_calls){&planned, compute_with_plan}, graph,
                           SPARE_ARGUMENTS);
}
