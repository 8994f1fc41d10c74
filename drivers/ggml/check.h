/* Looks at each node's result for a run's first NaN, and for the first infinity before it.
 *
 * Minus infinity is how attention masks say no, so it is counted but is never the fault. */
#pragma once

#include "drivers/ggml/scan.h"
#include "lib/stage.h"

struct suspect {
    size_t node;
    bool is_found;
    struct scan result, inputs[SOURCES_MAX];
};

struct check {
    uint64_t nodes; /* whose results were read in this run */
    struct suspect nan, infinity;
    struct scan overwritten[SOURCES_MAX]; /* inputs of the node in progress that it computes into */
    struct scan_room room;
};

struct run;

bool check_is_wanted(void);

static inline void check_reset(struct check *check)
{
    check->nodes = 0;
    check->nan.is_found = check->infinity.is_found = false;
}

/* Around a node that is computed alone, while its backend is idle. Both keep errno. */
void check_before(struct run *run, size_t node, bool on_device);
void check_after(struct run *run, size_t node, bool on_device);

/* Adds a record for each suspect that was found. */
void check_stage(const struct run *run, uint32_t family, struct stage *stage);
