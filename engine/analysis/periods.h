/* The sink that divides a capture into periods of equal length, and keeps what each added to the
 * sums of the other sinks. So a span of periods agrees with a report on that span. A run counts in
 * the period in which it began. */
#pragma once

#include "engine/analysis/times.h"
#include "engine/analysis/totals.h"

enum { PERIODS_MAX = 200 };

/* For each period. */
struct period_sums {
    uint64_t count[PERIODS_MAX], time_ns[PERIODS_MAX];
    uint64_t longest_ns[PERIODS_MAX]; /* Only a phase has these. */
};

struct periods {
    struct run_sink sink;
    uint64_t start_ns, length_ns;
    size_t count;

    const struct times *times;
    const struct totals *totals;
    struct period_series *series;
};

/* It must get each run before those two do. Its sink frees it. */
struct periods *periods_new(const struct times *times, const struct totals *totals);

/* By a key of times.h. Both give NULL if there is no time, or there were too many to keep. */
const struct period_sums *periods_of_row(const struct periods *periods, uint64_t key);
/* Its time is that in which the device was busy. */
const struct period_sums *periods_of_device(const struct periods *periods, size_t device);
