/* A graph as a runtime's driver describes it, in records that the engine imports with no code of
 * the driver's own. lib/graphtap.h explains the numbering, the limits and the results; each
 * function here is the one of the same name there. */
#pragma once

#include "lib/graph/definition.h"
#include "lib/graph/sent_shapes.h"
#include "lib/lock.h"

#pragma GCC visibility push(default)
#include "lib/graphtap.h"
#pragma GCC visibility pop

enum { DESCRIPTION_TEXT_MAX = 255, DESCRIPTION_OPERANDS_OF_A_NODE_MAX = 512 };

struct description {
    uint64_t number;
    enum runtime runtime;   /* A profile can leave it out by this. */
    atomic_uint references; /* The driver's, and those of the graphs that refer to it. */
    size_t buffers, nodes, splits, kernels;
    uint64_t last_device;           /* A hash of the last node's device; 0 if it has none. */
    ARRAY_OF(bool) operand_is_used; /* A node has read or written it. */
    ARRAY_OF(struct description *) subgraphs;
    size_t depth; /* That of the graphs below it. */
    atomic_bool is_fixed;

    struct lock lock; /* It guards the rest once the graph is fixed. */
    struct definition definition;
    struct sent_shapes sent_shapes; /* It is empty until a run has shapes. */
    const void *shapes_source;      /* The daemon has all shapes of its latest report; or NULL. */
    struct stage stage;
};

struct description_head {
    enum runtime runtime;
    const char *runtime_name, *name, *model;
    enum api_origin origin;
};

/* `number` is the runtime's own, or ABSENT. */
struct described_operand {
    const char *name, *type;
    enum graphtap_role role;
    const uint64_t *shape;
    size_t dimensions;
    uint64_t bytes, number;
};

struct described_node {
    const char *op, *name, *device;
    const int *inputs, *outputs;
    size_t input_count, output_count;
    uint64_t number;
};

struct described_run {
    struct graphtap_run run;   /* Shapes of a negative operand are passed over. */
    const uint64_t *kernel_ns; /* NULL, or a time for each kernel. */
    /* If it is the source of the graph's last report too, the shapes are the same unless it says
     * so. */
    const void *source;
    bool has_new_shapes;
};

struct description *description_new(struct description_head head);
void description_free(struct description *graph);

int description_add_buffer(struct description *graph, const char *name, const char *device,
                           uint64_t bytes);
int description_add_operand(struct description *graph, const struct described_operand *operand);
int description_set_buffer(struct description *graph, int operand, int buffer, uint64_t offset);
int description_set_value(struct description *graph, int operand, const char *value);
int description_set_subgraph(struct description *graph, int operand, struct description *subgraph);
int description_add_node(struct description *graph, const struct described_node *node);
/* Adds a kernel to the split of the last node. */
int description_add_kernel(struct description *graph, const char *name);

/* Ends the description. False if it is not whole, for lack of memory. */
bool description_fix(struct description *graph);

bool description_fits_run(const struct description *graph, const struct graphtap_run *run);
/* Fixes the graph, and publishes a run that fits it, or counts it as lost. Keeps errno. */
int description_report(struct description *graph, const struct described_run *run);

/* For this folder. `rows` has room for SHAPE_BYTES_MAX. */
enum { SHAPE_BYTES_MAX = GRAPHTAP_DIMENSIONS_MAX * WIRE_NUMBER_MAX };
struct span description_encode_shape(const uint64_t *shape, size_t dimensions, uint8_t *rows);

static inline bool description_is_operand(const struct description *graph, int operand)
{
    return operand >= 0 && (size_t)operand < graph->operand_is_used.count;
}

static inline bool description_is_shape(const uint64_t *shape, size_t dimensions)
{
    return dimensions <= GRAPHTAP_DIMENSIONS_MAX && (shape || !dimensions);
}
