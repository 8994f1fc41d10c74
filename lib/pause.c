#include "lib/pause.h"

#include "lib/clock.h"
#include "lib/session.h"

atomic_bool pause_is_open;

static atomic_flag is_in_use; /* A thread that finds it set has work of its own, and goes on. */
static struct {
    struct usage start;
    uint64_t began_ns;
    uint32_t thread; /* It took the reading. */
    bool counts_one_thread;
    uint32_t epoch, published_epoch;
} last;

static void open_at(uint64_t now_ns, bool has_pool)
{
    last.began_ns = now_ns;
    last.counts_one_thread = has_pool;
    last.epoch = atomic_load(&rings_epoch);
    atomic_store(&pause_is_open, last.start.at_ns != 0);
    atomic_flag_clear(&is_in_use);
}

void pause_begin(const struct usage *usage, bool has_pool)
{
    if (atomic_flag_test_and_set(&is_in_use))
        return;
    last.start = *usage;
    last.thread = session_thread();
    open_at(usage->at_ns, has_pool);
}

void pause_begin_now(bool has_pool)
{
    if (atomic_flag_test_and_set(&is_in_use))
        return;
    uint64_t now_ns = clock_now_ns();
    if (has_pool || now_ns - last.start.at_ns > PAUSE_RECORDED_MIN_NS) {
        last.start = usage_now();
        last.thread = session_thread();
    }
    open_at(now_ns, has_pool);
}

/* A program that has not slept was at work even while it waited for a CPU. */
static uint64_t working_ns(const struct usage *end)
{
    const struct usage *start = &last.start;
    uint64_t time_ns = end->at_ns - start->at_ns,
             cpu_ns = last.counts_one_thread && last.thread == session_thread()
                          ? end->thread_cpu_ns - start->thread_cpu_ns
                          : end->cpu_ns - start->cpu_ns;
    return end->sleeps == start->sleeps || cpu_ns > time_ns ? time_ns : cpu_ns;
}

/* A capture's first pause is recorded however short it is, to show that they are measured. */
static uint64_t close_at(const struct usage *usage)
{
    bool is_recorded =
        (usage ? usage->at_ns : clock_now_ns()) >= last.began_ns + PAUSE_RECORDED_MIN_NS ||
        last.published_epoch != last.epoch;
    struct usage end = usage ? *usage : is_recorded ? usage_now() : (struct usage){0};
    if (end.at_ns < last.start.at_ns || !last.epoch || last.epoch != atomic_load(&rings_epoch))
        return ABSENT;
    uint64_t time_ns = end.at_ns - last.start.at_ns, host_ns = working_ns(&end);
    struct record_pause record = {
        .start_ns = last.start.at_ns, .time_ns = time_ns, .idle_ns = time_ns - host_ns};
    uint8_t bytes[48];
    if (is_recorded)
        KEEPING_ERRNO(
            rings_publish(last.epoch, span_between(bytes, record_pause_put(bytes, &record))));
    last.published_epoch = last.epoch;
    return host_ns;
}

uint64_t pause_end(const struct usage *usage)
{
    if (!atomic_load(&pause_is_open) || atomic_flag_test_and_set(&is_in_use))
        return ABSENT;
    uint64_t host_ns = atomic_exchange(&pause_is_open, false) ? close_at(usage) : ABSENT;
    atomic_flag_clear(&is_in_use);
    return host_ns;
}

void pause_forget(void)
{
    atomic_store(&pause_is_open, false);
    atomic_flag_clear(&is_in_use);
}
