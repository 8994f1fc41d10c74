#include "drivers/opencl/times.h"

#include "lib/notice.h"
#include "lib/rings.h"

enum { OFFSET_LIFE_NS = 100000000 };

/* The rows are left unset: this runs at every clFinish. */
void times_init(struct times *times)
{
    times->device = NULL;
    times->sequence = times->start_ns = times->epoch = 0;
    times->end = times->rows;
}

void times_flush(struct times *times)
{
    if (times->end > times->rows) {
        uint8_t bytes[sizeof times->rows + 64];
        struct record_opencl_times record = {atomic_load(&times->device->to_host_ns),
                                             atomic_load(&times->device->to_host_taken_ns) != 0,
                                             span_between(times->rows, times->end)};
        if (!rings_publish(times->epoch,
                           span_between(bytes, record_opencl_times_put(bytes, &record))) &&
            times->epoch == atomic_load(&rings_epoch))
            notice_add(NOTICE_PROBLEM,
                       "the daemon fell behind, and some commands' times were dropped");
    }
    times_init(times);
}

/* A command is queued no earlier than it is called, so each sample bounds the clocks' difference
 * from below, and the greatest is the best. The clocks drift, so old samples give way. */
static __attribute__((cold)) void align_clocks(struct label *device, uint64_t called_ns,
                                               uint64_t queued_ns)
{
    int64_t bound = (int64_t)(called_ns - queued_ns);
    uint64_t taken_ns = atomic_load(&device->to_host_taken_ns);
    if (!taken_ns || called_ns > taken_ns + OFFSET_LIFE_NS ||
        bound > atomic_load(&device->to_host_ns)) {
        atomic_store(&device->to_host_ns, bound);
        atomic_store(&device->to_host_taken_ns, called_ns);
    }
}

/* Leaves the stamp at 0 if there is none. */
static inline void read_stamp(cl_event event, cl_profiling_info name, cl_ulong *stamp)
{
    *stamp = 0;
    next.clGetEventProfilingInfo(event, name, sizeof *stamp, stamp, NULL);
}

/* For an event that gave no end: it failed, or has only just ended. */
static __attribute__((cold)) bool has_ended(cl_event event, cl_ulong *end)
{
    cl_int state = CL_COMPLETE;
    next.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (state == CL_COMPLETE)
        read_stamp(event, CL_PROFILING_COMMAND_END, end);
    return state <= CL_COMPLETE;
}

/* How long before the start; ABSENT for a stamp that is missing or later. */
static inline uint64_t lead_of(uint64_t stamp, uint64_t start)
{
    return stamp - 1 < start ? start - stamp : ABSENT;
}

size_t times_collect(struct times *times, const struct pending *pending, size_t count)
{
    const struct pending *const first = pending, *const last = pending + count;
    for (; pending < last; pending++) {
        cl_event event = pending->event;
        cl_ulong queued, submitted, start, end;
        read_stamp(event, CL_PROFILING_COMMAND_END, &end);
        if (UNLIKELY(!end) && !has_ended(event, &end))
            break;
        read_stamp(event, CL_PROFILING_COMMAND_START, &start);
        read_stamp(event, CL_PROFILING_COMMAND_SUBMIT, &submitted);
        read_stamp(event, CL_PROFILING_COMMAND_QUEUED, &queued);
        next.clReleaseEvent(event);

        if (UNLIKELY(pending->device != times->device || pending->epoch != times->epoch ||
                     times->end + ROW_OPENCL_TIMES_COMMANDS_MAX >
                         times->rows + sizeof times->rows)) {
            times_flush(times);
            times->device = pending->device;
            times->epoch = pending->epoch;
        }
        struct row_opencl_times_commands row = {(int64_t)(pending->sequence - times->sequence), 0,
                                                ABSENT, ABSENT, ABSENT};
        times->sequence = pending->sequence;
        if (LIKELY(start - 1 < end)) {
            row = (struct row_opencl_times_commands){
                row.sequence, (int64_t)(start - times->start_ns), end - start,
                lead_of(queued, start), lead_of(submitted, start)};
            times->start_ns = start;
            if (UNLIKELY(pending->called_ns) && row.queued_ns != ABSENT)
                align_clocks(pending->device, pending->called_ns, queued);
        }
        times->end = row_opencl_times_commands_put(times->end, &row);
    }
    return (size_t)(pending - first);
}
