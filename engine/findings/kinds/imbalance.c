/* Much of a phase's time is spent waiting for the slowest thread. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

/* docs/questions/threads.md repeats it. */
enum { WAITING_PERCENT = 40 };

static void find(struct findings *findings, const struct report *report)
{
    EACH_ITEM (balance, report->threads.balances) {
        const struct costly_node *worst = &balance->most_waiting;
        if (findings_explain(findings, balance->phase) || balance->time_ns < FINDING_TIME_MIN_NS ||
            percent_of(excess_of(balance->lost_ns, balance->descheduled_ns), balance->time_ns) <
                WAITING_PERCENT)
            continue;
        struct finding *finding = findings_add(findings, balance->lost_ns, report->totals->time_ns,
                                               "Try fewer threads, or only cores of one speed.");
        finding->message = heap_format(
            "waiting for the slowest thread took %s of %s's CPU time (%s), most of all in %s",
            SHARE_TEXT(balance->lost_ns, balance->time_ns), balance->phase,
            show_time(balance->lost_ns).text, words_for_node(worst->sums->graph, worst->node).text);
        put_balance(&finding->evidence, report, balance);
    }
}

const struct finding_type finding_imbalance = {
    .kind = "imbalance", .needs_true_times = true, .find = find};
