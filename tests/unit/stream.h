/* A made-up stream of runs, fed through the assembler into an analysis with no capture behind it.
 */
#pragma once

#include "engine/analysis/analysis.h"
#include "engine/import/run_assembler.h"

/* The devices of every stream. */
enum { CPU, GPU };
#define MS UINT64_C(1000000)

struct stream {
    struct analysis *analysis;
    struct run_sink *sink; /* The analysis's, or a filter in front of it. */
    struct run_assembler *assembler;
    uint64_t now_ns;
};

/* A node that reads the result of the one before; the first reads a weight. */
struct link {
    const char *op;
    uint64_t device, bytes;
    enum node_kind kind;
    enum fallback fallback;
};

/* The stream's process starts at time 0. `last` is a sink of the test's own, or NULL. */
void stream_init(struct stream *stream, struct filter filter, struct run_sink *last);
/* Hands on what is held, and ends the sinks. */
void stream_end(struct stream *stream);
void stream_fini(struct stream *stream);

/* The links end with one that has no op. The weight has 1 MiB. */
const struct graph *stream_graph(struct stream *stream, const struct runtime_traits *traits,
                                 const char *phase, const struct link *links);
/* A run that starts now, in which the nodes take these times one after the other. The test can
 * change it before it adds it. */
struct run *stream_begin_run(struct stream *stream, const struct graph *graph,
                             const uint64_t *times_ns);
void stream_add_run(struct stream *stream, struct run *run);
void stream_add_event(struct stream *stream, struct event event);
