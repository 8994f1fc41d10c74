/* Publishes the runs of a described graph, and first what the daemon lacks of its definition. */
#include "drivers/api/graph.h"
#include "lib/session.h"

enum { NODES_PER_PIECE = 768 };

_Static_assert(NODES_PER_PIECE *ROW_API_TIMES_TIMES_MAX < WIRE_RECORD_MAX - 64, "a piece must fit");

int graphtap_is_capturing(void)
{
    return session_epoch() && session_wants(RUNTIME_OTHER);
}

/* Under the graph's lock. A definition larger than the free room goes on at the next run. */
// NOLINTNEXTLINE(misc-no-recursion): the depth of references is bounded
static bool publish_definition(graphtap_graph *graph, uint32_t epoch)
{
    if (graph->epoch != epoch) {
        graph->epoch = epoch;
        graph->definition_sent = 0;
    }
    for (size_t i = 0; !graph->definition_sent && i < graph->subgraphs.count; i++) {
        graphtap_graph *subgraph = graph->subgraphs.items[i];
        lock_take(&subgraph->lock);
        bool sent = publish_definition(subgraph, epoch);
        lock_release(&subgraph->lock);
        if (!sent)
            return false;
    }
    struct span rest = stage_span(&graph->definition);
    span_skip(&rest, graph->definition_sent);
    graph->definition_sent += rings_publish(epoch, rest);
    return graph->definition_sent == graph->definition.bytes.count;
}

static bool publish_run(const graphtap_graph *graph, uint32_t epoch, uint64_t start_ns,
                        uint64_t time_ns, const uint64_t *node_ns)
{
    uint8_t bytes[WIRE_RECORD_MAX], rows[NODES_PER_PIECE * ROW_API_TIMES_TIMES_MAX];
    size_t timed = node_ns ? graph->nodes : 0;
    struct record_api_run run = {graph->number, session_thread(), start_ns, time_ns, timed};
    bool sent = rings_publish(epoch, span_between(bytes, record_api_run_put(bytes, &run)));
    for (size_t first = 0; sent && first < timed; first += NODES_PER_PIECE) {
        uint8_t *end = rows;
        for (size_t i = first; i < first + NODES_PER_PIECE && i < timed; i++)
            end = row_api_times_times_put(end, &(struct row_api_times_times){node_ns[i]});
        struct record_api_times times = {graph->number, span_between(rows, end)};
        sent = rings_publish(epoch, span_between(bytes, record_api_times_put(bytes, &times)));
    }
    return sent;
}

void graphtap_report_run(graphtap_graph *graph, uint64_t start_ns, uint64_t time_ns,
                         const uint64_t *node_ns)
{
    uint32_t epoch = session_epoch();
    if (!session_wants(RUNTIME_OTHER))
        return;
    if (!epoch && graph && atomic_load_explicit(&graph->fixed, memory_order_relaxed)) {
        rings_miss();
        return;
    }
    int kept_errno = errno;
    if (!graph || !graph_fix(graph) || !epoch) {
        rings_lose(LOSS_HOST_LIMIT);
    } else {
        lock_take(&graph->lock);
        if (!publish_definition(graph, epoch) ||
            !publish_run(graph, epoch, start_ns, time_ns, node_ns))
            rings_lose(LOSS_RING_FULL);
        lock_release(&graph->lock);
    }
    errno = kept_errno;
}
