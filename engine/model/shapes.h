/* The sizes and places of a graph's operands in one run. Runs share them for as long as they stay
 * the same; an importer that changes them calls shapes_edit() first. */
#pragma once

#include "engine/base/numbers.h"
#include "schemas/records.h"

enum { RANK_MAX = 64, WORK_DIMENSIONS = 3 };

/* An allocation. What is known only at its end, such as that time, is filled in then. */
struct buffer {
    size_t references;
    const char *runtime;
    uint64_t key; /* It tells the buffer from others of its runtime. */
    uint64_t bytes, device, created_ns, released_ns;
    enum buffer_use use;
    enum memory_kind kind;
    bool may_be_state; /* Its runtime has no word for state, so that follows from its operands. */
    char name[];       /* It is empty if the buffer has none. */
};

struct buffer *buffer_new(const char *runtime, uint64_t key, struct span name, uint64_t bytes);
void buffer_release(struct buffer *buffer);

static inline struct buffer *buffer_keep(struct buffer *buffer)
{
    buffer->references++;
    return buffer;
}

struct extent {
    uint64_t bytes, offset;
    struct buffer *buffer;  /* NULL if it is not known. The shapes' list of buffers holds it. */
    const char *written_by; /* The op that made it before the run. */
    uint32_t first;         /* Where its strides, and then its dimensions, lie in `numbers`. */
    uint8_t rank;           /* 0 for a scalar, and if the dimensions are not known. */
    uint8_t stride_count;
    uint8_t room;    /* How many of `numbers` are its own. */
    bool is_carried; /* The run before wrote it. */
};

/* How a runtime has planned a node. */
struct node_plan {
    uint64_t tasks;
    enum fallback fallback;
};

struct work_size {
    uint64_t dimensions, global[WORK_DIMENSIONS], local[WORK_DIMENSIONS];
};

struct shapes {
    size_t references;
    uint64_t version; /* No other shapes have it, and each edit changes it. */
    uint64_t size;    /* In bytes and work-items. Runs of one graph and size do the same work. */
    LIST_OF(struct extent) extents; /* One for each operand. */
    struct numbers numbers;
    LIST_OF(struct buffer *) buffers;
    /* Each of these is empty, or has one item for each of the first nodes. */
    LIST_OF(struct node_plan) plans;
    LIST_OF(struct work_size) work_sizes;
};

/* With nothing known of so many operands. */
struct shapes *shapes_new(size_t operands);
void shapes_release(const struct shapes *shapes);

static inline struct shapes *shapes_keep(const struct shapes *shapes)
{
    ((struct shapes *)shapes)->references++;
    return (struct shapes *)shapes;
}

/* Makes `*shapes` the caller's alone, by a copy if others hold them too, and returns them. */
struct shapes *shapes_edit(struct shapes **shapes);
void shapes_add_operands(struct shapes *shapes, size_t count);
/* There are at most RANK_MAX dimensions and strides. */
void shapes_set(struct shapes *shapes, size_t operand, const uint64_t *dimensions, size_t rank,
                const uint64_t *strides, size_t stride_count);

size_t shapes_bytes(const struct shapes *shapes);

/* Innermost first; the extent has `rank` of them. */
static inline const uint64_t *shapes_dimensions(const struct shapes *shapes, size_t operand)
{
    const struct extent *extent = &shapes->extents.items[operand];
    return extent->rank ? shapes->numbers.items + extent->first + extent->stride_count : NULL;
}

static inline const uint64_t *shapes_strides(const struct shapes *shapes, size_t operand)
{
    const struct extent *extent = &shapes->extents.items[operand];
    return extent->stride_count ? shapes->numbers.items + extent->first : NULL;
}

static inline struct node_plan shapes_plan(const struct shapes *shapes, size_t node)
{
    return node < shapes->plans.count ? shapes->plans.items[node]
                                      : (struct node_plan){.tasks = ABSENT};
}

/* NULL unless the node is a kernel with work sizes. */
static inline const struct work_size *shapes_work_size(const struct shapes *shapes, size_t node)
{
    return node < shapes->work_sizes.count && shapes->work_sizes.items[node].dimensions
               ? &shapes->work_sizes.items[node]
               : NULL;
}

/* 0 for a node without work sizes. */
static inline uint64_t shapes_work_items(const struct shapes *shapes, size_t node)
{
    const struct work_size *size = shapes_work_size(shapes, node);
    return size ? numbers_product(size->global, size->dimensions) : 0;
}

/* Without the trailing ones, but no less than `least`. */
static inline size_t rank_without_ones(const uint64_t *dimensions, size_t rank, size_t least)
{
    while (rank > least && dimensions[rank - 1] == 1)
        rank--;
    return rank;
}

/* Equal for sizes within about an eighth of each other. */
static inline uint64_t shapes_size_class(const struct shapes *shapes)
{
    unsigned bits = shapes->size ? 64 - (unsigned)__builtin_clzll(shapes->size) : 0;
    unsigned dropped = bits > 4 ? bits - 4 : 0;
    return shapes->size >> dropped << dropped;
}
