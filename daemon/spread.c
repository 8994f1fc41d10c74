#include "daemon/spread.h"

#include "daemon/heap.h"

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

static void widen(struct spread *spread, size_t bucket)
{
    size_t first = bucket > SPARE ? bucket - SPARE : 0, end = bucket + SPARE;
    if (spread->length) {
        first = spread->first < first ? spread->first : first;
        end = spread->first + spread->length > end ? spread->first + spread->length : end;
    }
    uint64_t *buckets = heap_new(end - first, sizeof *buckets);
    if (spread->buckets)
        memcpy(buckets + spread->first - first, spread->buckets, spread->length * sizeof *buckets);
    free(spread->buckets);
    spread->buckets = buckets;
    spread->first = first;
    spread->length = end - first;
}

void spread_add(struct spread *spread, uint64_t value)
{
    size_t bucket = bucket_of(value);
    if (!spread->buckets || bucket - spread->first >= spread->length)
        widen(spread, bucket);
    spread->buckets[bucket - spread->first]++;
    spread->min = !spread->count || value < spread->min ? value : spread->min;
    spread->max = value > spread->max ? value : spread->max;
    spread->sum += value;
    spread->count++;
}

uint64_t spread_quantile(const struct spread *spread, unsigned percent)
{
    uint64_t rank = (spread->count * percent + 99) / 100, seen = 0;
    if (rank <= 1 || rank == spread->count)
        return rank <= 1 ? spread->min : spread->max;
    size_t at = 0;
    while (at + 1 < spread->length && (seen += spread->buckets[at]) < rank)
        at++;
    uint64_t value = middle_of(spread->first + at);
    return value < spread->min ? spread->min : value > spread->max ? spread->max : value;
}

void spread_fini(struct spread *spread)
{
    free(spread->buckets);
}
