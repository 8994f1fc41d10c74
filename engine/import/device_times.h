/* Puts the splits, copies and launches of final runs on the timelines of their devices. OpenCL's
 * commands have their places by then (device_timeline.h). */
#pragma once

#include "engine/import/busy_time.h"
#include "engine/model/model.h"
#include "engine/model/run.h"

struct device_history {
    struct busy_time work, runs;
    struct interval last_run; /* The latest that queued work for it. */
    uint64_t last_thread;
    const struct run *counted; /* This run has its span of the kind DEVICE_SPAN_RUN. */
};

/* All zeroes is the start. */
struct device_times {
    struct device_history *items; /* By device. */
    size_t count, capacity;
};

/* The run's nodes have their times. It completes its spans, and gives them and its launches their
 * `busy_ns`. A run that was queued behind an earlier one of its thread then starts where that ends.
 */
void device_times_place(struct device_times *times, const struct model *model, struct run *run);
void device_times_fini(struct device_times *times);
