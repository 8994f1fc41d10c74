/* Whole numbers that can be absent, and lists of them. */
#pragma once

#include "engine/base/heap.h"
#include "schemas/wire.h"

struct numbers {
    uint64_t *items;
    size_t count, capacity;
};

/* Either member can be ABSENT. */
struct interval {
    uint64_t start_ns, time_ns;
};

#define INTERVAL_ABSENT ((struct interval){.start_ns = ABSENT, .time_ns = ABSENT})

/* A sum of times, and how many there were. */
struct timed {
    uint64_t time_ns, runs;
};

static inline void timed_add(struct timed *timed, uint64_t time_ns)
{
    timed->time_ns += time_ns;
    timed->runs++;
}

static inline uint64_t least_of(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t greatest_of(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* How much greater `a` is; 0 if it is not greater. */
static inline uint64_t excess_of(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static inline uint64_t zero_if_absent(uint64_t value)
{
    return value == ABSENT ? 0 : value;
}

static inline uint64_t absent_if_zero(uint64_t value)
{
    return value ? value : ABSENT;
}

/* The sum stays absent until a value is present. */
static inline void add_if_present(uint64_t *sum, uint64_t value)
{
    if (value != ABSENT)
        *sum = zero_if_absent(*sum) + value;
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static inline uint64_t numbers_product(const uint64_t *factors, size_t count)
{
    uint64_t product = 1;
    for (size_t i = 0; factors && i < count; i++)
        product *= factors[i];
    return product;
}

/* For qsort(), into rising order. */
static inline int numbers_compare(const void *left, const void *right)
{
    return order_of(*(const uint64_t *)left, *(const uint64_t *)right);
}
