/* The process ended without calling exit(), while a run or a command was unfinished. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

static void find_command(struct findings *findings, const struct report *report)
{
    const struct unfinished_command *command = &report->totals->api.unfinished;
    if (!command->name || report->model->ending != ENDING_DIED ||
        findings_explain(findings, command))
        return;
    struct finding *finding =
        findings_add(findings, ABSENT, 0,
                     "Its exit status or core dump tells why. On a CPU device, a kernel that "
                     "reaches outside its buffers crashes the process.");
    AUTO_FREE char *subject = unfinished_command_words(command);
    finding->message = heap_format("the process died before %s was seen to finish", subject);
    put_unfinished_command(&finding->evidence, command);
}

static void find(struct findings *findings, const struct report *report)
{
    const struct model *model = report->model;
    const struct unfinished_run *run = &report->totals->died_in;
    if (run->start_ns == ABSENT) {
        find_command(findings, report);
        return;
    }
    uint64_t time_ns = excess_of(model->clock.monotonic_ns, run->start_ns);
    struct finding *finding =
        findings_add(findings, time_ns, report->totals->time_ns + time_ns,
                     "Its exit status or core dump tells why. If a time or memory limit killed it, "
                     "try a smaller batch (llama.cpp: -ub).");
    heap_append(&finding->message, "the process died before the end of %s, of %s",
                report->totals->runs_seen || model->resumed || model->lacks_start ||
                        report->totals->selection
                    ? "a run of a graph"
                    : "its first graph",
                show_count(run->nodes, "node").text);
    if (run->tokens != ABSENT)
        heap_append(&finding->message, " and %s", show_count(run->tokens, "token").text);
    heap_append(&finding->message, ", which began at %s and had run for up to %s",
                show_time(model_since_start(model, run->start_ns)).text, show_time(time_ns).text);
    row_put(&finding->evidence, "start_ns", value_ns(model_since_start(model, run->start_ns)));
    row_put(&finding->evidence, "nodes", value_number(run->nodes));
    row_put(&finding->evidence, "tokens", value_number(run->tokens));
}

const struct finding_type finding_died = {.kind = "died", .comes_first = true, .find = find};
