#include "engine/model/run.h"

void run_place_nodes(const struct run *run, struct interval *places)
{
    const struct graph *graph = run->graph;
    uint64_t next_ns = run->at.start_ns;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        uint64_t split = graph->nodes.items[i].split;
        if (split != ABSENT && graph->splits.items[split].first == i &&
            run->splits[split].at.start_ns != ABSENT)
            next_ns = run->splits[split].at.start_ns;
        places[i] = run->nodes[i].at;
        if (places[i].time_ns == ABSENT || run->nodes[i].timing == TIMING_DEVICE)
            continue;
        places[i].start_ns = places[i].start_ns == ABSENT ? next_ns : places[i].start_ns;
        next_ns = places[i].start_ns == ABSENT ? ABSENT : places[i].start_ns + places[i].time_ns;
    }
}

uint64_t run_time_ns(const struct run *run)
{
    if (run->at.time_ns != ABSENT)
        return run->at.time_ns;
    uint64_t time_ns = 0;
    for (size_t i = 0; i < run->graph->nodes.count; i++)
        time_ns += zero_if_absent(run->nodes[i].at.time_ns);
    for (size_t i = 0; i < run->graph->splits.count; i++)
        time_ns += zero_if_absent(run->splits[i].remainder_ns);
    return time_ns;
}

uint64_t run_threads(const struct run *run)
{
    uint64_t threads = 0;
    for (size_t i = 0; i < run->graph->splits.count; i++)
        threads = greatest_of(threads, zero_if_absent(run->splits[i].threads));
    return absent_if_zero(threads);
}
