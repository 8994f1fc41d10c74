/* The sink that keeps the course of each phase of each model: a bounded sample of its runs, in
 * their order. The same capture always gives the same sample. */
#pragma once

#include "engine/model/run_sink.h"

/* What is not known is ABSENT, except that the system's parts are 0. */
struct point {
    uint64_t serial; /* Its place among the runs of its course. */
    uint64_t graph, order_ns, time_ns;
    uint64_t descheduled_ns, fault_ns, faults, host_ns;
    uint64_t attention_ns; /* Only the sample has it; 0 without a cache. */
    uint64_t tokens, kv_length, threads, size_class;
};

struct points {
    struct point *items;
    size_t count, capacity;
};

struct course {
    const char *phase, *model;
    uint64_t runs, time_ns;
    struct timed host;        /* The program's own work before each run. */
    uint64_t outweighed_runs; /* Those that took less time than that. */
    struct points firsts;     /* Each graph's first run, which is in neither of the next two. */
    struct points sample;     /* One run in `step`. */
    uint64_t step;
    struct points longest; /* In no order. */
};

struct courses {
    struct run_sink sink;
    LIST_OF(struct course) all;
};

/* Its sink frees it. */
struct courses *courses_new(void);

/* Its time without what the system took from it. */
static inline uint64_t point_own_ns(const struct point *point)
{
    return excess_of(point->time_ns, point->descheduled_ns + point->fault_ns);
}
