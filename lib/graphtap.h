/* graphtap for any other runtime: describe a graph once, then report each run of it. Link with
 * `pkg-config --libs graphtap`. While no daemon listens, a report costs a few nanoseconds.
 *
 * Buffers, operands and nodes are each numbered from 0, in the order in which they are added. A
 * function that returns int gives such a number or 0, or else a negative errno: -EINVAL, -ENOMEM,
 * or -EBUSY once the graph is fixed. Texts are copied, up to 255 bytes; only `op` cannot be NULL.
 * One thread describes a graph. Any may report it. */
#ifndef GRAPHTAP_H
#define GRAPHTAP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct graphtap_graph graphtap_graph;

#define GRAPHTAP_UNKNOWN UINT64_MAX /* a size or a time that was not measured */
#define GRAPHTAP_OMITTED (-1)       /* an optional input that is left out */
#define GRAPHTAP_DIMENSIONS_MAX 64

enum graphtap_role {
    GRAPHTAP_TEMPORARY,
    GRAPHTAP_INPUT,
    GRAPHTAP_OUTPUT,
    GRAPHTAP_CONSTANT,
    GRAPHTAP_STATE
};

/* NULL if memory is short; every function accepts that. */
graphtap_graph *graphtap_graph_new(const char *runtime, const char *name);
void graphtap_graph_free(graphtap_graph *graph);

int graphtap_add_buffer(graphtap_graph *graph, const char *name, const char *device,
                        uint64_t bytes);

/* The dimensions come innermost first; a scalar has none. */
int graphtap_add_operand(graphtap_graph *graph, const char *name, enum graphtap_role role,
                         const char *type, const uint64_t *shape, size_t dimensions,
                         uint64_t bytes);
int graphtap_set_buffer(graphtap_graph *graph, int operand, int buffer, uint64_t offset);
/* A constant's value, as it is to be shown. */
int graphtap_set_value(graphtap_graph *graph, int operand, const char *value);
/* Makes the operand a reference to another graph, such as a loop's body. That one is then fixed,
 * and may be freed. */
int graphtap_set_subgraph(graphtap_graph *graph, int operand, graphtap_graph *subgraph);

/* Add nodes in the order in which they run. No operand is written twice, or after it was read. At
 * most 512 inputs and 512 outputs. */
int graphtap_add_node(graphtap_graph *graph, const char *op, const char *name, const char *device,
                      const int *inputs, size_t input_count, const int *outputs,
                      size_t output_count);

/* Nonzero while a daemon takes reports, so that a runtime need not time its nodes for nobody. */
int graphtap_is_capturing(void);

/* Fixes the graph, and reports a run that began at `start_ns` of CLOCK_MONOTONIC. `node_ns` is
 * NULL, or has a time for each node. It never waits: a run that finds no room is counted as lost.
 */
void graphtap_report_run(graphtap_graph *graph, uint64_t start_ns, uint64_t time_ns,
                         const uint64_t *node_ns);

/* An operand's sizes in one run. */
struct graphtap_shape {
    int operand;
    const uint64_t *shape;
    size_t dimensions;
    uint64_t bytes;
};

/* Later releases add members at the end. Leave those that you do not use zero. */
struct graphtap_run {
    size_t size; /* sizeof(struct graphtap_run) */
    uint64_t start_ns, time_ns;
    const uint64_t *node_ns;
    /* None, or a time for each split: each series of consecutive nodes that name one device. */
    const uint64_t *split_ns;
    size_t split_count;
    /* In every run, list each operand whose sizes can change. Only the changes are sent. */
    const struct graphtap_shape *shapes;
    size_t shape_count;
};

/* Like graphtap_report_run(), with the splits' times and the run's own shapes. */
int graphtap_report(graphtap_graph *graph, const struct graphtap_run *run);

/* The OpenCL commands that this thread enqueues between these are one run of a graph of this name,
 * in place of the loop that graphtap would find. Beginning a run ends the one before. */
void graphtap_opencl_begin_run(const char *name);
void graphtap_opencl_end_run(void);

#ifdef __cplusplus
}
#endif

#endif
