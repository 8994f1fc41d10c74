/* A graph: its nodes, operands and splits. It never changes once it is defined, and it holds no
 * statistics. Sizes belong to each run (shapes.h). Absent numbers are ABSENT, and absent texts
 * NULL.
 */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/numbers.h"
#include "engine/model/runtime.h"
#include "schemas/records.h"

struct index_list {
    const uint64_t *items;
    size_t count;
};

enum role { ROLE_TEMPORARY, ROLE_INPUT, ROLE_OUTPUT, ROLE_CONSTANT, ROLE_STATE, ROLE_OMITTED };

struct operand {
    const char *name, *type;
    const char *value; /* A constant's value, as the program wants it shown. */
    enum role role;
    uint64_t producer;            /* The node that writes it. */
    uint64_t storage;             /* The operand whose memory it shares. */
    const struct graph *subgraph; /* The graph that it refers to. */
};

#define OPERAND_BLANK ((struct operand){.producer = ABSENT, .storage = ABSENT})

static inline bool operand_is_leaf(const struct operand *operand)
{
    return operand->producer == ABSENT && operand->role != ROLE_OMITTED;
}

/* One of a kernel's declared arguments. */
struct parameter {
    const char *name, *type;
    uint64_t operand; /* The operand that the kernel writes through it, or else reads. */
};

/* A place in the program that calls a device API. It is the model's, and so are its texts. */
struct site {
    const char *name; /* A function, or a line of Python. */
    const char
        *stack;  /* That and its callers, from the inside out; NULL unless they were recorded. */
    uint64_t id; /* It counts them from 1. */
};

#define SITE_SEPARATOR " < " /* It stands between the frames of a stack. */

enum node_kind { NODE_COMPUTE, NODE_VIEW, NODE_COPY, NODE_SYNC };

struct node {
    enum node_kind kind;
    unsigned traits; /* Its op's `enum op_trait` bits. */
    bool inserted;   /* A scheduler added it, so it is no part of the topology. */
    bool opaque;     /* It uses memory that could not be seen. */
    bool unselected; /* It is in the graph, but is not run. */
    bool hinted;     /* A backend may compute it in a way that does less work. */
    const char *op, *name;
    const struct site *site; /* NULL if it is not known. */
    uint64_t program;        /* It tells kernels of one name apart. */
    uint64_t device, split, layer;
    struct index_list inputs, outputs, may_write;
    struct index_list after; /* The nodes in its wait list. */
    struct {
        const struct parameter *items;
        size_t count;
    } parameters;
};

#define NODE_BLANK \
    ((struct node){.program = ABSENT, .device = ABSENT, .split = ABSENT, .layer = ABSENT})

static inline bool node_is_work(const struct node *node)
{
    return node->kind != NODE_VIEW && !node->inserted;
}

static inline bool node_runs(const struct node *node)
{
    return node_is_work(node) && !node->unselected;
}

/* Consecutive nodes on one device. A scheduler's copies for it lie outside that range. */
struct split {
    uint64_t device;
    size_t first, count;
    uint64_t only_worker; /* Its one working node, if it has exactly one. */
};

/* One of a series of stretches of a graph's order that are more or less alike. Series 0 is the
 * layers. */
struct repeat {
    size_t first, end, series;
};

/* One of the kernels by which a delegate runs a split. */
struct split_kernel {
    size_t split;
    const char *name;
};

struct graph {
    size_t id;   /* It holds for the whole capture. */
    size_t slot; /* A small number for indexing; another graph gets it once this one is retired. */
    const struct runtime_traits *traits;
    const char *runtime, *name, *phase;
    const char *model; /* The file that its weights came from. It is one of the model's texts. */
    enum batch batch;
    bool is_between_loops; /* It is set-up or the like, and no step of the program's. */
    bool is_nested; /* It runs within a node of another graph, whose time includes its own. */
    char topology[17];
    uint64_t placement; /* A hash of which ops run where, whatever their order. It is never 0. */
    LIST_OF(struct node) nodes;
    LIST_OF(struct operand) operands;
    LIST_OF(struct split) splits;
    LIST_OF(struct split_kernel) kernels;
    /* Each is empty, or has the runtime's own number, or ABSENT, for each of the first ones. */
    struct numbers node_numbers, operand_numbers;
    struct numbers order; /* The nodes as they run. */
    LIST_OF(struct repeat) repeats;
    size_t layer_count;
    struct shapes *shapes; /* Those that it was defined with. */
    struct graph_entry *entry;
    struct arena arena; /* It holds the names and the lists. */
};

/* The operand that a node's size, type and buffer stand for: its first output, else its first
 * input; or ABSENT. */
static inline uint64_t node_result(const struct node *node)
{
    return node->outputs.count  ? node->outputs.items[0]
           : node->inputs.count ? node->inputs.items[0]
                                : ABSENT;
}

/* How a node or an operand is shown: by the runtime's own number, or else by its index. */
static inline uint64_t graph_shown_number(const struct numbers *own, size_t index)
{
    return index < own->count && own->items[index] != ABSENT ? own->items[index] : index;
}

/* The operands that a product multiplies: its weights if it has any, and the other. */
static inline uint64_t product_weights(const struct graph *graph, const struct node *node)
{
    return node->inputs.items[graph->traits->weights_input];
}

static inline uint64_t product_factor(const struct graph *graph, const struct node *node)
{
    return node->inputs.items[1 - graph->traits->weights_input];
}

static inline bool node_is_product(const struct node *node)
{
    return node->traits & OP_PRODUCT && node->inputs.count >= 2;
}

/* The rest is for importers, which build a graph and then give it to graph_store_define(). */

struct graph *graph_new(const struct runtime_traits *traits);
void graph_free(struct graph *graph);

/* Both copy into the graph. An empty name is NULL. */
struct index_list graph_copy_list(struct graph *graph, const uint64_t *items, size_t count);
const char *graph_copy_name(struct graph *graph, struct span name);

/* Appends a node that runs after the others. Consecutive nodes of one device are a split. */
void graph_append_node(struct graph *graph, struct node node);

/* Finds the ops' traits, the topology and the layers. */
void graph_complete(struct graph *graph);
void topology_hash(struct graph *graph);
void layers_find(struct graph *graph);

/* The memory that it takes. */
size_t graph_bytes(const struct graph *graph);
