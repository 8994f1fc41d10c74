/* Where the time goes: by op, by op with its types and shapes, by layer and by block. */
#pragma once

#include "engine/analysis/work.h"

enum table { TABLE_OPS, TABLE_SHAPES, TABLE_LAYERS, TABLE_BLOCKS, TABLE_COUNT };

/* It has no padding. What its table does not go by is zero. */
struct time_key {
    uint64_t phase, table;
    const char *op; /* NULL for whole splits of several ops */
    uint64_t device;
    uint64_t is_whole; /* splits that were timed as a whole */
    uint64_t graph;    /* of a layer */
    uint64_t number;   /* a layer, or an `enum part`; ABSENT for whole splits that hold several */
    struct form form;  /* all zero for the shapes that there was no room for */
};

/* One time is that of a node or a whole split in the tables of ops and shapes, and the sum over a
 * run in the others. */
struct time_row {
    struct time_key key;
    struct histogram times;
    struct work work;
    uint64_t bytes_ns, flops_ns; /* the time for which each is known */
};

struct time_rows {
    struct time_row **items;
    size_t count, capacity;
};

/* The graphs of one runtime and batch class. */
struct phase {
    const char *runtime;
    enum batch batch;
    struct numbers graphs;
    struct histogram runs;
    uint64_t time_ns;        /* that of its nodes, for a run that has none of its own */
    uint64_t unaccounted_ns; /* in no node and no split */
    struct time_rows tables[TABLE_COUNT]; /* layers in their order; the rest by time */
};

struct times {
    LIST_OF(struct phase) phases; /* the most time first */
};

/* Replays the capture. */
int times_measure(const struct model *model, struct times *out);
void times_fini(struct times *times);

/* "prefill" and "decode" for ggml; else the runtime. */
const char *phase_name(const char *runtime, enum batch batch);
