#include "engine/analysis/diff/noise.h"

#include "engine/base/scope.h"

#include <math.h>

enum { JITTER_RUNS_MIN = 5, OTHERS_MIN = 2, OUTLIER_IN = 5 /* one of so many is left out */ };

/* Fitted to pairs of equal runs on a busy virtual machine; the `diff` benchmark checks them. */
static const double FLOOR = 0.09, MACHINE_MAX = 0.85, JITTER_MAX = 0.4;
static const double PER_JITTER = 7, PER_OTHERS = 2.5;
static const double STEADY_JITTER_MAX = 0.12, STEADY_FACTOR = 2.5, STEADY_CHANGE_MAX = 0.3;

static int compare_floats(const void *left, const void *right)
{
    return (*(const float *)left > *(const float *)right) -
           (*(const float *)left < *(const float *)right);
}

struct typical typical_of(float *times_ns, size_t count)
{
    if (!count)
        return (struct typical){0, INFINITY};
    qsort(times_ns, count, sizeof *times_ns, compare_floats);
    double low_ns = times_ns[(count - 1) / 10], high_ns = times_ns[(count - 1) * 4 / 5];
    return (struct typical){
        times_ns[(count - 1) / 4],
        count >= JITTER_RUNS_MIN && low_ns > 0 ? log(high_ns / low_ns) : INFINITY, count};
}

double shift_change(const struct shift *shift)
{
    return log((shift->sides[AFTER].time_ns + 1) / (shift->sides[BEFORE].time_ns + 1));
}

static double jitter_before(const struct shift *shift)
{
    return shift->sides[BEFORE].jitter;
}

static double jitter_after(const struct shift *shift)
{
    return shift->sides[AFTER].jitter;
}

static double jitter_of(const struct shift *shift)
{
    return fmax(jitter_before(shift), jitter_after(shift));
}

static double ranked(struct shifts shifts, double (*value_of)(const struct shift *), size_t rank)
{
    AUTO_FREE float *values = heap_new(shifts.count, sizeof *values);
    for (size_t i = 0; i < shifts.count; i++)
        values[i] = (float)value_of(&shifts.items[i]);
    qsort(values, shifts.count, sizeof *values, compare_floats);
    return values[rank];
}

double shifts_median_change(struct shifts shifts)
{
    return ranked(shifts, shift_change, shifts.count / 2);
}

/* A single run can be twice as slow by chance. */
static double least_limit(const struct shift *shift)
{
    return FLOOR + 0.5 / pow((double)shift->sides[BEFORE].count, 1.5) +
           0.5 / pow((double)shift->sides[AFTER].count, 1.5);
}

/* The change of the one that has gone furthest that way, bar outliers. */
static double furthest(struct shifts shifts, bool upwards)
{
    size_t outliers = shifts.count / OUTLIER_IN;
    return ranked(shifts, shift_change, upwards ? shifts.count - 1 - outliers : outliers);
}

/* An op that holds still while the others vary does not feel the machine. That is not believed of
 * one that has moved far, and along with them. */
static bool is_steady(const struct shift *shift, struct shifts others, double change, double common)
{
    size_t middle = others.count / 2;
    return jitter_of(shift) < STEADY_JITTER_MAX &&
           (ranked(others, jitter_before, middle) > STEADY_FACTOR * jitter_before(shift) ||
            ranked(others, jitter_after, middle) > STEADY_FACTOR * jitter_after(shift)) &&
           (change < STEADY_CHANGE_MAX || common < FLOOR || change < common * 2 / 3);
}

double noise_limit(const struct shift *shift, struct shifts others)
{
    double jitter = jitter_of(shift), machine = fmin(MACHINE_MAX, PER_JITTER * jitter);
    if (others.count < OTHERS_MIN)
        return least_limit(shift) + machine;
    double change = shift_change(shift), way = change > 0 ? 1 : -1;
    double moved = fmax(0, way * furthest(others, change > 0)),
           common = way * shifts_median_change(others);
    if (is_steady(shift, others, way * change, common))
        return least_limit(shift) + jitter / 3;
    machine = fmax(machine, fmin(PER_JITTER * jitter, 2 * common));
    return least_limit(shift) + fmin(machine, PER_OTHERS * moved + fmin(jitter, JITTER_MAX));
}

double noise_limit_with_reason(const struct shift *shift)
{
    return least_limit(shift) + fmin(jitter_of(shift), JITTER_MAX) / 2;
}

double noise_limit_among_peers(const struct shift *shift, struct shifts peers)
{
    return noise_limit_with_reason(shift) + furthest(peers, true) - furthest(peers, false);
}
