/* The objects that the program has not released, and whether their number kept growing. */
#pragma once

#include "engine/import/opencl/allocations.h"

/* All zeroes knows of none. */
struct leaks {
    bool is_known;
    uint64_t alive[OBJECT_KIND_COUNT];
    /* Launches of kernels that had run twice before. Growth is measured against these, so that
     * loading a model or running it once is none. */
    uint64_t progress;
    struct growth *origins;
};

void leaks_take_alive(struct leaks *leaks, struct span rows);
void leaks_take_peak(struct leaks *leaks, const struct record_opencl_peak *record,
                     const struct site *site);
/* Hands on the event, and frees what it holds. */
void leaks_finish(struct leaks *leaks, struct import *import,
                  const struct allocations *allocations);
