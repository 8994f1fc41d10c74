/* One copy of ggml in the process: its functions, and where its structs keep things.
 *
 * ggml has no stable ABI and its version cannot be trusted, so this driver includes none of its
 * headers. Every offset here was found by building objects with the host's own ggml (probe.c). */
#pragma once

#include "drivers/ggml/features.h"
#include "lib/symbols.h"

#include <string.h>

/* ggml's objects, never looked into except through the functions below. */
struct tensor;
struct cgraph;
struct context;
struct backend;
struct buffer;

struct init_params {
    size_t mem_size;
    void *mem_buffer;
    bool no_alloc;
};

/* The start of ggml_cplan. The first three members have never moved; the probe checks the rest. */
struct cplan {
    size_t work_size;
    void *work_data;
    int n_threads;
    void *threadpool;
    bool (*abort_callback)(void *data);
    void *abort_callback_data;
};

/* ggml returns its plan by value, and it grows from release to release. */
struct cplan_with_room {
    struct cplan plan;
    uint64_t room[26];
};

/* Room for a graph without its arrays. */
struct cgraph_with_room {
    uint64_t room[32];
};

/* Tells run_begin() how deep in the stack a hook is. */
#define FRAME ((uintptr_t)__builtin_frame_address(0))

/* Forks of ggml add arguments, so calls are forwarded with every argument register. */
#define SPARE_PARAMETERS uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f
#define SPARE_ARGUMENTS c, d, e, f
typedef uintptr_t (*forwarded)(void *a, void *b, SPARE_PARAMETERS);

/* Each member is the function "ggml_" + its name. Those under OPTIONAL may be NULL. */
#define REQUIRED_FUNCTIONS(X)                                                                      \
    X(struct context *, init, (struct init_params))                                                \
    X(void, free, (struct context *))                                                              \
    X(void, set_no_alloc, (struct context *, bool))                                                \
    X(struct tensor *, new_tensor_4d, (struct context *, int, int64_t, int64_t, int64_t, int64_t)) \
    X(struct tensor *, add, (struct context *, struct tensor *, struct tensor *))                  \
    X(struct tensor *, mul, (struct context *, struct tensor *, struct tensor *))                  \
    X(struct tensor *, view_1d, (struct context *, struct tensor *, int64_t, size_t))              \
    X(struct cgraph *, new_graph_custom, (struct context *, size_t, bool))                         \
    X(void, build_forward_expand, (struct cgraph *, struct tensor *))                              \
    X(void *, get_data, (const struct tensor *))                                                   \
    X(const char *, get_name, (const struct tensor *))                                             \
    X(size_t, nbytes, (const struct tensor *))                                                     \
    X(const char *, op_desc, (const struct tensor *))                                              \
    X(const char *, op_name, (int))                                                                \
    X(const char *, type_name, (int))                                                              \
    X(const char *, backend_name, (struct backend *))                                              \
    X(struct buffer *, backend_cpu_buffer_from_ptr, (void *, size_t))                              \
    X(void, backend_tensor_alloc, (struct buffer *, struct tensor *, void *))                      \
    X(void, backend_buffer_free, (struct buffer *))                                                \
    X(void *, backend_buffer_get_base, (struct buffer *))                                          \
    X(size_t, backend_buffer_get_size, (struct buffer *))

#define OPTIONAL_FUNCTIONS(X)                                                                  \
    X(const char *, version, (void))                                                           \
    X(const char *, commit, (void))                                                            \
    X(void, graph_export, (void))                                                              \
    X(void, im2col_back, (void))                                                               \
    X(void, cl_mul_mat, (void))                                                                \
    X(void, set_input, (struct tensor *))                                                      \
    X(void, set_output, (struct tensor *))                                                     \
    X(struct cplan_with_room, graph_plan, (const struct cgraph *, int, void *))                \
    X(int, graph_compute, (struct cgraph *, struct cplan *))                                   \
    X(bool, cpu_extra_compute_forward, (const void *, const struct tensor *))                  \
    X(uintptr_t, backend_graph_compute, (void *, void *, SPARE_PARAMETERS))                    \
    X(uintptr_t, backend_graph_compute_async, (void *, void *, SPARE_PARAMETERS))              \
    X(void, backend_synchronize, (void *))                                                     \
    X(void, backend_tensor_copy_async, (void *, void *, struct tensor *, struct tensor *))     \
    X(void, backend_tensor_get, (const struct tensor *, void *, size_t, size_t))               \
    X(size_t, type_size, (int))                                                                \
    X(int, blck_size, (int))                                                                   \
    X(const char *, backend_buffer_name, (struct buffer *))                                    \
    X(int, backend_buffer_get_usage, (struct buffer *))                                        \
    X(void *, backend_get_device, (struct backend *))                                          \
    X(const char *, backend_dev_description, (void *))                                         \
    X(void *, backend_get_default_buffer_type, (struct backend *))                             \
    X(bool, backend_buft_is_host, (void *))                                                    \
    X(bool, backend_supports_op, (struct backend *, const struct tensor *))                    \
    X(bool, backend_buffer_is_host, (struct buffer *))                                         \
    X(void *, backend_buffer_get_type, (struct buffer *))                                      \
    X(void *, backend_buft_get_device, (void *))                                               \
    X(const char *, backend_dev_name, (void *))                                                \
    X(void, backend_tensor_set_async, (void *, struct tensor *, const void *, size_t, size_t)) \
    X(void, backend_tensor_get_async, (void *, const struct tensor *, void *, size_t, size_t)) \
    X(void *, backend_event_new, (void *))                                                     \
    X(void, backend_event_free, (void *))                                                      \
    X(void, backend_event_record, (void *, void *))                                            \
    X(void, backend_event_synchronize, (void *))                                               \
    X(void *, backend_dev_init, (void *, const char *))                                        \
    X(size_t, backend_reg_dev_count, (void *))                                                 \
    X(void *, backend_reg_dev_get, (void *, size_t))                                           \
    X(void, mul_mat_set_hint, (void))                                                          \
    X(struct backend *, backend_cpu_init, (void))                                              \
    X(void, backend_cpu_set_n_threads, (struct backend *, int))                                \
    X(void, backend_cpu_set_abort_callback, (struct backend *, bool (*)(void *), void *))      \
    X(struct cplan *, backend_graph_plan_create, (struct backend *, const struct cgraph *))    \
    X(void, backend_graph_plan_free, (struct backend *, struct cplan *))                       \
    X(void, backend_free, (struct backend *))                                                  \
    X(int, backend_sched_get_n_backends, (void *))                                             \
    X(struct backend *, backend_sched_get_backend, (void *, int))

struct functions {
// NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration
#define DECLARE(result, name, parameters) result(*name) parameters;
    REQUIRED_FUNCTIONS(DECLARE)
    OPTIONAL_FUNCTIONS(DECLARE)
#undef DECLARE
};

enum { DIMENSIONS = 4, SOURCES_MAX = 16, OPS_MAX = 256, NO_SLOT = -1, CACHE_LINE_BYTES = 64 };

/* Words into a table of functions, or NO_SLOT. */
struct slots {
    int compute, synchronize, free, copy, upload, download, record_event; /* of a backend */
    int await_event, open;                                                /* of a device */
    int read;                                                             /* of a buffer */
};

/* Byte offsets, unless the name says otherwise. */
struct layout {
    size_t type, buffer, sizes, op, flags, sources, storage, data, name;
    size_t source_count, name_bytes;
    uint32_t input_flag, output_flag, compute_flag; /* 0 where this ggml has none */
    size_t graph_node_count, graph_nodes;
    uint32_t graph_words; /* A bit for each word of a graph that a part of it must keep. */
    struct slots slots;
    bool plan_has_tick;    /* struct cplan holds to its end */
    bool ticks_by_backend; /* its CPU backend bypasses our hook, but takes a callback of ours */
};

/* What the driver must know about an operation. Their numbers shift, so it goes by their names. */
enum op_class {
    OP_UNSEEN,
    OP_PLAIN,
    OP_LEAF,
    OP_VIEW,
    OP_FAMILY,
    OP_RMS_NORM,
    OP_MUL,
    OP_LOOKUP,
    OP_PRODUCT,
    OP_ATTENTION,
    OP_SOFTMAX,
    OP_RECURRENT
};

struct library {
    struct functions call;
    struct layout at;
    bool usable;
    void *handle;
    const char *path;
    struct features features;
    _Atomic uintptr_t is_loaded; /* Once it is not, another library can have its addresses. */
    _Atomic uint8_t op_classes[OPS_MAX];
    struct library *next;
};

/* The library behind a route, probed at first use. NULL if its layout is unknown. */
struct library *library_of(struct route *route);
/* The same for the library that holds a function. This one is slow. */
struct library *library_at(const void *function);

/* True while this thread is probing: the calls that it makes are not the program's. */
extern THREAD_LOCAL bool library_is_probing;
/* Set whenever this thread passes the hook on ggml_graph_compute(). */
extern THREAD_LOCAL bool library_compute_was_hooked;

enum op_class library_classify(struct library *library, const struct tensor *tensor);

/* Fills in `library->at`. Returns NULL, or the name of the part that was not found. */
const char *probe_layout(struct library *library);
/* Finds how the CPU code can be made to tick after each node. `work` has `work_bytes` of room. */
void probe_ticks(struct library *library, struct cgraph *graph, void *work, size_t work_bytes);
/* Finds the slots of a backend's function table, given a graph and two tensors of one shape. */
void probe_backend_slots(struct library *library, struct cgraph *graph, struct tensor *source,
                         struct tensor *target);

static inline uint32_t read_u32(const void *object, size_t offset)
{
    uint32_t value;
    memcpy(&value, (const char *)object + offset, sizeof value);
    return value;
}

static inline void *read_pointer(const void *object, size_t offset)
{
    void *value;
    memcpy(&value, (const char *)object + offset, sizeof value);
    return value;
}

/* The four element counts, followed by the four strides. */
static inline const uint64_t *tensor_sizes(const struct library *library,
                                           const struct tensor *tensor)
{
    return (const void *)((const char *)tensor + library->at.sizes);
}

static inline const struct tensor *const *tensor_sources(const struct library *library,
                                                         const struct tensor *tensor)
{
    return (const void *)((const char *)tensor + library->at.sources);
}

static inline const char *tensor_name(const struct library *library, const struct tensor *tensor)
{
    return (const char *)tensor + library->at.name;
}

/* The weights push the tensors out of every cache during a run, so whoever reads many of them
 * afterwards asks for them ahead. */
static inline void tensor_prefetch(const struct tensor *tensor, size_t bytes)
{
    for (size_t offset = 0; offset < bytes; offset += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)tensor + offset);
    __builtin_prefetch((const char *)tensor + bytes);
}

static inline bool tensor_has_flag(const struct library *library, const struct tensor *tensor,
                                   uint32_t flag)
{
    return flag && read_u32(tensor, library->at.flags) & flag;
}

static inline enum op_class tensor_class(struct library *library, const struct tensor *tensor)
{
    uint32_t op = read_u32(tensor, library->at.op) % OPS_MAX;
    enum op_class known = atomic_load_explicit(&library->op_classes[op], memory_order_relaxed);
    return LIKELY(known != OP_UNSEEN) ? known : library_classify(library, tensor);
}

/* False for views, and for parameters that stand among the nodes. */
static inline bool tensor_computes(struct library *library, const struct tensor *tensor)
{
    enum op_class class = tensor_class(library, tensor);
    return class != OP_VIEW && class != OP_LEAF;
}

/* A node that another was selected over stays in the graph, and is not run. */
static inline bool tensor_is_selected(const struct library *library, const struct tensor *node)
{
    return !library->at.compute_flag || tensor_has_flag(library, node, library->at.compute_flag);
}

static inline bool tensor_runs(struct library *library, const struct tensor *node)
{
    return tensor_computes(library, node) && tensor_is_selected(library, node);
}

static inline uint64_t sizes_checksum(const uint64_t *sizes)
{
    return sizes[0] + (sizes[1] << 20) + (sizes[2] << 36) + (sizes[3] << 52);
}

/* Adds what a node computes, and from what, by words that ggml reads as it runs it. */
static inline uint64_t tensor_checksum(const struct library *library, const struct tensor *node,
                                       uint64_t sum)
{
    const struct tensor *const *sources = tensor_sources(library, node);
    uint64_t kind =
        (uint64_t)read_u32(node, library->at.op) << 32 | read_u32(node, library->at.type);
    return sum * 0x9e3779b97f4a7c15U + 3 * sizes_checksum(tensor_sizes(library, node)) + 5 * kind +
           7 * (uintptr_t)sources[0] + (uintptr_t)sources[1];
}

/* Of its first 32 bytes, which no ggml has fewer of. */
static inline uint64_t tensor_name_checksum(const struct library *library,
                                            const struct tensor *node)
{
    uint64_t words[4];
    memcpy(words, tensor_name(library, node), sizeof words);
    return words[0] + 3 * words[1] + 5 * words[2] + 7 * words[3];
}

/* The one that holds its bytes; NULL if it has none. */
static inline struct buffer *tensor_buffer(const struct library *library,
                                           const struct tensor *tensor)
{
    const struct tensor *storage = read_pointer(tensor, library->at.storage);
    return read_pointer(storage ? storage : tensor, library->at.buffer);
}

struct node_list {
    const struct tensor *const *items;
    size_t count;
};

static inline struct node_list graph_nodes(const struct library *library,
                                           const struct cgraph *graph)
{
    int count = (int)read_u32(graph, library->at.graph_node_count);
    return (struct node_list){read_pointer(graph, library->at.graph_nodes),
                              count > 0 ? (size_t)count : 0};
}
