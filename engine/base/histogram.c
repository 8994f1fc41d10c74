#include "engine/base/histogram.h"

#include "engine/base/numbers.h"

enum { SPARE_BUCKETS = 32, LISTED_MAX = 128 /* a power of two */ };

static uint64_t middle_of(uint32_t bucket)
{
    unsigned shift = bucket < HISTOGRAM_STEPS ? 0 : bucket / HISTOGRAM_STEPS - 1;
    return ((uint64_t)(bucket - shift * HISTOGRAM_STEPS) << shift) + (1ULL << shift) / 2;
}

static uint64_t listed_value(const struct histogram *histogram, size_t index)
{
    return histogram->items ? histogram->items[index] : index ? histogram->max : histogram->min;
}

/* Gives it buckets for its own values and for all from `low` to `high`. */
static void widen(struct histogram *histogram, uint64_t low, uint64_t high)
{
    uint32_t first = histogram_bucket_of(histogram->count ? least_of(low, histogram->min) : low);
    uint32_t end = histogram_bucket_of(greatest_of(high, histogram->max)) + SPARE_BUCKETS;
    first = (uint32_t)excess_of(first, SPARE_BUCKETS);
    uint64_t *buckets = heap_new(end - first, sizeof *buckets);
    for (size_t i = 0; !histogram->length && i < histogram->count; i++)
        buckets[histogram_bucket_of(listed_value(histogram, i)) - first]++;
    for (size_t i = 0; i < histogram->length; i++)
        if (histogram->items[i])
            buckets[histogram->first + i - first] = histogram->items[i];
    free(histogram->items);
    histogram->items = buckets;
    histogram->first = first;
    histogram->length = end - first;
}

void histogram_keep_outside(struct histogram *histogram, uint64_t value)
{
    size_t count = histogram->count;
    if (histogram->length || count == LISTED_MAX) {
        widen(histogram, value, value);
        histogram->items[histogram_bucket_of(value) - histogram->first]++;
    } else if (!count) {
        histogram->min = value;
    } else if (count >= 2) {
        if (!(count & (count - 1))) {
            uint64_t *longer = heap_new(2 * count, sizeof *longer);
            for (size_t i = 0; i < count; i++)
                longer[i] = listed_value(histogram, i);
            free(histogram->items);
            histogram->items = longer;
        }
        histogram->items[count] = value;
    }
}

void histogram_merge(struct histogram *sum, const struct histogram *other)
{
    if (!other->length) {
        for (size_t i = 0; i < other->count; i++)
            histogram_add(sum, listed_value(other, i));
        return;
    }
    widen(sum, other->min, other->max);
    for (size_t i = 0; i < other->length; i++)
        if (other->items[i])
            sum->items[other->first + i - sum->first] += other->items[i];
    sum->min = sum->count ? least_of(sum->min, other->min) : other->min;
    sum->max = greatest_of(sum->max, other->max);
    sum->sum += other->sum;
    sum->count += other->count;
}

uint64_t histogram_quantile(const struct histogram *histogram, unsigned percent)
{
    uint64_t rank = (histogram->count * percent + 99) / 100, seen = 0;
    if (rank <= 1 || rank == histogram->count)
        return rank <= 1 ? histogram->min : histogram->max;
    if (!histogram->items)
        return ABSENT;
    if (!histogram->length) {
        uint64_t sorted[LISTED_MAX];
        memcpy(sorted, histogram->items, histogram->count * sizeof *sorted);
        qsort(sorted, histogram->count, sizeof *sorted, numbers_compare);
        return sorted[rank - 1];
    }
    uint32_t at = 0;
    while (at + 1 < histogram->length && (seen += histogram->items[at]) < rank)
        at++;
    return least_of(greatest_of(middle_of(histogram->first + at), histogram->min), histogram->max);
}

void histogram_fini(struct histogram *histogram)
{
    free(histogram->items);
}
