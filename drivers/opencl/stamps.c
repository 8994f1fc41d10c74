#include "drivers/opencl/stamps.h"

#include "drivers/opencl/layer.h"
#include "drivers/opencl/queue.h"

#include <string.h>

/* docs/opencl.md repeats these. */
enum { WHOLLY_STAMPED = 4096, SHORT_GAP_NS = 10000 };

/* Leaves the stamp as it is if there is none. */
static inline void read_stamp(cl_event event, cl_profiling_info name, uint64_t *stamp)
{
    next.clGetEventProfilingInfo(event, name, sizeof *stamp, stamp, NULL);
}

/* For an event that gave no end: it failed, or has only just ended. */
static __attribute__((cold)) bool has_ended(cl_event event, uint64_t *end)
{
    cl_int state = CL_COMPLETE;
    next.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (state == CL_COMPLETE)
        read_stamp(event, CL_PROFILING_COMMAND_END, end);
    return state <= CL_COMPLETE;
}

/* When a command was queued tells why its device was idle before it, and how queues overtook each
 * other. Behind another command of the only queue, a sample is enough. */
static size_t read_stamps(const struct pending *pending, size_t count, struct stamps *stamps)
{
    const struct pending *at = pending, *end = pending + count;
    uint64_t short_gap_ns =
                 pending->sequence >= WHOLLY_STAMPED && queue_is_only_order() ? SHORT_GAP_NS : 0,
             last_end = 0;
    memset(stamps, 0, count * sizeof *stamps);
    for (; at < end; at++, stamps++) {
        cl_event event = at->event;
        read_stamp(event, CL_PROFILING_COMMAND_END, &stamps->end);
        if (UNLIKELY(!stamps->end) && !has_ended(event, &stamps->end))
            break;
        read_stamp(event, CL_PROFILING_COMMAND_START, &stamps->start);
        if (UNLIKELY(stamps->start - last_end >= short_gap_ns || at->called_ns)) {
            read_stamp(event, CL_PROFILING_COMMAND_SUBMIT, &stamps->submitted);
            read_stamp(event, CL_PROFILING_COMMAND_QUEUED, &stamps->queued);
        }
        last_end = stamps->end;
        next.clReleaseEvent(event);
    }
    return (size_t)(at - pending);
}

static void retain(void *event)
{
    next.clRetainEvent(event);
}

static void on_ended(cl_event event, cl_int state, void *backlog)
{
    (void)event, (void)state;
    backlog_on_ended(backlog);
}

static bool call_back(void *event, struct backlog *backlog)
{
    const struct queue *queue = (void *)((char *)backlog - offsetof(struct queue, backlog));
    return queue->has_callbacks &&
           next.clSetEventCallback(event, CL_COMPLETE, on_ended, backlog) == CL_SUCCESS;
}

static void release(void *event)
{
    next.clReleaseEvent(event);
}

static void on_first_ended(cl_event event, cl_int state, void *backlog)
{
    (void)event, (void)state;
    backlog_harvest_in_callback(backlog);
}

void stamps_harvest_after(void *event, struct backlog *backlog)
{
    next.clSetEventCallback(event, CL_COMPLETE, on_first_ended, backlog);
    release(event);
}

const struct device_api opencl_api = {
    .read_stamps = read_stamps, .retain = retain, .release = release, .call_back = call_back};
