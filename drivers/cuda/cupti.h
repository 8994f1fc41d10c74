/* The part of NVIDIA's CUPTI 12 and 13 that the driver uses. The build needs none of NVIDIA's
 * headers; the tests' stand-in checks each number and offset here against them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TRACE_OK = 0,
    TRACE_HAS_SUBSCRIBER = 39,
    TRACE_DOMAIN_DRIVER = 1,
    TRACE_DOMAIN_RESOURCE = 3,
    TRACE_SITE_ENTER = 0,
    TRACE_NODE_CREATED = 13,
    TRACE_NODE_CLONED = 20,
    TRACE_FLUSH_FORCED = 1,
};

enum trace_call_kind { TRACE_CALL_KERNEL, TRACE_CALL_COPY, TRACE_CALL_FILL, TRACE_CALL_GRAPH };

/* The driver's functions that give a device work: their names, kinds and callback ids. Each has a
 * twin with the suffix _ptsz, for a thread's own default stream. */
#define TRACE_CALLS(X)                             \
    X(cuLaunchKernel, KERNEL, 307, 442)            \
    X(cuLaunchKernelEx, KERNEL, 652, 653)          \
    X(cuLaunchCooperativeKernel, KERNEL, 477, 478) \
    X(cuGraphLaunch, GRAPH, 514, 515)              \
    X(cuMemcpyAsync, COPY, 306, 418)               \
    X(cuMemcpyHtoDAsync_v2, COPY, 277, 421)        \
    X(cuMemcpyDtoHAsync_v2, COPY, 279, 422)        \
    X(cuMemcpyDtoDAsync_v2, COPY, 281, 423)        \
    X(cuMemcpy2DAsync_v2, COPY, 289, 424)          \
    X(cuMemcpy3DAsync_v2, COPY, 291, 425)          \
    X(cuMemcpyPeerAsync, COPY, 319, 426)           \
    X(cuMemcpy3DPeerAsync, COPY, 321, 427)         \
    X(cuMemsetD8Async, FILL, 216, 428)             \
    X(cuMemsetD32Async, FILL, 220, 430)            \
    X(cuMemsetD2D8Async, FILL, 222, 431)

/* The activity records: their kinds, and the offsets of their start (which the end follows),
 * stream, correlation id and graph node id, and of a kernel's name or a transfer's size. */
#define TRACE_ACTIVITIES(X)                        \
    X(CONCURRENT_KERNEL, 10, 16, 48, 92, 144, 104) \
    X(MEMCPY, 1, 16, 40, 44, 64, 8)                \
    X(MEMCPY2, 22, 16, 40, 60, 72, 8)              \
    X(MEMSET, 2, 16, 40, 44, 64, 8)

struct trace_call {
    uint32_t site;
    const char *function;
    const void *parameters; /* Those of cuGraphLaunch start with the executable graph. */
    const int *result;
    const char *kernel;
    void *context;
    uint32_t context_id;
    uint64_t *scratch;
    uint32_t correlation;
};

struct trace_graph_node {
    void *graph, *original_graph, *node, *original_node;
};

struct trace_resource {
    void *context, *stream;
    const struct trace_graph_node *graph_node;
};

typedef void (*trace_callback)(void *data, uint32_t domain, uint32_t id, const void *facts);
typedef void (*trace_request)(uint8_t **buffer, size_t *bytes, size_t *records_max);
typedef void (*trace_delivery)(void *context, uint32_t stream, uint8_t *buffer, size_t bytes,
                               size_t used_bytes);

/* Each member is the function "cupti" + its name, and returns TRACE_OK or an error. */
#define TRACE_FUNCTIONS(X)                                        \
    X(Subscribe, (void **, trace_callback, void *))               \
    X(Unsubscribe, (void *))                                      \
    X(EnableCallback, (uint32_t, void *, uint32_t, uint32_t))     \
    X(GetGraphNodeId, (void *, uint64_t *))                       \
    X(ActivityRegisterTimestampCallback, (uint64_t(*)(void)))     \
    X(ActivityRegisterCallbacks, (trace_request, trace_delivery)) \
    X(ActivityEnable, (uint32_t))                                 \
    X(ActivityDisable, (uint32_t))                                \
    X(ActivityFlushAll, (uint32_t))                               \
    X(ActivityGetNextRecord, (uint8_t *, size_t, void **))        \
    X(ActivityGetNumDroppedRecords, (void *, uint32_t, size_t *))

struct cupti_functions {
// NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration
#define DECLARE_TRACE_FUNCTION(name, parameters) int(*name) parameters;
    TRACE_FUNCTIONS(DECLARE_TRACE_FUNCTION)
};

extern struct cupti_functions cupti;

/* Opens the library that goes with the CUDA code at that address. False if there is none. */
bool cupti_open(const void *code);
