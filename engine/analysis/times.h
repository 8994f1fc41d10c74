/* The sink that tells where the time goes in each phase of each model: by op, by op with its types
 * and shapes, by layer and by block. */
#pragma once

#include "engine/analysis/op_signature.h"
#include "engine/analysis/work.h"
#include "engine/base/hash_table.h"
#include "engine/base/histogram.h"
#include "engine/model/run_sink.h"

/* One time is that of a node, or of a split that was timed as a whole. */
struct op_times {
    const char *op; /* NULL for whole splits of several ops. */
    uint64_t device, program;
    bool has_namesake; /* Another program has a kernel of this name. */
    bool is_whole;
    bool reads_constant; /* This and the next are of its first node. */
    uint8_t part;
    struct op_signature signature; /* It is empty in the table of ops, and for whole splits. */
    struct histogram times;
    struct work work;
    uint64_t bytes_ns, flops_ns; /* The time for which each part of the work is known. */
};

struct op_times_list {
    struct op_times **items;
    size_t count, capacity;
};

/* One time is the sum over a run. */
struct group_times {
    uint64_t graph;  /* That of a layer; ABSENT for a block. */
    uint64_t number; /* A layer or an `enum part`; ABSENT for whole splits that hold several. */
    struct histogram times;
};

struct group_times_list {
    struct group_times *items;
    size_t count, capacity;
};

struct phase {
    const char *name, *model;
    bool is_nested;             /* Its runs lie within those of another phase. */
    bool is_runtime;            /* Its runtime has no phases, so it bears that one's name. */
    uint64_t tokens, tokens_ns; /* The second is the time of the runs whose tokens are known. */
    struct numbers graphs;
    struct histogram runs;
    uint64_t time_ns;        /* A run that has no time of its own counts with that of its nodes. */
    uint64_t whole_ns;       /* What shares are of: that, or the nodes' time where they overlap. */
    uint64_t unaccounted_ns; /* Time that lies in no node and in no split. */
    struct op_times_list ops, shapes;       /* The most time comes first. */
    struct group_times_list layers, blocks; /* The layers are in their order. */
};

struct times {
    struct run_sink sink;
    LIST_OF(struct phase) phases; /* They are whole after the end, with the most time first. */
};

/* Its sink frees it. */
struct times *times_new(void);

/* Keys for the rows of the tables, which hold from a row's first time until after the end. */

static inline uint64_t times_key_of_phase(const char *name, const char *model)
{
    return hash_text((uintptr_t)model, name);
}

static inline uint64_t times_key_of_op(const struct phase *phase, const struct op_times *row)
{
    return hash_step(hash_step(hash_step(times_key_of_phase(phase->name, phase->model),
                                         (uintptr_t)row->op + row->is_whole),
                               row->device),
                     row->program);
}

static inline uint64_t times_key_of_shape(const struct op_times *row)
{
    return hash_step(0, (uintptr_t)row);
}

static inline uint64_t times_key_of_group(const struct phase *phase, uint64_t graph,
                                          uint64_t number)
{
    return hash_step(hash_step(times_key_of_phase(phase->name, phase->model), graph), number);
}

/* Before the end: gives the sums so far of each phase's runs and of each row. An op's come in
 * parts. */
typedef void times_visitor(void *context, uint64_t key, bool is_shape, uint64_t count,
                           uint64_t time_ns);
void times_visit_sums(const struct times *times, times_visitor *visit, void *context);
