#include "engine/import/device_timeline.h"

enum { HOST_WORK_NS = 100000, PAUSE_NS = 100000000 };

static enum gap cause_of(const struct timeline_entry *entry)
{
    uint64_t delay_ns = entry->queue_delay_ns;
    if (delay_ns != ABSENT && delay_ns > entry->gap_ns)
        return GAP_DISPATCH;
    if (entry->follows_build)
        return GAP_BUILD;
    uint64_t host_ns = entry->gap_ns - zero_if_absent(delay_ns);
    if (host_ns >= PAUSE_NS)
        return GAP_PAUSE;
    if (delay_ns == ABSENT && !entry->follows_wait)
        return GAP_UNEXPLAINED;
    if (host_ns >= HOST_WORK_NS || (entry->follows_wait && entry->follows_allocation))
        return GAP_HOST_WORK;
    return !entry->follows_wait    ? GAP_ENQUEUE
           : entry->follows_result ? GAP_AFTER_RESULT
                                   : GAP_AFTER_WAIT;
}

void device_timeline_place_until(struct device_timeline *timeline, uint64_t start_ns)
{
    for (; timeline->first < timeline->waiting.count; timeline->first++) {
        struct timeline_entry *entry = timeline->waiting.items[timeline->first];
        if (entry->start_ns > start_ns)
            break;
        uint64_t end_ns = entry->start_ns + entry->time_ns;
        entry->gap_ns = timeline->end_ns ? excess_of(entry->start_ns, timeline->end_ns) : 0;
        entry->gap = cause_of(entry);
        entry->busy_ns = excess_of(end_ns, greatest_of(entry->start_ns, timeline->end_ns));
        entry->is_placed = true;
        timeline->end_ns = greatest_of(timeline->end_ns, end_ns);
    }
    if (timeline->first > timeline->waiting.count / 2) {
        timeline->waiting.count -= timeline->first;
        memmove(timeline->waiting.items, timeline->waiting.items + timeline->first,
                timeline->waiting.count * sizeof(struct timeline_entry *));
        timeline->first = 0;
    }
}

void device_timeline_add(struct device_timeline *timeline, struct timeline_entry *entry)
{
    entry->is_placed = false;
    LIST_APPEND(timeline->waiting, entry);
    struct timeline_entry **items = timeline->waiting.items;
    size_t place = timeline->waiting.count - 1;
    for (; place > timeline->first && items[place - 1]->start_ns > entry->start_ns; place--)
        items[place] = items[place - 1];
    items[place] = entry;
    uint64_t queued_ns = excess_of(entry->start_ns, zero_if_absent(entry->queue_delay_ns));
    if (items[timeline->first]->start_ns <= queued_ns)
        device_timeline_place_until(timeline, queued_ns);
}

void device_timeline_fini(struct device_timeline *timeline)
{
    free(timeline->waiting.items);
}
