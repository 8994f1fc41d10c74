/* Runs are missing from the capture, so its counts and sums are too low. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

static void find(struct findings *findings, const struct report *report)
{
    const struct model *model = report->model;
    uint64_t lost = totals_lost(report->totals);
    bool is_only_live = model->is_live && !model->damaged && !model->gaps.count;
    bool is_broken =
        (!model_is_complete(model) && !is_only_live) || model->ending == ENDING_BAD_DATA;
    if (!lost && !is_broken)
        return;
    struct finding *finding = findings_add(findings, ABSENT, 0, "The warnings give the causes.");
    if (lost)
        heap_append(&finding->message, "%" PRIu64 " %s lost", lost,
                    lost == 1 ? "run or command was" : "runs or commands were");
    if (is_broken)
        heap_append(&finding->message, "%sthe capture %s", lost ? ", and " : "",
                    model->damaged      ? "is damaged"
                    : model->gaps.count ? "has a gap"
                                        : "is cut short");
    heap_append(&finding->message, ", so counts and sums are too low");
    put_loss(&finding->evidence, report);
}

const struct finding_type finding_loss = {.kind = "loss", .comes_first = true, .find = find};
