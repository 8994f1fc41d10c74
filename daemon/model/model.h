/* What a capture says, as graphs. Analyses and formats see only this.
 *
 * It depends on nothing but the file, so a replay always gives the same dumps. Numbers that were
 * not measured are ABSENT, and such texts NULL. Times are sums over `timed_runs`. */
#pragma once

#include "daemon/heap.h"
#include "daemon/profile/profile.h"
#include "schemas/records.h"

enum { SHAPE_DIMENSIONS = 4, WORK_DIMENSIONS = 3 };

struct numbers {
    uint64_t *items;
    size_t count, capacity;
};

static inline uint64_t numbers_product(const uint64_t *factors, size_t count)
{
    uint64_t product = 1;
    for (size_t i = 0; i < count; i++)
        product *= factors[i];
    return product;
}

struct timed {
    uint64_t time_ns, runs;
};

static inline void timed_add(struct timed *timed, uint64_t time_ns)
{
    timed->time_ns += time_ns;
    timed->runs++;
}

struct device {
    const char *runtime, *name, *description;
    enum device_kind kind;
};

struct buffer {
    uint64_t key; /* tells it from others of its runtime; 0 means no buffer */
    const char *name;
    uint64_t bytes;
    enum buffer_use use;
    const char *device_name;
    uint64_t device; /* among the model's buffers: that name's device */
};

enum role { ROLE_TEMPORARY, ROLE_INPUT, ROLE_OUTPUT, ROLE_CONSTANT, ROLE_STATE, ROLE_OMITTED };

/* Sizes and places are those of the graph's largest run. */
struct operand {
    const char *name, *type;
    enum role role;
    uint64_t producer; /* a node */
    size_t dimensions; /* 0 if the sizes are not known */
    bool has_strides;
    uint64_t shape[SHAPE_DIMENSIONS], strides[SHAPE_DIMENSIONS];
    bool noted, varied; /* these and the extremes cover all runs */
    uint64_t shape_min[SHAPE_DIMENSIONS], shape_max[SHAPE_DIMENSIONS];
    uint64_t bytes, offset;
    struct buffer home;
    uint64_t buffer; /* `home` among the model's buffers */
};

static inline bool operand_is_leaf(const struct operand *operand)
{
    return operand->producer == ABSENT && operand->role != ROLE_OMITTED;
}

enum node_kind { NODE_COMPUTE, NODE_VIEW, NODE_COPY };

struct node {
    enum node_kind kind;
    const char *op, *name;
    uint64_t device, split, queue;
    struct numbers inputs, outputs, may_write;
    bool inserted; /* by a scheduler, so no part of the topology */

    enum timing timing;
    struct timed time;
    uint64_t fused_into, busy_ns, wait_ns, copied_bytes;
    uint64_t threads, tasks_planned, threads_active;
    struct numbers thread_busy_ns;
    enum fallback fallback;
    size_t work_dimensions;
    uint64_t global_size[WORK_DIMENSIONS], local_size[WORK_DIMENSIONS];
};

struct split {
    uint64_t device;
    struct timed time;
    uint64_t wait_ns;
};

struct graph {
    size_t id;
    const char *runtime;
    char topology[17];
    enum batch batch;
    uint64_t runs, runs_seen;
    struct timed time;
    LIST_OF(struct node) nodes;
    LIST_OF(struct operand) operands;
    LIST_OF(struct split) splits;
    struct numbers order; /* of the nodes as they run */
};

struct notice {
    const char *text;
    bool is_finding;
};

struct model {
    struct profile *profile; /* that the capture was written with; NULL if it cannot be read */
    uint64_t pid;
    const char *program;
    bool resumed, ended, damaged;
    enum ending ending;
    uint64_t lost[LOSS_COUNT];
    LIST_OF(struct notice) notices;
    LIST_OF(struct device) devices;
    LIST_OF(struct buffer) buffers;
    LIST_OF(struct graph *) graphs;

    struct text *texts;
    size_t size; /* nodes, operands and edges of all graphs */
};

/* Replays a capture. Errors are those of capture_reader_new(). */
int model_load(const char *path, struct model **out);
void model_free(struct model *model);

static inline void model_release(struct model **model)
{
    model_free(*model);
}

uint64_t model_lost(const struct model *model);

static inline bool model_is_complete(const struct model *model)
{
    return model->ended && !model->damaged;
}
