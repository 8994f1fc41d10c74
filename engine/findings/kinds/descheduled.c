/* Threads were kept off their CPUs inside runs. That explains their phase's waiting. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

/* docs/questions/threads.md repeats it. */
enum { DESCHEDULED_PERCENT = 20 };

static void find(struct findings *findings, const struct report *report)
{
    EACH_ITEM (pool, report->threads.pools) {
        const struct pool_use *use = &pool->use;
        uint64_t cost_ns = use->descheduled_ns;
        if (pool_is_oversubscribed(pool) || cost_ns < FINDING_TIME_MIN_NS ||
            percent_of(cost_ns, use->time_ns) < DESCHEDULED_PERCENT)
            continue;
        bool has_quota = use->cpu_quota != ABSENT && use->cpu_quota < 1000 * use->threads;
        struct finding *finding =
            findings_add(findings, cost_ns, report->totals->time_ns,
                         has_quota ? "Raise the CPU quota (systemd: CPUQuota=, Docker: --cpus)."
                                   : "Give the program CPUs of its own (taskset, or AllowedCPUs= "
                                     "in systemd), or use fewer threads.");
        finding->explains = pool->phase;
        heap_append(&finding->message,
                    "in %s, a thread was ready but off its CPU for %s of the time (%s), ",
                    pool->phase, SHARE_TEXT(cost_ns, use->time_ns), show_time(cost_ns).text);
        if (has_quota)
            heap_append(&finding->message, "under a quota of %.2g CPUs",
                        (double)use->cpu_quota / 1000);
        else
            heap_append(&finding->message, "while other work ran there");
        put_pool(&finding->evidence, report, pool);
    }
}

const struct finding_type finding_descheduled = {
    .kind = "descheduled", .needs_true_times = true, .find = find};
