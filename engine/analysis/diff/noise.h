/* Tells a change of time from noise, by the method of batch means.
 *
 * Runs that follow each other are not independent, so a series is cut into a few blocks, and the
 * spread of the blocks gives Welch's interval. Changes and limits are logarithms of ratios. */
#pragma once

#include "engine/analysis/diff/matching.h"

struct typical {
    double time_ns;
    double error; /* The standard error of its logarithm; infinite for fewer than two times. */
    size_t blocks;
};

/* Each block stands for its median. The times are in the order of their runs, and get reordered. */
struct typical typical_of(float *times_ns, size_t count);
/* Each block stands for its time for each unit. */
struct typical typical_rate_of(const float *times_ns, const float *units, size_t count);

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

/* A diff judges a few phases, and hundreds of ops and nodes. */
enum confidence { CONFIDENCE_99, CONFIDENCE_99_9 };

/* Half the width of the interval of its change. */
double noise_limit(const struct shift *shift, enum confidence confidence);
/* Two processes differ by more than the blocks of one do. `others` have run beside it, and show by
 * how much: this is the limit beyond their median change. */
double noise_limit_among(const struct shift *shift, struct shifts others);
/* Some ops feel the machine far more than others, and their own errors show that. So this widens
 * its interval by the factor by which the others' changes in its direction exceed theirs, as
 * genomic control does. */
double noise_limit_inflated(const struct shift *shift, struct shifts others);
