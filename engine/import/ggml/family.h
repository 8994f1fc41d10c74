/* A family as the host has described it so far, and what the parts of ggml's importer do with one.
 */
#pragma once

#include "engine/import/importer.h"

enum { FAMILIES_MAX = 4096, GGML_RANK = 4 };

struct tensor {
    const char *op, *name, *type;
    bool is_view, is_input, is_output, is_unselected, is_hinted;
    uint64_t storage;
    size_t first_source, source_count; /* These index the family's `sources`. */
    uint64_t operand;                  /* Its index in the family's graphs. */
    uint64_t buffer_slot;
};

struct family_split {
    size_t first, count;
    uint64_t device;
    bool asynchronous;
};

/* The first three are the values of `enum batch`. Captures store keys that are made from these. */
enum run_class { RUN_UNKNOWN, RUN_SINGLE, RUN_BATCH, RUN_BATCHED_DECODE, RUN_CLASS_COUNT };

static inline enum run_class run_class_of(const struct record_ggml_run *record)
{
    return record->batch == BATCH_BATCH && record->sequences != ABSENT &&
                   record->sequences == record->tokens
               ? RUN_BATCHED_DECODE
               : (enum run_class)record->batch;
}

/* The family's graph for one class of run. Operands' roles depend on their buffers, which the host
 * sends only with a recorded run. So skipped runs wait here until the graph can be defined. */
struct family_graph {
    struct graph_entry *entry;
    uint64_t skipped_runs, checked_runs, skipped_at_ns;
};

struct family {
    struct record_ggml_family claimed;
    uint64_t content; /* A hash of the definition. */
    const char *model;
    bool broken, complete;
    LIST_OF(struct tensor) tensors;
    struct numbers sources;
    LIST_OF(struct family_split) splits;
    LIST_OF(struct record_ggml_copy) copies;
    struct arena names;
    size_t operand_count;
    struct shapes *shapes; /* Its list of buffers is indexed by the host's slots. */
    struct family_graph graphs[RUN_CLASS_COUNT];
    uint64_t kv_length, kv_shapes; /* The first is of the shapes with this version. */

    /* The latest run. */
    struct record_ggml_run record;
    uint64_t pieces_missing;
    struct run *run; /* NULL unless it is being put together. */
};

struct waiting_file {
    uint64_t run, claimed_bytes;
    LIST_OF(uint8_t) bytes;
};

struct memory_level {
    uint64_t device, bytes;
};

struct ggml_importer {
    struct import *import;
    struct family *families[FAMILIES_MAX];
    size_t family_items; /* The tensors, sources, splits and copies of all families. */
    LIST_OF(struct waiting_file) files;
    size_t contents_bytes;
    uint64_t last_family;                /* That of the latest run that is whole. */
    LIST_OF(struct memory_level) memory; /* As it was last handed on. */
    uint64_t memory_shapes;              /* The version of the shapes that it was taken from. */
};

/* Takes a record of a definition. */
void family_define(struct ggml_importer *importer, struct family *family,
                   const struct record *record);
void family_free(struct ggml_importer *importer, struct family *family);
void family_add_unseen_copies(const struct model *model, struct family *family);

/* Gives each tensor its operand: they are numbered as the nodes meet them. */
void family_number_operands(struct family *family);
/* Defines the graph if need be, and hands on the skipped runs that waited for it. NULL if there is
 * no room for it. */
struct graph_entry *family_graph(struct ggml_importer *importer, struct family *family,
                                 enum run_class kind);
const char *family_phase(const struct family *family, enum run_class kind);
/* In its present shapes; ABSENT if it has no attention over a cache. */
uint64_t family_kv_length(struct family *family);
/* Counts the family's latest run, which the profile has skipped. */
void family_skip_run(struct ggml_importer *importer, struct family *family);

void family_set_buffer(struct ggml_importer *importer, struct family *family,
                       const struct record_ggml_buffer *record);
void family_set_shapes(struct family *family, struct span rows);
void family_forget_shapes(struct family *family);
/* Hands on how much memory the family's buffers take on each device, if that is news. */
void family_report_memory(struct ggml_importer *importer, const struct family *family);

/* Takes a run's first record or one of its pieces, and adds the run once it is whole. */
void family_take_run(struct ggml_importer *importer, struct family *family,
                     const struct record *record);
void ggml_take_span(struct import *import, const struct record_ggml_span *record);
void ggml_take_late_wait(struct import *import, const struct record_ggml_wait *wait);

void family_take_values(struct ggml_importer *importer, struct family *family,
                        struct record_ggml_values record);

void ggml_take_experts(struct ggml_importer *importer, const struct record_ggml_experts *record);

void contents_take(struct ggml_importer *importer, const struct record_ggml_contents *record);
/* Hands on the ggml file that preceded the family's latest run, if there is one. */
void contents_give(struct ggml_importer *importer, struct family *family);
