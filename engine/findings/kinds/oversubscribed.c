/* A pool had more threads than usable CPUs. That explains all of its phase's waiting. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

static void find(struct findings *findings, const struct report *report)
{
    EACH_ITEM (pool, report->threads.pools) {
        const struct pool_use *use = &pool->use;
        if (!pool_is_oversubscribed(pool))
            continue;
        struct finding *finding = findings_add(
            findings, use->busy_ns ? use->wait_ns / use->threads : ABSENT, report->totals->time_ns,
            "Use at most one thread for each usable CPU (llama.cpp and whisper.cpp: -t).");
        finding->explains = pool->phase;
        heap_append(&finding->message, "%s ran %" PRIu64 " threads on %s for %s", pool->phase,
                    use->threads, words_for_cpus(pool).text, show_time(use->time_ns).text);
        if (use->busy_ns)
            heap_append(&finding->message, ", and they waited at barriers for %s of it",
                        SHARE_TEXT(use->wait_ns, use->busy_ns + use->wait_ns));
        put_pool(&finding->evidence, report, pool);
    }
}

const struct finding_type finding_oversubscribed = {
    .kind = "oversubscribed", .needs_true_times = true, .find = find};
