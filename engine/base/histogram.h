/* How a stream of times is spread, in bounded memory. The count, the sum and the extremes are
 * exact; a quantile is within 0.4%. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct histogram {
    uint64_t count, sum, min, max;
    uint64_t *buckets; /* from the lowest that is in use to the highest */
    size_t first, length;
};

void histogram_add(struct histogram *spread, uint64_t value);
/* The least value that so many percent of all do not exceed; 0 if there are none. */
uint64_t histogram_quantile(const struct histogram *spread, unsigned percent);
void histogram_fini(struct histogram *spread);
