/* How far a capture's numbers can be relied on. */
#pragma once

#include "engine/analysis/totals.h"

struct trust {
    struct {
        uint64_t nodes, time_ns;
    } by_timing[TIMING_COUNT]; /* of the working nodes and copies that ran */
    bool is_disturbed;         /* graphs were cut into nodes */
    uint64_t in_splits_ns;     /* that no single node has, and that serializing would divide */
};

struct trust trust_of(const struct totals *totals);
