/* Stands in for libcupti.so.13, and is compiled with NVIDIA's own headers. It hands over its
 * records out of order, and the last of each flush only at the next. So it tests graphtap's
 * bookkeeping and its declarations, and says nothing of how NVIDIA's library behaves.
 *
 *   CUPTI_FAULT=taken    another profiler has subscribed
 *               silent   no callback is ever made
 *               drops    every 50th record is dropped, and counted
 *               missing  the same, but not counted
 *               names    replayed kernels have other names
 *               clock    times are an hour late
 */
#include "tests/support/devices/cupti_stand_in.h"

#include "drivers/cuda/cupti.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #theirs)
#define SAME_MEMBER(ours, member, theirs, their_member) \
    SAME(offsetof(struct ours, member), offsetof(theirs, their_member))

SAME(TRACE_OK, CUPTI_SUCCESS);
SAME(TRACE_HAS_SUBSCRIBER, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
SAME(TRACE_DOMAIN_DRIVER, CUPTI_CB_DOMAIN_DRIVER_API);
SAME(TRACE_DOMAIN_RESOURCE, CUPTI_CB_DOMAIN_RESOURCE);
SAME(TRACE_SITE_ENTER, CUPTI_API_ENTER);
SAME(TRACE_NODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED);
SAME(TRACE_NODE_CLONED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
SAME(TRACE_FLUSH_FORCED, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
SAME_MEMBER(trace_call, parameters, CUpti_CallbackData, functionParams);
SAME_MEMBER(trace_call, result, CUpti_CallbackData, functionReturnValue);
SAME_MEMBER(trace_call, kernel, CUpti_CallbackData, symbolName);
SAME_MEMBER(trace_call, correlation, CUpti_CallbackData, correlationId);
SAME_MEMBER(trace_graph_node, node, CUpti_GraphData, node);
SAME_MEMBER(trace_graph_node, original_node, CUpti_GraphData, originalNode);
SAME_MEMBER(trace_resource, graph_node, CUpti_ResourceData, resourceDescriptor);
SAME(0, offsetof(cuGraphLaunch_params, hGraph));

#define SAME_CALL(name, kind, id, twin_id)    \
    SAME(id, CUPTI_DRIVER_TRACE_CBID_##name); \
    SAME(twin_id, CUPTI_DRIVER_TRACE_CBID_##name##_ptsz);
TRACE_CALLS(SAME_CALL)

typedef CUpti_ActivityKernel10 record_CONCURRENT_KERNEL;
typedef CUpti_ActivityMemcpy6 record_MEMCPY;
typedef CUpti_ActivityMemcpyPtoP4 record_MEMCPY2;
typedef CUpti_ActivityMemset4 record_MEMSET;
#define SUBJECT_CONCURRENT_KERNEL name
#define SUBJECT_MEMCPY bytes
#define SUBJECT_MEMCPY2 bytes
#define SUBJECT_MEMSET bytes
#define SAME_RECORD(kind, number, at_start, at_stream, at_correlation, at_node, at_subject) \
    SAME(number, CUPTI_ACTIVITY_KIND_##kind);                                               \
    SAME(at_start, offsetof(record_##kind, start));                                         \
    SAME((at_start) + 8, offsetof(record_##kind, end));                                     \
    SAME(at_stream, offsetof(record_##kind, streamId));                                     \
    SAME(at_correlation, offsetof(record_##kind, correlationId));                           \
    SAME(at_node, offsetof(record_##kind, graphNodeId));                                    \
    SAME(at_subject, offsetof(record_##kind, SUBJECT_##kind));
TRACE_ACTIVITIES(SAME_RECORD)

enum { CALLBACK_IDS = 1024, HELD_MAX = 1 << 16, LOSS_EVERY = 50, STREAM = 7 };
#define HOUR_NS 3600000000000ULL

union record {
    record_CONCURRENT_KERNEL kernel;
    record_MEMCPY copy;
};

static CUpti_CallbackFunc subscriber;
static bool is_called[CUPTI_CB_DOMAIN_SIZE][CALLBACK_IDS], is_traced[CUPTI_ACTIVITY_KIND_COUNT];
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static CUpti_TimestampCallbackFunc timestamp;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static union record held[HELD_MAX];
static size_t held_count, records, dropped;

static bool has_fault(const char *name)
{
    const char *fault = getenv("CUPTI_FAULT");
    return fault && strcmp(fault, name) == 0;
}

static void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *facts)
{
    if (subscriber && is_called[domain][id] && !has_fault("silent"))
        subscriber(NULL, domain, id, facts);
}

/* Without the client's own clock, real records are on the wall clock. */
static union record record_of(const struct stand_in_work *work)
{
    uint64_t offset_ns = timestamp && !has_fault("clock") ? 0 : HOUR_NS;
    if (work->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        return (union record){.copy = {.kind = work->kind,
                                       .bytes = work->bytes,
                                       .start = work->start_ns + offset_ns,
                                       .end = work->end_ns + offset_ns,
                                       .streamId = STREAM,
                                       .correlationId = work->correlation}};
    return (union record){
        .kernel = {.kind = work->kind,
                   .start = work->start_ns + offset_ns,
                   .end = work->end_ns + offset_ns,
                   .streamId = STREAM,
                   .correlationId = work->correlation,
                   .name = work->graph_node && has_fault("names") ? "another" : work->name,
                   .graphNodeId = work->graph_node}};
}

static void record(const struct stand_in_work *work)
{
    pthread_mutex_lock(&lock);
    bool is_lost = ++records % LOSS_EVERY == 0 && (has_fault("drops") || has_fault("missing"));
    if (is_traced[work->kind] && (is_lost || held_count == HELD_MAX))
        dropped += !has_fault("missing");
    else if (is_traced[work->kind])
        held[held_count++] = record_of(work);
    pthread_mutex_unlock(&lock);
}

const struct cupti_stand_in cupti_stand_in = {.call_back = call_back, .record = record};

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data)
{
    if (subscriber || has_fault("taken"))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscriber = callback;
    *handle = (CUpti_SubscriberHandle)&subscriber;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle)
{
    subscriber = NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    is_called[domain][id] = enable;
    return CUPTI_SUCCESS;
}

/* The mock's graph nodes are their own ids. */
CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *id)
{
    *id = (uintptr_t)node;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc callback)
{
    timestamp = callback;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc on_request,
                                           CUpti_BuffersCallbackCompleteFunc on_complete)
{
    request = on_request;
    complete = on_complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    is_traced[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    is_traced[kind] = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    size_t kept = flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED ? 0 : 1;
    for (bool has_more = true; has_more;) {
        uint8_t *buffer;
        size_t bytes, records_max, count = 0;
        request(&buffer, &bytes, &records_max);
        pthread_mutex_lock(&lock);
        for (; held_count - count > kept && (count + 1) * sizeof *held <= bytes; count++)
            continue;
        for (size_t i = 0; i < count; i++)
            memcpy(buffer + i * sizeof *held, &held[count - 1 - i], sizeof *held);
        memmove(held, held + count, (held_count -= count) * sizeof *held);
        has_more = count && held_count > kept;
        pthread_mutex_unlock(&lock);
        complete(NULL, 0, buffer, bytes, count * sizeof *held);
    }
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used_bytes, CUpti_Activity **next)
{
    uint8_t *at = *next ? (uint8_t *)*next + sizeof(union record) : buffer;
    *next = (CUpti_Activity *)at;
    return at < buffer + used_bytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count)
{
    pthread_mutex_lock(&lock);
    *count = dropped;
    dropped = 0;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}
