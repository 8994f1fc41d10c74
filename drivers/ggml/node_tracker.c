#include "drivers/ggml/node_tracker.h"

#include "drivers/ggml/run.h"
#include "lib/lock.h"
#include "lib/origin.h"

#include <pthread.h>

enum { FUSED_NODES_MAX = 128 };

THREAD_LOCAL struct run *node_tracker_run;

static struct lock list_lock;
static struct run *listed;

static void forget_in_child(void)
{
    list_lock = (struct lock){0};
    listed = NULL;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_in_child);
}

void node_tracker_enter(struct run *run)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    atomic_store_explicit(&run->commands, 0, memory_order_relaxed);
    atomic_store_explicit(&run->launches, 0, memory_order_relaxed);
    run->tracker.listed = run->library && run->library->call.cl_mul_mat;
    if (!run->tracker.listed)
        return;
    pthread_once(&once, watch_forks);
    run->tracker.next = 0;
    lock_take(&list_lock);
    run->tracker.next_listed = listed;
    listed = run;
    lock_release(&list_lock);
}

void node_tracker_leave(struct run *run)
{
    node_tracker_run = NULL;
    origin_current = (struct node_origin){0};
    if (!run->tracker.listed)
        return;
    lock_take(&list_lock);
    struct run **link = &listed;
    while (*link && *link != run)
        link = &(*link)->tracker.next_listed;
    if (*link)
        *link = run->tracker.next_listed;
    lock_release(&list_lock);
}

static void point_at(struct run *run, uint64_t node)
{
    origin_current = (struct node_origin){.run = run->id, .node = node, .commands = &run->commands};
}

void node_tracker_begin_call(struct run *run, struct queue *queue, size_t split, uint64_t node)
{
    point_at(run, node);
    run->tracker.queue = queue && queue->api ? queue : NULL;
    if (!run->tracker.queue)
        return;
    origin_current.commands = &run->launches;
    origin_current.stream = queue;
    origin_current.first_node = node == ABSENT ? run->tracker.first : ABSENT;
    origin_current.epoch = run->epoch;
    origin_current.split = (uint32_t)split;
    if (queue->api->begin_call)
        queue->api->begin_call();
}

void node_tracker_end_call(struct run *run)
{
    struct queue *queue = run->tracker.queue;
    if (queue && queue->api->end_call)
        queue->api->end_call();
    if (queue && origin_current.lacks_clock)
        queue->uses_events = true;
    origin_current = (struct node_origin){0};
}

static size_t find(const struct run *run, const struct tensor *node, size_t from, size_t end)
{
    while (from < end && run->nodes.items[from] != node)
        from++;
    return from;
}

void node_tracker_find(const struct tensor *node)
{
    lock_take(&list_lock);
    for (struct run *run = listed; run; run = run->tracker.next_listed) {
        size_t index = find(run, node, run->tracker.next, run->nodes.count);
        if (index < run->nodes.count) {
            point_at(run, run->tracker.next = index);
            break;
        }
    }
    lock_release(&list_lock);
}

void node_tracker_begin_split(struct run *run, const struct cgraph *graph)
{
    struct node_tracker *tracker = &run->tracker;
    size_t count;
    if (tracker->listed || !run_locate(run, graph, &tracker->first, &count))
        return;
    tracker->next = tracker->first;
    tracker->end = tracker->first + count;
    tracker->commands_before = atomic_load(&run->commands);
    tracker->loop = NULL;
    tracker->jumped.count = 0;
    node_tracker_run = run;
    node_tracker_begin_call(run, run->queued_split.queue, run->splits.count - 1, ABSENT);
}

void node_tracker_step(struct run *run, const struct tensor *tensor, const struct route *route)
{
    struct node_tracker *tracker = &run->tracker;
    if (tracker->loop && route != tracker->loop)
        return;
    if (tracker->loop && tracker->queue && tracker->queue->api->has_first_walk &&
        tensor == run->nodes.items[tracker->first])
        tracker->next = tracker->first;
    size_t end = tracker->next + (tracker->loop ? FUSED_NODES_MAX : 1);
    end = end < tracker->end ? end : tracker->end;
    size_t index = find(run, tensor, tracker->next, end);
    if (index == end)
        return;
    for (; !tracker->queue && tracker->next < index; tracker->next++)
        run->out_of_memory |= !ARRAY_PUSH(tracker->jumped, tracker->next);
    tracker->next = index + 1;
    tracker->loop = route;
    origin_current.node = index;
}

void node_tracker_end_split(struct run *run)
{
    const struct node_tracker *tracker = &run->tracker;
    if (node_tracker_run != run)
        return;
    node_tracker_run = NULL;
    node_tracker_end_call(run);
    if (atomic_load(&run->commands) == tracker->commands_before || !run_node_times(run))
        return;
    for (size_t node = tracker->first, turn = 0; node < tracker->end; node++) {
        bool jumped = turn < tracker->jumped.count && tracker->jumped.items[turn] == node;
        turn += jumped;
        if (tensor_runs(run->library, run->nodes.items[node]) && !run->times.items[node].timing)
            run->times.items[node].timing =
                jumped || node >= tracker->next ? TIMING_FUSED : TIMING_DEVICE;
    }
}
