/* Applies a profile's `skip_runs` and `every` in the host, for a runtime whose runs cost enough to
 * send that leaving them out pays. The importer does it for the others. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Counts a run, on any thread. `graph` is an odd hash of what tells the graph from others. A graph
 * that finds no counter has all of its runs kept. */
bool sampler_wants_run(uint64_t graph, uint32_t epoch);
