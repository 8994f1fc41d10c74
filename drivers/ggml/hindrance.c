/* A thread that is off its CPU can be asleep at a barrier, or kept from running. Only the kernel's
 * count of its delay tells which. That is a file for each thread, so it is read only after a
 * preemption and a stall, and only as often as a small part of the time pays for. */
#include "drivers/ggml/hindrance.h"

#include "drivers/ggml/run.h"
#include "lib/session.h"

enum {
    STALL_MIN_NS = 300000, /* A turn on a CPU lasts longer. */
    READING_DIVISOR = 500,
    READING_CREDIT_NS = 1000000000,
};

/* The run's CPU splits. */
struct pool {
    uint64_t threads, time_ns;
    uint64_t stalls_ns; /* The long waits within a node, for each thread that can have waited. */
};

static uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static uint64_t stalls_ns_of(const struct run *run, uint64_t threads, double ns_per_tick)
{
    if (threads < 2 || ns_per_tick <= 0)
        return 0;
    uint64_t ticks = 0, least_ticks = (threads - 1) * (uint64_t)(STALL_MIN_NS / ns_per_tick);
    for (size_t i = 0; i < run->times.count; i++)
        ticks += run->times.items[i].wait_ticks >= least_ticks ? run->times.items[i].wait_ticks : 0;
    return (uint64_t)((double)ticks * ns_per_tick) / (threads - 1);
}

static struct pool pool_of(const struct run *run, const struct usage *end, double ns_per_tick)
{
    uint64_t threads = 0, ticks = 0;
    for (const struct step *step = run->steps.items; step < run->steps.items + run->steps.count;
         step++) {
        const struct split *split =
            step->kind == STEP_KIND_SPLIT ? &run->splits.items[step->index] : NULL;
        if (!split || split->asynchronous || step->end_ticks == ABSENT)
            continue;
        ticks += step->end_ticks - step->start_ticks;
        threads = split->threads != ABSENT && split->threads > threads ? split->threads : threads;
    }
    return (struct pool){.threads = threads,
                         .time_ns = (uint64_t)((double)ticks * ns_per_tick),
                         .stalls_ns = end->preemptions == run->usage.preemptions
                                          ? 0
                                          : stalls_ns_of(run, threads, ns_per_tick)};
}

/* Since that thread was last read; ABSENT if it has ended. */
static uint64_t new_delay_ns(struct delays *delays, size_t place, uint32_t thread)
{
    while (delays->last.count <= place)
        if (!ARRAY_PUSH(delays->last, (struct thread_delay){0}))
            return 0;
    struct thread_delay last = delays->last.items[place],
                        now = {thread, usage_thread_delay_ns(thread)};
    delays->last.items[place] = now;
    return now.delay_ns == ABSENT ? ABSENT
                                  : excess(now.delay_ns, last.thread == thread ? last.delay_ns : 0);
}

/* A delay can be from before the run. But one within it has made the other threads wait. A pool
 * that ends with its run only ever spins, so all of its time off the CPUs was a delay. */
static uint64_t workers_delay_ns(const struct run *run, struct pool pool, uint64_t off_ns,
                                 struct delays *delays)
{
    const struct cpu_pass *pass = run->pass;
    uint64_t sum_ns = 0;
    if (!pool.stalls_ns)
        return 0;
    for (size_t i = 1; i < pool.threads && i < pass->lane_capacity && sum_ns != ABSENT; i++) {
        uint64_t delay_ns =
            pass->lanes[i].thread ? new_delay_ns(delays, i, pass->lanes[i].thread) : 0;
        sum_ns = delay_ns == ABSENT ? ABSENT : sum_ns + delay_ns;
    }
    return lesser(sum_ns == ABSENT ? off_ns : sum_ns, pool.stalls_ns);
}

static uint64_t descheduled_ns(const struct run *run, const struct usage *end, struct pool pool,
                               struct delays *delays)
{
    const struct usage *start = &run->usage;
    uint64_t own_ns = excess(end->at_ns - start->at_ns, end->thread_cpu_ns - start->thread_cpu_ns);
    bool has_slept = end->sleeps != start->sleeps;
    if (end->preemptions == start->preemptions || end->at_ns < delays->due_ns ||
        (!pool.stalls_ns && (!has_slept || own_ns < STALL_MIN_NS)))
        return has_slept ? 0 : own_ns;
    uint64_t off_ns = excess(pool.threads * pool.time_ns, end->cpu_ns - start->cpu_ns + own_ns),
             delay_ns = new_delay_ns(delays, 0, session_thread());
    own_ns = !has_slept ? own_ns : delay_ns == ABSENT ? 0 : lesser(own_ns, delay_ns);
    own_ns += workers_delay_ns(
        run, pool, delay_ns == ABSENT || end->major_faults != start->major_faults ? 0 : off_ns,
        delays);
    uint64_t paid_ns = excess(end->at_ns, READING_CREDIT_NS);
    delays->due_ns = (delays->due_ns > paid_ns ? delays->due_ns : paid_ns) +
                     (clock_now_ns() - end->at_ns) * READING_DIVISOR;
    return own_ns;
}

/* The time of faults is that in the kernel, and that asleep if some of them went to the disk. */
struct hindrance hindrance_of(const struct run *run, const struct usage *end, struct delays *delays,
                              double ns_per_tick)
{
    const struct usage *start = &run->usage;
    struct pool pool = pool_of(run, end, ns_per_tick);
    if (!start->at_ns || !end->at_ns || !pool.threads)
        return (struct hindrance){ABSENT, ABSENT, ABSENT, ABSENT};
    struct hindrance found = {
        .descheduled_ns = lesser(descheduled_ns(run, end, pool, delays), end->at_ns - start->at_ns),
        .faults = end->faults - start->faults,
        .major_faults = end->major_faults - start->major_faults};
    uint64_t rest_ns = excess(pool.time_ns, found.descheduled_ns),
             all_ns = found.faults ? end->system_ns - start->system_ns : 0;
    if (found.major_faults)
        all_ns += excess(pool.threads * rest_ns, end->cpu_ns - start->cpu_ns);
    found.fault_ns = lesser(all_ns / pool.threads, rest_ns);
    return found;
}
