/* What a capture says, as graphs. Analyses and formats see only this.
 *
 * It depends on nothing but the file, so a replay always gives the same dumps. Numbers that were
 * not measured are ABSENT, and such texts NULL. Times are sums over `timed_runs`. */
#pragma once

#include "engine/base/heap.h"
#include "engine/base/histogram.h"
#include "engine/model/watcher.h"
#include "engine/profile/profile.h"
#include "schemas/records.h"

enum { WORK_DIMENSIONS = 3 };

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

/* Without the trailing ones, but no fewer than `least`. */
static inline size_t shape_dimensions(const uint64_t *shape, size_t dimensions, size_t least)
{
    while (dimensions > least && shape[dimensions - 1] == 1)
        dimensions--;
    return dimensions;
}

struct timed {
    uint64_t time_ns, runs;
};

static inline void timed_add(struct timed *timed, uint64_t time_ns)
{
    timed->time_ns += time_ns;
    timed->runs++;
}

/* Why an OpenCL device stood still between two commands. */
enum gap {
    GAP_AFTER_WAIT, /* the program had waited for it, and only then enqueued the next */
    GAP_HOST_WORK,  /* the program enqueued nothing for at least ACTIVITY_HOST_WORK_NS */
    GAP_ENQUEUE,    /* it ran dry while the program was enqueueing */
    GAP_DISPATCH,   /* the next command was in a queue already */
    GAP_PAUSE,      /* any gap of at least ACTIVITY_PAUSE_NS */
    GAP_COUNT
};
enum { ACTIVITY_HOST_WORK_NS = 100000, ACTIVITY_PAUSE_NS = 100000000 };

/* Of all of an OpenCL device's timed commands, also those of runs that the profile skips. */
struct activity {
    uint64_t busy_ns; /* commands that overlap count once */
    struct histogram kernels, gaps[GAP_COUNT];
    struct histogram latency; /* from queued to started, of commands that found it idle */
    struct timed transfers;
    uint64_t transferred_bytes;
};

struct device {
    const char *runtime, *name, *description;
    enum device_kind kind;
    uint64_t peak_bytes; /* 0 if it is not known */
    struct activity activity;
};

struct buffer {
    uint64_t key; /* tells it from others of its runtime; 0 means no buffer */
    const char *name;
    uint64_t bytes;
    enum buffer_use use;
    const char *device_name;
    uint64_t device; /* among the model's buffers: that name's device */
    const char *runtime;
    enum memory_kind kind;
    uint64_t created_ns, released_ns;
};

enum role { ROLE_TEMPORARY, ROLE_INPUT, ROLE_OUTPUT, ROLE_CONSTANT, ROLE_STATE, ROLE_OMITTED };

/* Sizes and places are those of the graph's largest run. */
struct operand {
    const char *name, *type;
    enum role role;
    uint64_t producer;      /* a node */
    uint64_t storage;       /* the operand whose memory ggml says it shares */
    const char *written_by; /* the op that made it before the run */
    const char *value;
    uint64_t subgraph;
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

enum node_kind { NODE_COMPUTE, NODE_VIEW, NODE_COPY, NODE_SYNC };

/* Of a kernel, in the run that its graph shows. */
struct argument {
    const char *name, *type;
    uint64_t operand, bytes;
    uint64_t bits;
    char value[32]; /* empty unless it is a scalar */
    bool varied;
};

/* The OpenCL commands of one name that a ggml node enqueued. */
struct launch_sum {
    const char *name;
    uint64_t device, launches, copied_bytes;
    struct timed time;
};

struct launch_sums {
    struct launch_sum *items;
    size_t count, capacity;
};

struct node {
    enum node_kind kind;
    const char *op, *name;
    uint64_t device, split, queue, layer;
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

    struct numbers after; /* the nodes in its wait list */
    bool opaque;
    LIST_OF(struct argument) arguments;
    uint64_t local_bytes, blocked_ns;
    uint64_t queued_ns, submitted_ns, start_ns, end_ns;
    struct timed latency;
    struct launch_sums kernels, transfers;
};

static inline bool node_is_work(const struct node *node)
{
    return node->kind != NODE_VIEW && !node->inserted;
}

struct split {
    uint64_t device;
    struct timed time;
    uint64_t wait_ns;
};

/* One of a series of stretches of a graph's order that are more or less alike. Series 0 is the
 * layers. */
struct repeat {
    size_t first, end, series;
};

/* A graph's CPU splits that ran with so many threads on so many CPUs. */
struct pool_use {
    uint64_t threads, cpus, cpu_quota; /* the last in thousandths */
    uint64_t time_ns, busy_ns, wait_ns;
};

struct graph {
    size_t id;
    const char *runtime, *name;
    char topology[17];
    enum batch batch;
    uint64_t runs, runs_seen;
    uint64_t checked_runs;       /* of those seen: their values were searched for NaN */
    uint64_t reshaped_runs;      /* ggml's that came with new shapes */
    uint64_t size_min, size_max; /* of ggml's runs: the bytes of all results */
    LIST_OF(struct pool_use) pools;
    struct timed time;
    LIST_OF(struct node) nodes;
    LIST_OF(struct operand) operands;
    LIST_OF(struct split) splits;
    struct numbers order; /* of the nodes as they run */
    LIST_OF(struct repeat) repeats;
    uint8_t *contents; /* its ggml file, or NULL */
    size_t contents_bytes;
};

struct value_range {
    uint64_t operand, elements, nans, infinities, negative_infinities;
    float min, max; /* of the finite values; NaN if they are not known */
};

/* The first node that a check of the values has caught. */
struct bad_value {
    uint64_t runs; /* in which some node was caught; 0 means none, and then the rest is empty */
    const struct graph *graph;
    uint64_t node, run, start_ns;
    struct value_range result;
    LIST_OF(struct value_range) inputs;
};

struct notice {
    const char *text;
    bool is_finding;
};

/* Calls of a runtime: one build, or all failures or waits of one kind. */
struct call {
    const char *call, *error;
    uint64_t count, time_ns;
    const char *kernels, *log;
};

struct leak {
    enum object_kind kind;
    uint64_t count, bytes;
};

struct model {
    struct profile *profile; /* that the capture was written with; NULL if it cannot be read */
    uint64_t pid;
    const char *program, *argv;
    uint64_t start_ns; /* of the first thing that has a time on the host's clock */
    bool resumed, ended, damaged;
    enum ending ending;
    const char *ending_reason;
    bool has_opencl; /* commands that belong to no ggml node */
    uint64_t lost[LOSS_COUNT];
    LIST_OF(struct notice) notices;
    LIST_OF(struct device) devices;
    LIST_OF(struct buffer) buffers;
    LIST_OF(struct graph *) graphs;
    LIST_OF(struct call) builds, failures, waits;
    LIST_OF(struct leak) leaks;
    bool leaks_known; /* the program reached its exit */
    uint64_t opaque_commands;
    struct bad_value first_nan, first_infinity;

    struct text *texts;
    char *path;
    const struct profile *given;
    struct watcher *watcher;              /* NULL unless this replay is watched */
    LIST_OF(struct buffer) other_buffers; /* to be listed even if no graph shows them */
    size_t next_id;
    size_t size, size_max; /* nodes, operands and edges of all graphs */
};

/* Replays a capture. Errors are those of capture_reader_new(). If a profile is given and has
 * `kernels`, they replace those of the stored one, and it must outlive the model. */
int model_load(const char *path, const struct profile *given, struct model **out);
void model_free(struct model *model);
/* Replays the model's file again, and shows it to the watcher. */
int model_watch(const struct model *model, struct watcher *watcher);
/* If set, every replay tells it how much of its file it has read. The last call has `is_done`. */
extern void (*model_progress)(uint64_t bytes, uint64_t file_bytes, bool is_done);

static inline void model_release(struct model **model)
{
    model_free(*model);
}

/* NULL if there is none. Ids rise with the place in the list, and skip some only in a file that
 * continues another. */
const struct graph *model_graph(const struct model *model, uint64_t id);
/* Its place in that list, or ABSENT. */
uint64_t model_graph_place(const struct model *model, uint64_t id);

/* NULL for ABSENT. */
static inline const char *model_device_name(const struct model *model, uint64_t device)
{
    return device == ABSENT ? NULL : model->devices.items[device].name;
}

uint64_t model_lost(const struct model *model);

static inline bool model_is_complete(const struct model *model)
{
    return model->ended && !model->damaged;
}
