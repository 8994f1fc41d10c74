#include "drivers/ggml/serialize.h"

#include "lib/session.h"

bool serialize_is_wanted(void)
{
    /* Backends return a status, not a flag, since just before the asynchronous call came. */
    const struct run *run = run_current;
    return atomic_load_explicit(&session_serializes, memory_order_relaxed) && run && run->library &&
           run->library->call.graph_view && run->library->call.backend_graph_compute_async;
}

static void wait_for(struct backend_calls calls)
{
    if (calls.synchronize)
        calls.synchronize(calls.backend, NULL, 0, 0, 0, 0);
}

static size_t next_working(const struct run *run, size_t node, size_t end)
{
    while (node < end && !tensor_computes(run->library, run->nodes.items[node]))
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
    wait_for(calls); /* copies that are still queued belong to no node */
    if (node == end || !run_node_times(run)) {
        status = calls.compute(calls.backend, graph, SPARE_ARGUMENTS);
        wait_for(calls);
        return status;
    }
    /* Each piece is one working node with the views around it. */
    for (size_t begin = first; begin < end && (int)status == 0;) {
        size_t next = next_working(run, node + 1, end);
        struct cgraph_with_room piece =
            run->library->call.graph_view(graph, (int)(begin - first), (int)(next - first));
        uint64_t start_ticks = clock_ticks();
        status = calls.compute(calls.backend, &piece, SPARE_ARGUMENTS);
        wait_for(calls);
        run->times.items[node] =
            (struct node_time){TIMING_SERIALIZED, 0, clock_ticks() - start_ticks};
        begin = node = next;
    }
    return status;
}
