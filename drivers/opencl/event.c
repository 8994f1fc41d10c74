#include "drivers/opencl/event.h"

#include "drivers/opencl/call.h"
#include "drivers/opencl/content.h"
#include "drivers/opencl/objects.h"
#include "drivers/opencl/queue.h"
#include "lib/notice.h"
#include "lib/session.h"

enum { EVENTS_MAX = 1 << 18 };

struct event {
    struct handle handle;
    uint64_t sequence;
    bool masked, is_held, is_users;
};

static struct handle_table events;

static void track(cl_event handle, struct event facts)
{
    int kept_errno = errno;
    static atomic_bool told;
    struct event *event = NULL;
    if (LIKELY(objects_alive(OBJECT_KIND_EVENT) < EVENTS_MAX))
        event = object_claim(&events, handle, sizeof *event, OBJECT_KIND_EVENT);
    else if (!atomic_exchange(&told, true))
        notice_add(NOTICE_PROBLEM,
                   "the program holds more than %d events; the rest give no ordering edges, and "
                   "are not counted",
                   EVENTS_MAX);
    if (event) {
        event->sequence = facts.sequence;
        event->masked = facts.masked;
        event->is_held = facts.is_held;
        event->is_users = facts.is_users;
        object_publish(&event->handle, handle, OBJECT_KIND_EVENT);
    }
    errno = kept_errno;
}

void event_created(cl_event handle, uint64_t sequence, bool masked, bool is_held)
{
    track(handle, (struct event){.sequence = sequence, .masked = masked, .is_held = is_held});
}

bool event_is_users(cl_event handle)
{
    const struct event *event = handle_find(&events, handle);
    return event && event->is_users;
}

uint64_t event_sequence(cl_event handle)
{
    const struct event *event = handle_find(&events, handle);
    return event ? event->sequence : ABSENT;
}

static cl_event on_create_user_event(cl_context context, cl_int *status)
{
    cl_event handle = FORWARD_MAKING(clCreateUserEvent, status, context);
    content_note_shared_memory();
    if (handle && layer_is_armed())
        track(handle, (struct event){.sequence = ABSENT, .is_users = true});
    return handle;
}

/* Its entry outlives its queue's; but an event can have none, as one from an extension. */
static bool is_masked(cl_event handle)
{
    const struct event *event = handle_find(&events, handle);
    if (event)
        return event->masked;
    cl_command_queue queue_handle = NULL;
    next.clGetEventInfo(handle, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue_handle,
                        NULL);
    const struct queue *queue = queue_find(queue_handle);
    return queue && queue->masked;
}

static cl_int on_get_profiling_info(cl_event handle, cl_profiling_info name, size_t room, void *out,
                                    size_t *bytes_out)
{
    if (handle && atomic_load_explicit(&session_was_attached, memory_order_relaxed) &&
        is_masked(handle))
        return call_check("clGetEventProfilingInfo",
                          TIMED(CALL_clGetEventProfilingInfo, CL_PROFILING_INFO_NOT_AVAILABLE));
    return FORWARD(clGetEventProfilingInfo, handle, name, room, out, bytes_out);
}

/* Whether our reference is left after we have given up those to finished commands. */
static bool is_still_held(cl_event handle)
{
    const struct event *event = handle_find(&events, handle);
    cl_int state = CL_COMPLETE;
    if (!event || !event->is_held)
        return false;
    next.clGetEventInfo(handle, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (state <= CL_COMPLETE)
        queue_release_finished();
    return state > CL_COMPLETE;
}

/* Some programs wait by asking. */
static cl_int on_get_info(cl_event handle, cl_event_info name, size_t room, void *out,
                          size_t *bytes_out)
{
    bool has_our_reference = name == CL_EVENT_REFERENCE_COUNT && out && is_still_held(handle);
    cl_int status = FORWARD(clGetEventInfo, handle, name, room, out, bytes_out), answer;
    if (status != CL_SUCCESS || !out ||
        (name != CL_EVENT_COMMAND_EXECUTION_STATUS && !has_our_reference))
        return status;
    memcpy(&answer, out, sizeof answer);
    if (has_our_reference && --answer)
        memcpy(out, &answer, sizeof answer);
    else if (!has_our_reference && answer <= CL_COMPLETE)
        queue_note_wait(NULL, false);
    return status;
}

static cl_int on_retain(cl_event handle)
{
    return object_retained(&events, handle, FORWARD(clRetainEvent, handle));
}

static cl_int on_release(cl_event handle)
{
    object_release(&events, handle, OBJECT_KIND_EVENT);
    return FORWARD_RELEASE(clReleaseEvent, handle);
}

void event_install(cl_icd_dispatch *table)
{
    table->clCreateUserEvent = on_create_user_event;
    table->clGetEventProfilingInfo = on_get_profiling_info;
    table->clGetEventInfo = on_get_info;
    table->clRetainEvent = on_retain;
    table->clReleaseEvent = on_release;
}
