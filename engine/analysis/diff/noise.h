/* Tells a change of time from noise. Changes and limits are logarithms of ratios.
 *
 * On a shared machine one op can take twice as long in one process as in the next, and stay so
 * throughout: a neighbour shares the core, or the threads are further apart. No capture shows that
 * directly. Two things bound it: how much the op's time varies within each capture, and how far
 * the other ops have moved. */
#pragma once

#include "engine/analysis/diff/matching.h"

/* A series of times. Noise only ever adds time, so it stands for its lower quartile. */
struct typical {
    double time_ns;
    double jitter; /* from its 10th to its 80th percentile; infinite if it is too short to tell */
    size_t count;
};

/* The times get reordered. */
struct typical typical_of(float *times_ns, size_t count);

/* The same work in both captures. */
struct shift {
    struct typical sides[SIDES];
};

struct shifts {
    struct shift *items;
    size_t count, capacity;
};

double shift_change(const struct shift *shift);
double shifts_median_change(struct shifts shifts);

/* How far it must move to count. `others` have run beside it, and can be none. */
double noise_limit(const struct shift *shift, struct shifts others);
/* The same where the captures show a reason for a change, such as other types or threads. */
double noise_limit_with_reason(const struct shift *shift);
/* How far it must move beyond the median of `peers`, which do the same work. */
double noise_limit_among_peers(const struct shift *shift, struct shifts peers);
