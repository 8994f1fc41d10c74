#include "engine/import/opencl/activity.h"

/* Queues overtake each other, so commands are put in the order of their starts, this many at a
 * time. One that overtakes more counts only from the end of those before it. */
enum { HELD_MAX = 4096 };

struct held {
    uint64_t start_ns, time_ns, latency_ns;
    bool follows_wait;
};

struct lane {
    LIST_OF(struct held) held;
    bool is_out_of_order;
    uint64_t end_ns; /* of all that is counted; 0 before the first */
};

struct activities {
    struct model *model;
    struct lane lanes[MODEL_DEVICES_MAX];
};

struct activities *activities_new(struct model *model)
{
    struct activities *activities = heap_new(1, sizeof *activities);
    activities->model = model;
    return activities;
}

static void count_gap(struct activity *activity, const struct held *next, uint64_t gap_ns)
{
    bool was_queued = next->latency_ns != ABSENT && next->latency_ns > gap_ns;
    enum gap gap = gap_ns >= ACTIVITY_PAUSE_NS                          ? GAP_PAUSE
                   : was_queued                                         ? GAP_DISPATCH
                   : next->follows_wait                                 ? GAP_AFTER_WAIT
                   : next->latency_ns == ABSENT                         ? GAP_DISPATCH
                   : gap_ns - next->latency_ns >= ACTIVITY_HOST_WORK_NS ? GAP_HOST_WORK
                                                                        : GAP_ENQUEUE;
    histogram_add(&activity->gaps[gap], gap_ns);
    if (!was_queued && next->latency_ns != ABSENT)
        histogram_add(&activity->latency, next->latency_ns);
}

static int compare_starts(const void *left, const void *right)
{
    const struct held *a = left, *b = right;
    return a->start_ns != b->start_ns ? order_of(a->start_ns, b->start_ns)
                                      : order_of(a->time_ns, b->time_ns);
}

static void count_first(struct lane *lane, struct activity *activity, size_t count)
{
    struct held *all = lane->held.items;
    if (lane->is_out_of_order)
        qsort(all, lane->held.count, sizeof *all, compare_starts);
    lane->is_out_of_order = false;
    for (const struct held *held = all; held < all + count; held++) {
        uint64_t end_ns = held->start_ns + held->time_ns;
        if (lane->end_ns && held->start_ns > lane->end_ns)
            count_gap(activity, held, held->start_ns - lane->end_ns);
        if (end_ns > lane->end_ns) {
            activity->busy_ns +=
                end_ns - (held->start_ns > lane->end_ns ? held->start_ns : lane->end_ns);
            lane->end_ns = end_ns;
        }
    }
    lane->held.count -= count;
    memmove(all, all + count, lane->held.count * sizeof *all);
}

void activities_add(struct activities *activities, const struct command *command)
{
    enum node_kind kind = command_node_kind(command);
    if (command->time_ns == ABSENT || kind == NODE_SYNC)
        return;
    struct lane *lane = &activities->lanes[command->device];
    struct activity *activity = &activities->model->devices.items[command->device].activity;
    if (kind == NODE_COMPUTE) {
        histogram_add(&activity->kernels, command->time_ns);
    } else {
        timed_add(&activity->transfers, command->time_ns);
        activity->transferred_bytes += command->uses.count ? command->uses.items[0].bytes : 0;
    }
    lane->is_out_of_order |=
        lane->held.count && command->start_ns < lane->held.items[lane->held.count - 1].start_ns;
    LIST_APPEND(lane->held, (struct held){command->start_ns, command->time_ns, command->queued_ns,
                                          command->follows_wait});
    if (lane->held.count == HELD_MAX)
        count_first(lane, activity, HELD_MAX / 2);
}

void activities_finish(struct activities *activities)
{
    for (size_t i = 0; i < activities->model->devices.count && i < MODEL_DEVICES_MAX; i++) {
        struct lane *lane = &activities->lanes[i];
        if (lane->held.count)
            count_first(lane, &activities->model->devices.items[i].activity, lane->held.count);
        free(lane->held.items);
    }
    free(activities);
}
