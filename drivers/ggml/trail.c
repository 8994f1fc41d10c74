#include "drivers/ggml/trail.h"

#include "drivers/ggml/run.h"
#include "lib/lock.h"
#include "lib/origin.h"

#include <pthread.h>

THREAD_LOCAL struct run *trail_followed;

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

void trail_enter(struct run *run)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    atomic_store_explicit(&run->commands, 0, memory_order_relaxed);
    run->trail.listed = run->library && run->library->call.cl_mul_mat;
    if (!run->trail.listed)
        return;
    pthread_once(&once, watch_forks);
    run->trail.next = 0;
    lock_take(&list_lock);
    run->trail.next_listed = listed;
    listed = run;
    lock_release(&list_lock);
}

void trail_leave(struct run *run)
{
    trail_followed = NULL;
    origin_current.run_start_ns = 0;
    if (!run->trail.listed)
        return;
    lock_take(&list_lock);
    struct run **link = &listed;
    while (*link && *link != run)
        link = &(*link)->trail.next_listed;
    if (*link)
        *link = run->trail.next_listed;
    lock_release(&list_lock);
}

void trail_point_at(struct run *run, size_t node)
{
    origin_current = (struct node_origin){run->start.ns, node, &run->commands};
}

static size_t find(const struct run *run, const struct tensor *node, size_t from, size_t end)
{
    while (from < end && run->nodes.items[from] != node)
        from++;
    return from;
}

void trail_find(const struct tensor *node)
{
    lock_take(&list_lock);
    for (struct run *run = listed; run; run = run->trail.next_listed) {
        size_t index = find(run, node, run->trail.next, run->nodes.count);
        if (index < run->nodes.count) {
            trail_point_at(run, run->trail.next = index);
            break;
        }
    }
    lock_release(&list_lock);
}

void trail_begin_split(struct run *run, const struct cgraph *graph)
{
    struct trail *trail = &run->trail;
    size_t count;
    if (trail->listed || !run_locate(run, graph, &trail->first, &count))
        return;
    trail->next = trail->first;
    trail->end = trail->first + count;
    trail->commands_before = atomic_load(&run->commands);
    trail->loop = NULL;
    trail->jumped.count = 0;
    trail_followed = run;
}

void trail_step(struct run *run, const struct tensor *tensor, const struct route *route)
{
    struct trail *trail = &run->trail;
    if (trail->loop && route != trail->loop)
        return;
    size_t end = trail->loop || trail->next == trail->end ? trail->end : trail->next + 1;
    size_t index = find(run, tensor, trail->next, end);
    if (index == end)
        return;
    for (; trail->next < index; trail->next++)
        run->out_of_memory |= !ARRAY_PUSH(trail->jumped, trail->next);
    trail->next++;
    trail->loop = route;
    trail_point_at(run, index);
}

void trail_end_split(struct run *run)
{
    const struct trail *trail = &run->trail;
    if (trail_followed != run)
        return;
    trail_followed = NULL;
    origin_current.run_start_ns = 0;
    if (atomic_load(&run->commands) == trail->commands_before || !run_node_times(run))
        return;
    for (size_t node = trail->first, turn = 0; node < trail->end; node++) {
        bool jumped = turn < trail->jumped.count && trail->jumped.items[turn] == node;
        turn += jumped;
        if (tensor_computes(run->library, run->nodes.items[node]) && !run->times.items[node].timing)
            run->times.items[node].timing =
                jumped || node >= trail->next ? TIMING_FUSED : TIMING_DEVICE;
    }
}
