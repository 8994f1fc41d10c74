#include "lib/graph/sampler.h"

#include "lib/session.h"

enum { COUNTERS = 1024, COUNTER_PROBES = 16 };

static struct counter {
    _Atomic uint64_t graph, runs;
} counters[COUNTERS];

bool sampler_wants_run(uint64_t graph, uint32_t epoch)
{
    uint64_t skip = atomic_load(&session_skip_runs), every = atomic_load(&session_every);
    graph += (uint64_t)epoch << 8;
    for (size_t i = 0; (skip || every > 1) && i < COUNTER_PROBES; i++) {
        struct counter *counter = &counters[(graph / 2 + i) % COUNTERS];
        uint64_t owner = 0;
        if (atomic_compare_exchange_strong(&counter->graph, &owner, graph) || owner == graph) {
            uint64_t earlier = atomic_fetch_add(&counter->runs, 1);
            return earlier >= skip && (earlier - skip) % every == 0;
        }
    }
    return true;
}
