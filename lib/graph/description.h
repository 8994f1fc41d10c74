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
    size_t buffers, nodes, splits;
    uint64_t last_device;           /* A hash of the last node's device; 0 if it has none. */
    ARRAY_OF(bool) operand_is_used; /* A node has read or written it. */
    ARRAY_OF(struct description *) subgraphs;
    size_t depth; /* That of the graphs below it. */
    atomic_bool is_fixed;

    struct lock lock; /* It guards the rest once the graph is fixed. */
    struct definition definition;
    struct sent_shapes sent_shapes; /* It is empty until a run has shapes. */
    struct stage stage;
};

struct description *description_new(enum runtime runtime, const char *runtime_name,
                                    const char *name);
void description_free(struct description *graph);

int description_add_buffer(struct description *graph, const char *name, const char *device,
                           uint64_t bytes);
int description_add_operand(struct description *graph, const char *name, enum graphtap_role role,
                            const char *type, const uint64_t *shape, size_t dimensions,
                            uint64_t bytes);
int description_set_buffer(struct description *graph, int operand, int buffer, uint64_t offset);
int description_set_value(struct description *graph, int operand, const char *value);
int description_set_subgraph(struct description *graph, int operand, struct description *subgraph);
int description_add_node(struct description *graph, const char *op, const char *name,
                         const char *device, const int *inputs, size_t input_count,
                         const int *outputs, size_t output_count);

/* Ends the description. False if it is not whole, for lack of memory. */
bool description_fix(struct description *graph);

/* Fixes the graph, and publishes the run or counts it as lost. Keeps errno. */
int description_report(struct description *graph, const struct graphtap_run *run);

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
