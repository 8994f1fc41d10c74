#include "lib/device/times.h"

#include "lib/notice.h"
#include "lib/rings.h"

/* The rows are left unset: this runs at every wait of the program's. */
void times_init(struct times *times, const struct device_api *api)
{
    times->api = api;
    times->clock = NULL;
    times->sequence = times->start_ns = times->epoch = 0;
    times->end = times->rows;
}

void times_flush(struct times *times)
{
    if (times->end > times->rows) {
        uint8_t *bytes = times->record;
        struct record_opencl_times record = {atomic_load(&times->clock->to_host_ns),
                                             atomic_load(&times->clock->taken_ns) != 0,
                                             span_between(times->rows, times->end)};
        if (!rings_publish(times->epoch,
                           span_between(bytes, record_opencl_times_put(bytes, &record))) &&
            times->epoch == atomic_load(&rings_epoch))
            notice_add(NOTICE_PROBLEM,
                       "the daemon fell behind, and some commands' times were dropped");
    }
    times_init(times, times->api);
}

/* How long before the start; ABSENT for a stamp that is missing or later. */
static inline uint64_t lead_of(uint64_t stamp, uint64_t start)
{
    return stamp - 1 < start ? start - stamp : ABSENT;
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
        start_ns = start;
        if (LIKELY(step == 1 && !(stamps->queued | stamps->submitted))) {
            end = row_opencl_times_commands_put(
                end,
                &(struct row_opencl_times_commands){1, row.start_ns, row.time_ns, ABSENT, ABSENT});
            continue;
        }
        end = row_opencl_times_commands_put(end, &row);
        if (UNLIKELY(pending->called_ns) && row.queue_delay_ns != ABSENT)
            device_clock_align(times->clock, pending->called_ns, stamps->queued);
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
        const struct pending *first = pending + done;
        const struct pending *limit =
            first + (count - done < TIMES_BUNCH ? count - done : TIMES_BUNCH);
        struct stamps *stamps = times->stamps;
        /* A backlog's commands change queue or epoch seldom, and never back. */
        while (UNLIKELY(limit[-1].queue != first->queue || limit[-1].epoch != first->epoch))
            limit--;
        size_t read = times->api->read_stamps(first, (size_t)(limit - first), stamps);
        if (first->clock != times->clock || first->epoch != times->epoch ||
            times->end + (size_t)TIMES_BUNCH * ROW_OPENCL_TIMES_COMMANDS_MAX >
                times->rows + sizeof times->rows) {
            times_flush(times);
            times->clock = first->clock;
            times->epoch = first->epoch;
        }
        add_rows(times, first, stamps, read);
        done += read;
        if (first + read < limit)
            break;
    }
    return done;
}
