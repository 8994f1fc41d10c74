/* The sink that sums up the runs of each minute of the wall clock. */
#pragma once

#include "engine/capture/history.h"
#include "engine/model/model.h"

struct minutes {
    struct run_sink sink;
    const struct model *model;
    struct minute_list rows; /* In rising order. A capture without a wall clock has none. */
    size_t restored;         /* So many of the first rows come from the history. */
};

/* Its sink frees it. */
struct minutes *minutes_new(const struct model *model);

/* After the end: takes from the history the minutes whose files have been deleted, as far as they
 * reach into the span between the two times of the wall clock. */
void minutes_restore(struct minutes *minutes, const struct history *history, uint64_t from_ns,
                     uint64_t to_ns);
