#include "engine/base/histogram.h"

#include "engine/base/heap.h"

#include <stdlib.h>
#include <string.h>

enum { STEP_BITS = 7, STEPS = 1 << STEP_BITS /* in each doubling */, SPARE = 32 };

static size_t bucket_of(uint64_t value)
{
    unsigned shift = value < STEPS ? 0 : 63 - (unsigned)__builtin_clzll(value) - STEP_BITS;
    return (size_t)shift * STEPS + (size_t)(value >> shift);
}

static uint64_t middle_of(size_t bucket)
{
    unsigned shift = bucket < STEPS ? 0 : (unsigned)(bucket / STEPS) - 1;
    return ((uint64_t)(bucket - (size_t)shift * STEPS) << shift) + (1ULL << shift) / 2;
}

static void widen(struct histogram *histogram, size_t bucket)
{
    size_t first = bucket > SPARE ? bucket - SPARE : 0, end = bucket + SPARE;
    if (histogram->length) {
        first = histogram->first < first ? histogram->first : first;
        end =
            histogram->first + histogram->length > end ? histogram->first + histogram->length : end;
    }
    uint64_t *buckets = heap_new(end - first, sizeof *buckets);
    if (histogram->buckets)
        memcpy(buckets + histogram->first - first, histogram->buckets,
               histogram->length * sizeof *buckets);
    free(histogram->buckets);
    histogram->buckets = buckets;
    histogram->first = first;
    histogram->length = end - first;
}

void histogram_add(struct histogram *histogram, uint64_t value)
{
    size_t bucket = bucket_of(value);
    if (!histogram->buckets || bucket - histogram->first >= histogram->length)
        widen(histogram, bucket);
    histogram->buckets[bucket - histogram->first]++;
    histogram->min = !histogram->count || value < histogram->min ? value : histogram->min;
    histogram->max = value > histogram->max ? value : histogram->max;
    histogram->sum += value;
    histogram->count++;
}

uint64_t histogram_quantile(const struct histogram *histogram, unsigned percent)
{
    uint64_t rank = (histogram->count * percent + 99) / 100, seen = 0;
    if (rank <= 1 || rank == histogram->count)
        return rank <= 1 ? histogram->min : histogram->max;
    size_t at = 0;
    while (at + 1 < histogram->length && (seen += histogram->buckets[at]) < rank)
        at++;
    uint64_t value = middle_of(histogram->first + at);
    return value < histogram->min   ? histogram->min
           : value > histogram->max ? histogram->max
                                    : value;
}

void histogram_fini(struct histogram *histogram)
{
    free(histogram->buckets);
}
