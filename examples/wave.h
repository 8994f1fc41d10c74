/* Numbers that look random enough for untrained weights, and are the same in every run. */
#pragma once

#include <math.h>
#include <stddef.h>

static inline void wave_fill(float *values, size_t count, size_t seed, float scale)
{
    for (size_t i = 0; i < count; i++)
        values[i] = scale * sinf((float)((i + 1) * (2 * seed + 7919) % 10007));
}

static inline size_t index_of_greatest(const float *values, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = values[i] > values[best] ? i : best;
    return best;
}
