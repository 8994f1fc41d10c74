/* When the program has waited, commands have finished: the cheapest moment to read their times. */
#include "drivers/opencl/queue.h"
#include "lib/host.h"

static cl_int on_finish(cl_command_queue handle)
{
    cl_int status = next.clFinish(handle);
    struct queue *queue = queue_find(handle);
    if (queue)
        KEEPING_ERRNO(backlog_harvest(&queue->backlog, true));
    return status;
}

static cl_int on_wait_for_events(cl_uint count, const cl_event *events)
{
    cl_int status = next.clWaitForEvents(count, events);
    KEEPING_ERRNO(queue_harvest_all(false));
    return status;
}

void wait_install(cl_icd_dispatch *table)
{
    table->clFinish = on_finish;
    table->clWaitForEvents = on_wait_for_events;
}
