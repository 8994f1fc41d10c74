/* Threads mostly wait, in nodes too short to be worth dividing, though there are CPUs enough. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

/* docs/questions/threads.md repeats it. */
enum { WAITING_PERCENT = 35 };

static void find(struct findings *findings, const struct report *report)
{
    EACH_ITEM (balance, report->threads.balances) {
        uint64_t lost_ns = excess_of(balance->short_nodes_lost_ns, balance->descheduled_ns);
        if (findings_explain(findings, balance->phase) || balance->time_ns < FINDING_TIME_MIN_NS ||
            percent_of(lost_ns, balance->time_ns - balance->descheduled_ns) < WAITING_PERCENT)
            continue;
        struct finding *finding =
            findings_add(findings, lost_ns, report->totals->time_ns,
                         "Use fewer threads (llama.cpp and whisper.cpp: -t), or larger batches.");
        finding->explains = balance->phase;
        finding->message = heap_format("the threads of %s spent %s of their time (%s) at the "
                                       "barriers of nodes that take less than %s",
                                       balance->phase, SHARE_TEXT(lost_ns, balance->time_ns),
                                       show_time(lost_ns).text, show_time(SHORT_NODE_NS).text);
        put_balance(&finding->evidence, report, balance);
    }
}

const struct finding_type finding_barrier_bound = {
    .kind = "barrier_bound", .needs_true_times = true, .find = find};
