/* How far can the capture be trusted? */
#include "engine/findings/questions/questions.h"

void put_loss(struct row *row, const struct report *report)
{
    row_put(row, "lost", value_number(totals_lost(report->totals)));
    row_put(row, "complete", value_flag(model_is_complete(report->model)));
    struct row *causes = row_put_row(row, "lost_by_cause");
    for (enum loss cause = 0; cause < LOSS_COUNT; cause++)
        row_put(causes, loss_names[cause],
                value_number(absent_if_zero(report->totals->lost[cause])));
}

static void put(struct row *answers, const struct report *report)
{
    const struct trust *trust = &report->trust;
    struct row *row = row_put_row(answers, "trust");
    row_put(row, "runs", value_number(report->totals->runs));
    row_put(row, "runs_seen", value_number(report->totals->runs_seen));
    row_put(row, "checked_runs", value_number(report->totals->checked_runs));
    row_put(row, "unfinished_runs", value_number(report->totals->unfinished_runs));
    row_put(row, "disturbed", value_flag(trust->is_disturbed));
    put_loss(row, report);
    struct row *timings = row_put_row(row, "timing");
    for (enum timing timing = 0; timing < TIMING_COUNT; timing++) {
        if (!trust->by_timing[timing].nodes)
            continue;
        struct row *way = row_put_row(timings, timing_names[timing]);
        row_put(way, "nodes", value_number(trust->by_timing[timing].nodes));
        row_put(way, "time_ns", value_ns(absent_if_zero(trust->by_timing[timing].time_ns)));
    }
}

/* The nodes that were not timed come last. */
static char *timing_sentence(const struct trust *trust)
{
    static const char *const ways[TIMING_COUNT] = {
        [TIMING_NONE] = "without a time",          [TIMING_HOOK] = "timed on the CPU",
        [TIMING_DEVICE] = "timed by the device",   [TIMING_SPLIT] = "timed only with their splits",
        [TIMING_SERIALIZED] = "timed one by one",  [TIMING_FUSED] = "fused into others",
        [TIMING_REPORTED] = "timed by the program"};
    char *text = NULL;
    for (size_t i = 1; i <= TIMING_COUNT; i++) {
        uint64_t nodes = trust->by_timing[i % TIMING_COUNT].nodes;
        if (nodes)
            heap_append(&text, "%s %" PRIu64 " %s", text ? "," : "nodes:", nodes,
                        ways[i % TIMING_COUNT]);
    }
    return text ? text : heap_text("no run was recorded");
}

static void say(struct texts *lines, const struct report *report, bool in_full)
{
    const struct trust *trust = &report->trust;
    const struct totals *totals = report->totals;
    (void)in_full;
    LIST_APPEND(*lines, timing_sentence(trust));
    if (totals->runs < totals->runs_seen)
        TEXTS_ADD(lines, "the profile kept %" PRIu64 " of %s", totals->runs,
                  show_count(totals->runs_seen, "run").text);
    if (trust->is_disturbed)
        TEXTS_ADD(lines, "the times are disturbed: nodes ran one by one, without fusion");
    if (trust->in_splits_ns * 2 > totals->time_ns)
        TEXTS_ADD(lines,
                  "most time is in whole splits; `graphtap run -p serialized` times each node");
}

const struct question question_trust = {.topic = "trust", .put = put, .say = say};
