/* The distribution of a stream of times, in bounded memory. The count, the sum and the extremes are
 * exact; a quantile is within 0.4%. All zeroes is an empty histogram. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { HISTOGRAM_STEP_BITS = 7, HISTOGRAM_STEPS = 1 << HISTOGRAM_STEP_BITS /* in each doubling */ };

struct histogram {
    uint64_t count, sum, min, max;
    /* The buckets from `first` on. While `length` is 0, it lists the values themselves instead, and
     * up to two values need no list. */
    uint64_t *items;
    uint32_t first, length;
};

static inline uint32_t histogram_bucket_of(uint64_t value)
{
    unsigned shift = 63 - HISTOGRAM_STEP_BITS - (unsigned)__builtin_clzll(value | HISTOGRAM_STEPS);
    return shift * HISTOGRAM_STEPS + (uint32_t)(value >> shift);
}

/* For histogram_add() alone: keeps a value for which there is no bucket yet. */
void histogram_keep_outside(struct histogram *histogram, uint64_t value);

/* Keeps only the count, the sum and the extremes. A histogram that gets more than two values in
 * this way has no quantiles, and must get none in the other. */
static inline void histogram_add_to_sums(struct histogram *histogram, uint64_t value)
{
    histogram->min = value < histogram->min || !histogram->count ? value : histogram->min;
    histogram->max = value > histogram->max ? value : histogram->max;
    histogram->sum += value;
    histogram->count++;
}

static inline void histogram_add(struct histogram *histogram, uint64_t value)
{
    uint32_t place = histogram_bucket_of(value) - histogram->first;
    if (__builtin_expect(place < histogram->length, 1))
        histogram->items[place]++;
    else
        histogram_keep_outside(histogram, value);
    histogram->min = value < histogram->min ? value : histogram->min;
    histogram->max = value > histogram->max ? value : histogram->max;
    histogram->sum += value;
    histogram->count++;
}

void histogram_merge(struct histogram *sum, const struct histogram *other);
/* The least value that so many percent of all do not exceed; 0 if there are none, and ABSENT if
 * only their sums were kept. */
uint64_t histogram_quantile(const struct histogram *histogram, unsigned percent);
void histogram_fini(struct histogram *histogram);
