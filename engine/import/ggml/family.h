/* A family as the host has described it so far, and what the parts of ggml's replay do with one. */
#pragma once

#include "engine/import/attribution.h"
#include "engine/model/build.h"

struct tensor {
    const char *op, *name, *type;
    bool is_view, is_input, is_output;
    uint64_t storage;
    size_t first_source, source_count; /* in the family's `sources` */
    uint64_t operand;                  /* in the family's graphs */
    bool has_shape;
    struct row_ggml_shapes_tensors shape;
};

struct family_split {
    size_t first, count;
    uint64_t device;
    bool asynchronous;
    uint64_t only_worker; /* its one node that is no view */

    /* In the latest run. */
    uint64_t start_ns, time_ns, threads, busy_ns, wait_ns;
    bool has_node_times, time_unknown;
};

struct node_sample {
    enum timing timing;
    uint64_t threads_active, time_ns, wait_ns;
};

/* A graph, and how it stands to the runs so far. */
struct ggml_graph {
    UT_hash_handle hh;
    uint64_t key;
    uint64_t given_id; /* that it had in an earlier file, if it has not run in this one */
    struct graph *graph;
    uint64_t shapes_noted, shapes_shown; /* versions of the shapes */
    uint64_t shown_bytes, shown_time_ns; /* of the run that the graph shows */
};

struct family {
    struct record_ggml_family claimed;
    uint64_t content; /* hash of the definition */
    bool broken, complete;
    LIST_OF(struct tensor) tensors;
    struct numbers sources;
    LIST_OF(struct family_split) splits;
    LIST_OF(struct record_ggml_copy) copies;
    LIST_OF(struct buffer) buffers;
    uint64_t shapes_version, result_bytes;
    struct operand_size *sizes; /* for a watcher */
    uint64_t sizes_version, sizes_count;
    struct ggml_graph *graphs[BATCH_COUNT];

    /* The latest run. */
    struct record_ggml_run run;
    uint64_t pieces_missing, end_ns;
    struct ggml_graph *counted_in;
    LIST_OF(struct row_ggml_steps_steps) steps;
    LIST_OF(struct row_ggml_threads_times) thread_times;
    struct node_sample *samples; /* one for each node */
};

struct waiting_file {
    uint64_t run_start_ns, claimed_bytes;
    LIST_OF(uint8_t) bytes;
};

enum { FAMILIES_MAX = 4096, WATCHED_BUFFERS_MAX = 256 };

struct ggml_replay {
    struct model *model;
    struct attribution *attribution;
    struct family *families[FAMILIES_MAX];
    struct ggml_graph *graphs;
    uint64_t versions;
    LIST_OF(struct waiting_file) files;
    size_t contents_bytes;
};

/* Takes a record of a definition, a buffer or shapes. */
void family_take(struct ggml_replay *replay, struct family *family, const struct record *record);
void family_free(struct family *family);
void family_add_unseen_copies(const struct model *model, struct family *family);

/* Gives each tensor its operand: they are numbered as the nodes meet them. */
void graph_number_operands(struct family *family);
/* NULL if the model has no room for it. */
struct ggml_graph *graph_for(struct ggml_replay *replay, struct family *family, enum batch batch);
/* Notes the run's shapes, and shows them if it is the graph's largest. */
void graph_note_shapes(struct ggml_graph *entry, const struct family *family);

/* Takes a run's records, and counts the run once it is whole. */
void run_take(struct ggml_replay *replay, struct family *family, const struct record *record);

void watch_run(struct watcher *watcher, struct family *family, const struct graph *graph);

void values_take(struct model *model, const struct family *family,
                 struct record_ggml_values record);

void contents_take(struct ggml_replay *replay, const struct record_ggml_contents *record);
void contents_give(struct ggml_replay *replay, uint64_t run_start_ns, struct graph *graph);

void graph_take_id(struct ggml_replay *replay, const struct record_graph_id *record);
