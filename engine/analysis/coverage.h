/* How much of each device's work a capture could see. */
#pragma once

#include "engine/analysis/totals.h"

/* Counts of the working nodes of all graphs that ran. */
struct coverage {
    uint64_t nodes, by_timing[TIMING_COUNT];
    uint64_t with_planned_tasks, with_thread_times;
};

/* `device` can be ABSENT, for the nodes whose device is not known. */
struct coverage coverage_of(const struct totals *totals, uint64_t device);
