/* Finds what the C API does not tell in ONNX Runtime's own objects. Each place is searched for
 * once, and is believed only if what lies there agrees with the API or with the kernel at hand. */
#pragma once

#include "drivers/onnxruntime/library.h"
#include "lib/cxx/probe.h"

/* A kernel's second word is the C API's OrtKernelInfo, whose second is its node. */
static inline const void *layout_info_of(const void *kernel)
{
    return object_word(kernel, 1);
}

static inline const void *layout_node_of(const void *kernel)
{
    return object_word(layout_info_of(kernel), 1);
}

/* A node begins with its index among its session's kernels. */
static inline size_t layout_index_of(const void *kernel)
{
    return (size_t)object_word(layout_node_of(kernel), 0);
}

static inline const char *layout_name_of(const void *kernel)
{
    return object_word(layout_node_of(kernel), 1);
}

/* Where a context's values begin among those of the run. */
struct value_indexes {
    int inputs, implicit_inputs, outputs;
};

static inline struct value_indexes *layout_indexes_in(const struct library *library, void *context)
{
    return (struct value_indexes *)((void **)context +
                                    atomic_load_explicit(&library->indexes_in_context,
                                                         memory_order_relaxed));
}

/* False for a context that is no session's, as when constants are folded; and if the layout is
 * unknown. */
bool layout_knows_context(struct library *library, const void *kernel, const void *context);

/* The rest needs a context that is known. The kernels are by their nodes' indexes, and some are
 * NULL. */
const void *layout_session_in(const struct library *library, const void *context);
void *const *layout_kernels_in(const struct library *library, const void *session, size_t *count);
const char *layout_op_of(const struct library *library, const void *kernel);
/* NULL if none is found. */
const char *layout_provider_of(struct library *library, const void *kernel);

/* The path that the model was loaded from; NULL if none is found. */
const char *layout_find_model_path(const void *kernel);

/* Looks for the dimensions within a tensor. There must be at least one. */
void layout_find_dimensions(struct library *library, const void *tensor, const int64_t *dimensions,
                            size_t rank);
