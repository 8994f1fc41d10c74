#include "engine/analysis/diff/noise.h"

#include "engine/base/scope.h"

#include <float.h>
#include <math.h>

enum { BLOCKS_MAX = 8, FREEDOM_MAX = 2 * (BLOCKS_MAX - 1) };

/* Student's t, two-sided, by the degrees of freedom from 1. */
static const double student[][FREEDOM_MAX] = {
    [CONFIDENCE_99] = {63.66, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355, 3.250, 3.169, 3.106,
                       3.055, 3.012, 2.977},
    [CONFIDENCE_99_9] = {636.6, 31.60, 12.92, 8.610, 6.869, 5.959, 5.408, 5.041, 4.781, 4.587,
                         4.437, 4.318, 4.221, 4.140}};

/* For normal values: the standard deviation over the median absolute one, and the 99.9% bound. */
static const double DEVIATION_PER_MAD = 1.4826, NORMAL_99_9 = 3.291;

static int compare_floats(const void *left, const void *right)
{
    return (*(const float *)left > *(const float *)right) -
           (*(const float *)left < *(const float *)right);
}

static double median_of(float *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_floats);
    return ((double)values[(count - 1) / 2] + values[count / 2]) / 2;
}

static struct typical typical_of_blocks(const double *times_ns, size_t blocks)
{
    double mean = 0, squares = 0;
    for (size_t i = 0; i < blocks; i++)
        mean += log1p(times_ns[i]) / (double)blocks;
    for (size_t i = 0; i < blocks; i++)
        squares += pow(log1p(times_ns[i]) - mean, 2);
    return (struct typical){.time_ns = expm1(mean),
                            .error = blocks > 1 ? sqrt(squares / (double)(blocks * (blocks - 1)))
                                                : INFINITY,
                            .blocks = blocks};
}

struct typical typical_of(float *times_ns, size_t count)
{
    double medians_ns[BLOCKS_MAX];
    size_t blocks = least_of(count, BLOCKS_MAX);
    for (size_t i = 0; i < blocks; i++)
        medians_ns[i] =
            median_of(times_ns + i * count / blocks, (i + 1) * count / blocks - i * count / blocks);
    return typical_of_blocks(medians_ns, blocks);
}

struct typical typical_rate_of(const float *times_ns, const float *units, size_t count)
{
    double sums_ns[BLOCKS_MAX] = {0}, sums[BLOCKS_MAX] = {0}, all_ns = 0, all = 0;
    size_t blocks = least_of(count, BLOCKS_MAX);
    for (size_t i = 0; i < count; i++) {
        sums_ns[i * blocks / count] += times_ns[i];
        sums[i * blocks / count] += units[i];
        all_ns += times_ns[i];
        all += units[i];
    }
    for (size_t i = 0; i < blocks; i++)
        sums_ns[i] /= fmax(sums[i], 1);
    struct typical typical = typical_of_blocks(sums_ns, blocks);
    typical.time_ns = all_ns / fmax(all, 1);
    return typical;
}

double shift_change(const struct shift *shift)
{
    return log1p(shift->sides[AFTER].time_ns) - log1p(shift->sides[BEFORE].time_ns);
}

/* The median of how far the changes lie from `centre`; or with NaN, of the changes. */
static double median_change(struct shifts shifts, double centre)
{
    AUTO_FREE float *values = heap_new(shifts.count, sizeof *values);
    for (size_t i = 0; i < shifts.count; i++) {
        double change = shift_change(&shifts.items[i]);
        values[i] = (float)(isnan(centre) ? change : fabs(change - centre));
    }
    return shifts.count ? median_of(values, shifts.count) : 0;
}

double shifts_median_change(struct shifts shifts)
{
    return median_change(shifts, NAN);
}

double noise_limit(const struct shift *shift, enum confidence confidence)
{
    double variance = 0, weights = 0;
    for (const struct typical *side = shift->sides; side < shift->sides + SIDES; side++) {
        if (side->blocks < 2)
            return INFINITY;
        variance += pow(side->error, 2);
        weights += pow(side->error, 4) / (double)(side->blocks - 1);
    }
    double freedom = weights > 0 ? variance * variance / weights : 1;
    return sqrt(variance) * student[confidence][(size_t)fmin(fmax(freedom, 1), FREEDOM_MAX) - 1];
}

double noise_limit_among(const struct shift *shift, struct shifts others)
{
    return hypot(noise_limit(shift, CONFIDENCE_99_9),
                 NORMAL_99_9 * DEVIATION_PER_MAD *
                     median_change(others, shifts_median_change(others)));
}

double noise_limit_inflated(const struct shift *shift, struct shifts others)
{
    double way = copysign(1, shift_change(shift));
    AUTO_FREE float *scores = heap_new(others.count, sizeof *scores);
    for (size_t i = 0; i < others.count; i++) {
        const struct shift *other = &others.items[i];
        scores[i] = (float)(way * shift_change(other) /
                            fmax(hypot(other->sides[BEFORE].error, other->sides[AFTER].error),
                                 FLT_EPSILON));
    }
    double inflation = others.count ? DEVIATION_PER_MAD * median_of(scores, others.count) : 1;
    return fmax(noise_limit(shift, CONFIDENCE_99_9),
                NORMAL_99_9 * inflation *
                    hypot(shift->sides[BEFORE].error, shift->sides[AFTER].error));
}
