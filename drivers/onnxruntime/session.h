/* A session's graph, or one of the graphs within its nodes: its kernels, which are the steps of a
 * run, and the values between them. */
#pragma once

#include "drivers/onnxruntime/layout.h"
#include "lib/device/handles.h"
#include "lib/graph/recording.h"

struct operand {
    char *name;
    int element_type;        /* ONNX's number; 0 if it is not known, or is no tensor. */
    atomic_bool is_constant; /* A weight that was packed is found to be one in the first run. */
    bool is_written, is_read;
    bool is_seen_by_writer;   /* Its kernel's context can show it. */
    const void *first_reader; /* Its kernel's info, with the input's position. */
    size_t first_position;
};

struct kernel {
    const void *object; /* NULL for a node that the optimiser has removed. */
    const char *provider;
    size_t first_operand, input_count, output_count; /* These index the session's `arguments`. */
    bool reads_leaves; /* It has an input that is not seen at a writer. */
    bool only_queues;  /* Its work goes on after its call. */
};

struct session {
    struct recorded_graph graph;
    struct library *library;
    /* A run that was given up can outlive it, and must not take another session's kernels for its
     * own. */
    atomic_bool is_deleted;
    struct kernel *kernels; /* By their nodes' indexes. */
    ARRAY_OF(struct operand) operands;
    ARRAY_OF(int) arguments; /* Each is an operand, or GRAPHTAP_OMITTED. */
};

extern const struct recorded_runtime session_runtime;

static inline struct session *session_of_run(const struct recording *run)
{
    return (struct session *)run->graph;
}

/* Gives the kernel's step too. NULL if the call is no part of a session's run. */
struct session *session_of(const void *kernel, const void *context, size_t *step);
/* The kernel is about to be deleted. Keeps errno. */
void session_forget_kernel(const void *kernel);
