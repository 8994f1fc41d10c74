#include "drivers/cuda/activities.h"

#include "drivers/cuda/cupti.h"
#include "drivers/cuda/submission.h"
#include "lib/clock.h"

enum { BUFFER_BYTES = 1 << 20, KERNEL_KIND = 10 };

static const struct activity_layout {
    uint32_t kind;
    size_t start, stream, correlation, graph_node, subject;
} layouts[] = {
#define LAYOUT_ROW(name, ...) {__VA_ARGS__},
    TRACE_ACTIVITIES(LAYOUT_ROW)};

enum { LAYOUT_COUNT = sizeof layouts / sizeof *layouts };

/* A flush hands back a buffer for each token, so one is kept. */
static _Atomic(uint8_t *) spare_buffer;

static void on_request(uint8_t **buffer, size_t *bytes, size_t *records_max)
{
    *buffer = atomic_exchange(&spare_buffer, NULL);
    if (!*buffer)
        KEEPING_ERRNO(*buffer = malloc(BUFFER_BYTES));
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *records_max = 0;
}

#define READ_MEMBER(member, record, offset) memcpy(&(member), (record) + (offset), sizeof(member))

static void take_record(const uint8_t *record)
{
    uint32_t kind;
    READ_MEMBER(kind, record, 0);
    const struct activity_layout *at = layouts;
    while (at < layouts + LAYOUT_COUNT && at->kind != kind)
        at++;
    if (at == layouts + LAYOUT_COUNT)
        return;
    struct activity activity = {.is_kernel = kind == KERNEL_KIND};
    READ_MEMBER(activity.start_ns, record, at->start);
    READ_MEMBER(activity.end_ns, record, at->start + sizeof activity.start_ns);
    READ_MEMBER(activity.stream, record, at->stream);
    READ_MEMBER(activity.correlation, record, at->correlation);
    READ_MEMBER(activity.graph_node, record, at->graph_node);
    READ_MEMBER(activity.subject, record, at->subject);
    if (activity.is_kernel)
        activity.subject = launches_kernel_number((const char *)(uintptr_t)activity.subject);
    lock_take(&cuda_lock);
    submissions_take(&activity);
    lock_release(&cuda_lock);
}

static void note_drops(void *context, uint32_t stream)
{
    size_t dropped = 0;
    if (cupti.ActivityGetNumDroppedRecords(context, stream, &dropped) != TRACE_OK || !dropped)
        return;
    lock_take(&cuda_lock);
    submissions_note_drops();
    lock_release(&cuda_lock);
}

static void on_delivery(void *context, uint32_t stream, uint8_t *buffer, size_t bytes,
                        size_t used_bytes)
{
    (void)bytes;
    int kept_errno = errno;
    for (void *record = NULL;
         buffer && cupti.ActivityGetNextRecord(buffer, used_bytes, &record) == TRACE_OK;)
        take_record(record);
    note_drops(context, stream);
    free(atomic_exchange(&spare_buffer, buffer));
    errno = kept_errno;
}

static uint64_t on_timestamp(void)
{
    return clock_now_ns();
}

/* Without the first, the records would be on the wall clock. */
bool activities_register(void)
{
    return cupti.ActivityRegisterTimestampCallback(on_timestamp) == TRACE_OK &&
           cupti.ActivityRegisterCallbacks(on_request, on_delivery) == TRACE_OK;
}

bool activities_enable(bool is_wanted)
{
    bool has_all = true;
    for (size_t i = 0; i < LAYOUT_COUNT; i++)
        has_all &=
            (is_wanted ? cupti.ActivityEnable : cupti.ActivityDisable)(layouts[i].kind) == TRACE_OK;
    return has_all;
}

void activities_flush(bool is_forced)
{
    cupti.ActivityFlushAll(is_forced ? TRACE_FLUSH_FORCED : 0);
    note_drops(NULL, 0);
}
