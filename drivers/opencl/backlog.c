#include "drivers/opencl/backlog.h"

#include "lib/host.h"
#include "lib/notice.h"
#include "lib/rings.h"

enum { SWEEP_MIN = 256, OFFSET_LIFE_NS = 100000000 };

/* One opencl_times record in the making. */
struct times {
    struct device *device;
    uint32_t epoch;
    uint64_t sequence, start_ns; /* of the last row */
    uint8_t *end;
    uint8_t rows[WIRE_RECORD_MAX / 2];
};

static void flush(struct times *times)
{
    if (times->end > times->rows) {
        uint8_t bytes[sizeof times->rows + 64];
        struct record_opencl_times record = {times->device->label.number,
                                             atomic_load(&times->device->to_host_ns),
                                             span_between(times->rows, times->end)};
        if (!rings_publish(times->epoch,
                           span_between(bytes, record_opencl_times_put(bytes, &record))) &&
            times->epoch == atomic_load(&rings_epoch))
            notice_add(NOTICE_PROBLEM,
                       "the daemon fell behind, and some commands' times were dropped");
    }
    times->end = times->rows;
    times->sequence = times->start_ns = 0;
}

/* A command is queued no earlier than it is called, so each sample bounds the clocks' difference
 * from below, and the greatest is the best. The clocks drift, so old samples give way. */
static void align_clocks(struct device *device, uint64_t called_ns, uint64_t queued_ns)
{
    int64_t bound = (int64_t)(called_ns - queued_ns);
    uint64_t taken_ns = atomic_load(&device->to_host_taken_ns);
    if (!taken_ns || called_ns > taken_ns + OFFSET_LIFE_NS ||
        bound > atomic_load(&device->to_host_ns)) {
        atomic_store(&device->to_host_ns, bound);
        atomic_store(&device->to_host_taken_ns, called_ns);
    }
}

static bool read_stamp(cl_event event, cl_profiling_info name, cl_ulong *stamp)
{
    return next.clGetEventProfilingInfo(event, name, sizeof *stamp, stamp, NULL) == CL_SUCCESS;
}

static bool has_ended(cl_event event)
{
    cl_int state = CL_COMPLETE;
    next.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state <= CL_COMPLETE;
}

/* False if the command has not ended yet. */
static bool collect(struct times *times, const struct pending *pending)
{
    cl_ulong queued = 0, start = 0, end = 0;
    bool timed = read_stamp(pending->event, CL_PROFILING_COMMAND_END, &end) && end;
    if (!timed) {
        if (!has_ended(pending->event))
            return false;
        timed = read_stamp(pending->event, CL_PROFILING_COMMAND_END, &end); /* it may just have */
    }
    timed = timed && read_stamp(pending->event, CL_PROFILING_COMMAND_START, &start) && start &&
            start <= end;
    bool has_queued = timed && read_stamp(pending->event, CL_PROFILING_COMMAND_QUEUED, &queued) &&
                      queued && queued <= start;
    next.clReleaseEvent(pending->event);

    if (pending->device != times->device || pending->epoch != times->epoch ||
        times->end + ROW_OPENCL_TIMES_COMMANDS_MAX > times->rows + sizeof times->rows) {
        flush(times);
        times->device = pending->device;
        times->epoch = pending->epoch;
    }
    if (has_queued && pending->called_ns)
        align_clocks(pending->device, pending->called_ns, queued);
    start = timed ? start : times->start_ns;
    struct row_opencl_times_commands row = {
        (int64_t)(pending->sequence - times->sequence), (int64_t)(start - times->start_ns),
        timed ? end - start : ABSENT, has_queued ? start - queued : ABSENT};
    times->end = row_opencl_times_commands_put(times->end, &row);
    times->sequence = pending->sequence;
    times->start_ns = start;
    return true;
}

static void take_fresh(struct backlog *backlog)
{
    size_t left = backlog->held.count - backlog->held_first;
    if (backlog->held_first && backlog->held_first >= left) {
        memmove(backlog->held.items, backlog->held.items + backlog->held_first,
                left * sizeof(struct pending));
        backlog->held.count = left;
        backlog->held_first = 0;
    }
    pthread_mutex_lock(&backlog->lock);
    if (backlog->fresh.count &&
        ARRAY_RESERVE(backlog->held, backlog->held.count + backlog->fresh.count)) {
        memcpy(backlog->held.items + backlog->held.count, backlog->fresh.items,
               backlog->fresh.count * sizeof(struct pending));
        backlog->held.count += backlog->fresh.count;
        backlog->fresh.count = 0;
    }
    pthread_mutex_unlock(&backlog->lock);
}

void backlog_harvest(struct backlog *backlog, bool sweep)
{
    if (!atomic_load(&backlog->count) || atomic_exchange(&backlog->harvesting, true))
        return;
    take_fresh(backlog);
    struct pending *held = backlog->held.items;
    size_t before = backlog->held.count - backlog->held_first;
    struct times times; /* its rows are left unset: this runs at every clFinish */
    times.device = NULL;
    times.sequence = times.start_ns = times.epoch = 0;
    times.end = times.rows;

    while (backlog->held_first < backlog->held.count && collect(&times, &held[backlog->held_first]))
        backlog->held_first++;
    if (sweep && backlog->held_first < backlog->held.count) {
        size_t kept = backlog->held_first + 1;
        for (size_t i = kept; i < backlog->held.count; i++)
            if (!collect(&times, &held[i]))
                held[kept++] = held[i];
        backlog->held.count = kept;
    }
    flush(&times);

    /* Sweeping only when the backlog has doubled keeps the cost for each command constant. */
    size_t left = backlog->held.count - backlog->held_first;
    if (sweep || 2 * left < atomic_load(&backlog->sweep_at))
        atomic_store(&backlog->sweep_at, 2 * left);
    atomic_fetch_sub(&backlog->count, before - left);
    atomic_store(&backlog->harvesting, false);
}

bool backlog_add(struct backlog *backlog, const struct pending *pending)
{
    pthread_mutex_lock(&backlog->lock);
    bool added = ARRAY_PUSH(backlog->fresh, *pending);
    size_t count =
        added ? atomic_fetch_add_explicit(&backlog->count, 1, memory_order_relaxed) + 1 : 0;
    pthread_mutex_unlock(&backlog->lock);
    if (UNLIKELY(count >= SWEEP_MIN &&
                 count >= atomic_load_explicit(&backlog->sweep_at, memory_order_relaxed)))
        KEEPING_ERRNO(backlog_harvest(backlog, true));
    return added;
}

void backlog_forget(struct backlog *backlog)
{
    /* Another thread may have been growing the arrays, so they are left behind too. */
    *backlog = (struct backlog){.lock = PTHREAD_MUTEX_INITIALIZER};
}
