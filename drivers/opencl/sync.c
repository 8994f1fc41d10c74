/* Markers, barriers, and the calls that wait. When the program has waited, commands have finished:
 * the cheapest moment to read their times. */
#include "drivers/opencl/command.h"
#include "drivers/opencl/content.h"
#include "lib/clock.h"
#include "lib/notice.h"
#include "lib/pause.h"
#include "lib/session.h"

/* 0 if the wait is not to be recorded. */
static uint64_t begin_wait(enum opencl_call call)
{
    if (!atomic_load_explicit(&rings_epoch, memory_order_relaxed) || !session_wants(RUNTIME_OPENCL))
        return 0;
    uint64_t start_ns = clock_now_ns();
    call_note_waiting(call, start_ns);
    return start_ns;
}

static void end_wait(enum wait_kind kind, uint64_t start_ns, cl_int status)
{
    rings_note_blocked(0);
    if (status != CL_SUCCESS)
        return;
    pause_begin_now(false);
    uint8_t bytes[64];
    struct record_opencl_wait record = {kind, session_thread(), command_last - 1, start_ns,
                                        clock_now_ns() - start_ns};
    uint32_t epoch = atomic_load(&rings_epoch);
    if (!rings_publish(epoch, span_between(bytes, record_opencl_wait_put(bytes, &record))) && epoch)
        KEEPING_ERRNO(
            notice_add(NOTICE_PROBLEM, "the daemon fell behind, and some waits were dropped"));
}

static cl_int on_finish(cl_command_queue handle)
{
    uint64_t start_ns = begin_wait(CALL_clFinish);
    cl_int status = FORWARD(clFinish, handle);
    if (start_ns)
        end_wait(WAIT_KIND_FINISH, start_ns, status);
    struct queue *queue = queue_find(handle);
    if (queue)
        queue_note_wait(queue, true);
    if (status == CL_SUCCESS && queue && queue_is_only_one())
        content_note_pending_read(false);
    return status;
}

static cl_int on_wait_for_events(cl_uint count, const cl_event *events)
{
    uint64_t start_ns = begin_wait(CALL_clWaitForEvents);
    cl_int status = FORWARD(clWaitForEvents, count, events);
    if (start_ns)
        end_wait(WAIT_KIND_WAIT_FOR_EVENTS, start_ns, status);
    queue_note_wait(NULL, false);
    return status;
}

static cl_int on_flush(cl_command_queue handle)
{
    cl_int status = FORWARD(clFlush, handle);
    struct queue *queue = queue_find(handle);
    if (queue && status == CL_SUCCESS)
        queue_note_flush(queue);
    return status;
}

static cl_int finish_plain(struct command *command, cl_int status)
{
    if (command_accepted(command, status))
        command_publish(command);
    return status;
}

static cl_int on_marker_with(cl_command_queue queue, WAIT_PARAMETERS)
{
    struct command command;
    BEGIN(clEnqueueMarkerWithWaitList, COMMAND_KIND_MARKER, false, queue);
    return finish_plain(&command, FORWARD(clEnqueueMarkerWithWaitList, queue, WAIT_ARGUMENTS));
}

static cl_int on_barrier_with(cl_command_queue queue, WAIT_PARAMETERS)
{
    struct command command;
    BEGIN(clEnqueueBarrierWithWaitList, COMMAND_KIND_BARRIER, false, queue);
    return finish_plain(&command, FORWARD(clEnqueueBarrierWithWaitList, queue, WAIT_ARGUMENTS));
}

/* The calls of OpenCL 1.1. A marker without an event is an error, and must stay one. */
static cl_int on_marker(cl_command_queue queue, cl_event *event)
{
    struct command command;
    if (!event)
        return FORWARD(clEnqueueMarker, queue, event);
    command_begin(&command, CALL_clEnqueueMarker, COMMAND_KIND_MARKER, false, queue,
                  (struct waits){0, NULL, event});
    return finish_plain(&command, FORWARD(clEnqueueMarker, queue, event));
}

static cl_int on_barrier(cl_command_queue queue)
{
    struct command command;
    command_begin_untimed(&command, COMMAND_KIND_BARRIER, queue, (struct waits){0});
    return finish_plain(&command, FORWARD(clEnqueueBarrier, queue));
}

static cl_int on_enqueue_wait(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    struct command command;
    command_begin_untimed(&command, COMMAND_KIND_BARRIER, queue, (struct waits){count, events});
    return finish_plain(&command, FORWARD(clEnqueueWaitForEvents, queue, count, events));
}

void sync_install(cl_icd_dispatch *table)
{
    table->clFinish = on_finish;
    table->clFlush = on_flush;
    table->clWaitForEvents = on_wait_for_events;
    table->clEnqueueMarkerWithWaitList = on_marker_with;
    table->clEnqueueBarrierWithWaitList = on_barrier_with;
    table->clEnqueueMarker = on_marker;
    table->clEnqueueBarrier = on_barrier;
    table->clEnqueueWaitForEvents = on_enqueue_wait;
}
