/* Tells a change of time from noise.
 *
 * Noise only ever adds time, and comes in spells. So a series stands for its lower quartile, and
 * its noise is how far that moves from one stretch of the series to another. What differs between
 * two processes cannot be seen from within either, so a floor is added for it. */
#pragma once

#include <stddef.h>

struct typical {
    double time_ns;
    double noise; /* as a part of that */
};

/* The times are in the order in which they were taken. They get reordered. */
struct typical level_of(float *times_ns, size_t count);

/* By what part two levels must differ. `floor` is such a part too. */
double noise_between(struct typical a, struct typical b, double floor);
