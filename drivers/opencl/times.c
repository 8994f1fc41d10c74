#include "drivers/opencl/times.h"

#include "lib/notice.h"
#include "lib/rings.h"

enum { OFFSET_LIFE_NS = 100000000, BUNCH = 32 };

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

/* Leaves the stamp as it is if there is none. */
static inline void read_stamp(cl_event event, cl_profiling_info name, cl_ulong *stamp)
{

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

struct stamps {
    cl_ulong queued, submitted, start, end;
};

/* False if the command has not ended. */
static inline bool read_stamps(cl_event event, struct stamps *stamps)
{
    *stamps = (struct stamps){0};
    read_stamp(event, CL_PROFILING_COMMAND_END, &stamps->end);
    if (UNLIKELY(!stamps->end) && !has_ended(event, &stamps->end))
        return false;
    read_stamp(event, CL_PROFILING_COMMAND_START, &stamps->start);
    read_stamp(event, CL_PROFILING_COMMAND_SUBMIT, &stamps->submitted);
    read_stamp(event, CL_PROFILING_COMMAND_QUEUED, &stamps->queued);
    next.clReleaseEvent(event);
    return true;
}

/* The commands are of the record's device and epoch, and it has room for them. */
static __attribute__((noinline)) void add_rows(struct times *times, const struct pending *pending,
                                               const struct stamps *stamps, size_t count)
{
    uint64_t sequence = times->sequence, start_ns = times->start_ns;
    uint8_t *end = times->end;
    for (const struct stamps *last = stamps + count; stamps < last; stamps++, pending++) {
        uint64_t start = stamps->start;
        int64_t step = (int64_t)(pending->sequence - sequence);
        sequence = pending->sequence;
        if (UNLIKELY(start - 1 >= stamps->end)) {
            end = row_opencl_times_commands_put(
                end, &(struct row_opencl_times_commands){step, 0, ABSENT, ABSENT, ABSENT});
            continue;
        }
        struct row_opencl_times_commands row = {step, (int64_t)(start - start_ns),
                                                stamps->end - start, lead_of(stamps->queued, start),
                                                lead_of(stamps->submitted, start)};
        end = row_opencl_times_commands_put(end, &row);
        start_ns = start;
        if (UNLIKELY(pending->called_ns) && row.queued_ns != ABSENT)
            align_clocks(times->device, pending->called_ns, stamps->queued);
    }
    times->sequence = sequence;
    times->start_ns = start_ns;
    times->end = end;
}

/* The calls and the encoding are apart, so that the second has all registers to itself. */
size_t times_collect(struct times *times, const struct pending *pending, size_t count)
{
    size_t done = 0;
    while (done < count) {
        const struct pending *first = pending + done, *at = first;
        const struct pending *limit = first + (count - done < BUNCH ? count - done : BUNCH);
        struct stamps stamps[BUNCH], *read = stamps;
        /* A backlog's commands change queue or epoch seldom, and never back. */
        while (UNLIKELY(limit[-1].queue != first->queue || limit[-1].epoch != first->epoch))
            limit--;
        for (; at < limit && read_stamps(at->event, read); at++)
            read++;
        if (first->device != times->device || first->epoch != times->epoch ||
            times->end + (size_t)BUNCH * ROW_OPENCL_TIMES_COMMANDS_MAX >
                times->rows + sizeof times->rows) {
            times_flush(times);
            times->device = first->device;
            times->epoch = first->epoch;
        }
        add_rows(times, first, stamps, (size_t)(at - first));
        done += (size_t)(at - first);
        if (at < limit)
            break;
    }
    return done;
}
