/* Much of a phase's time is in nodes on which only one thread of the pool works. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

/* docs/questions/threads.md repeats these. Dividing a shorter node would not pay. */
enum { SERIAL_PERCENT = 40, NODE_MIN_NS = 50000 };

static void find(struct findings *findings, const struct report *report)
{
    EACH_ITEM (balance, report->threads.balances) {
        const struct costly_node *slowest = &balance->slowest_serial;
        if (findings_explain(findings, balance->phase) || balance->time_ns < FINDING_TIME_MIN_NS ||
            !slowest->sums || slowest->time_ns / slowest->sums->runs < NODE_MIN_NS ||
            percent_of(excess_of(balance->serial_ns, balance->descheduled_ns), balance->time_ns) <
                SERIAL_PERCENT)
            continue;
        struct finding *finding =
            findings_add(findings, balance->serial_ns, report->totals->time_ns,
                         "More threads will not help until this op divides its work.");
        finding->message =
            heap_format("%s on one thread took %s of %s's CPU time (%s), most of all in %s",
                        show_count(balance->serial_nodes, "node").text,
                        SHARE_TEXT(balance->serial_ns, balance->time_ns), balance->phase,
                        show_time(balance->serial_ns).text,
                        words_for_node(slowest->sums->graph, slowest->node).text);
        put_balance(&finding->evidence, report, balance);
    }
}

const struct finding_type finding_serial_nodes = {
    .kind = "serial_nodes", .needs_true_times = true, .find = find};
