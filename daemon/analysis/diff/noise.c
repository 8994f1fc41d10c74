#include "daemon/analysis/diff/noise.h"

#include <math.h>
#include <stdlib.h>

enum { STRETCHES_MAX = 8, STRETCH_RUNS_MIN = 3 };

static int compare_times(const void *left, const void *right)
{
    return (*(const float *)left > *(const float *)right) -
           (*(const float *)left < *(const float *)right);
}

static float lower_quartile(float *times_ns, size_t count)
{
    qsort(times_ns, count, sizeof *times_ns, compare_times);
    return times_ns[(count - 1) / 4];
}

struct typical level_of(float *times_ns, size_t count)
{
    if (!count)
        return (struct typical){0, INFINITY};
    size_t stretches = count / STRETCH_RUNS_MIN;
    stretches = !stretches ? 1 : stretches > STRETCHES_MAX ? STRETCHES_MAX : stretches;
    float levels_ns[STRETCHES_MAX];
    for (size_t i = 0; i < stretches; i++) {
        size_t first = i * count / stretches, end = (i + 1) * count / stretches;
        levels_ns[i] = lower_quartile(times_ns + first, end - first);
    }
    qsort(levels_ns, stretches, sizeof *levels_ns, compare_times);
    double time_ns = lower_quartile(times_ns, count);
    /* The slowest stretches are left out: a warm-up or a spell of noise does not move the level. */
    double drift_ns = levels_ns[stretches * 5 / 8] - levels_ns[0];
    /* A single run can be twice as slow by chance. */
    double for_few = 0.5 / ((double)count * sqrt((double)count));
    return (struct typical){time_ns, (time_ns > 0 ? drift_ns / time_ns : 0) + for_few};
}

double noise_between(struct typical a, struct typical b, double floor)
{
    return floor + a.noise + b.noise;
}
