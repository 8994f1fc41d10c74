/* Runs after a graph's first spent much of their time on page faults. That explains their phase's
 * waiting. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

/* docs/questions/threads.md repeats it. */
enum { FAULTS_PERCENT = 25 };

static void add(struct findings *findings, const struct report *report, const char *phase)
{
    struct hindrance all = {0};
    uint64_t time_ns = 0;
    EACH_ITEM (sums, report->totals->graphs) {
        if ((*sums)->graph->phase != phase)
            continue;
        time_ns += (*sums)->time.time_ns;
        all.faults += (*sums)->hindrance.faults;
        all.major_faults += (*sums)->hindrance.major_faults;
        all.fault_ns += (*sums)->hindrance.fault_ns;
    }
    if (all.fault_ns < FINDING_TIME_MIN_NS || percent_of(all.fault_ns, time_ns) < FAULTS_PERCENT)
        return;
    struct finding *finding = findings_add(
        findings, all.fault_ns, report->totals->time_ns,
        all.major_faults
            ? "The weights do not stay in memory. Use a smaller model or quantisation, free some "
              "memory, or lock them there (llama.cpp: --mlock)."
            : "Keep buffers from run to run, and keep the weights mapped (llama.cpp: --mlock).");
    finding->explains = phase;
    finding->message =
        heap_format("%s spent %s of its time (%s) on %s after its first runs, of which %" PRIu64
                    " read from a disk",
                    phase, SHARE_TEXT(all.fault_ns, time_ns), show_time(all.fault_ns).text,
                    show_count(all.faults, "page fault").text, all.major_faults);
    row_put(&finding->evidence, "phase", value_text(phase));
    row_put(&finding->evidence, "faults", value_number(all.faults));
    row_put(&finding->evidence, "major_faults", value_number(all.major_faults));
    row_put(&finding->evidence, "time_ns", value_ns(time_ns));
}

static void find(struct findings *findings, const struct report *report)
{
    EACH_ITEM (phase, report->threads.phases)
        add(findings, report, *phase);
}

const struct finding_type finding_page_faults = {
    .kind = "page_faults", .needs_true_times = true, .find = find};
