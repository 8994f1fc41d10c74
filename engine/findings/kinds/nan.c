/* A check of the values has caught a node that made a NaN. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

static void find(struct findings *findings, const struct report *report)
{
    const struct bad_value *bad = &report->totals->first_nan;
    if (!bad->runs)
        return;
    struct finding *finding = findings_add(findings, ABSENT, 0,
                                           "If a weight holds a NaN, the model's file is damaged. "
                                           "Otherwise check the ranges of the inputs.");
    finding->message = bad_value_message(bad, "NaN", bad->result.nans);
    put_bad_value(&finding->evidence, report, bad);
}

const struct finding_type finding_nan = {.kind = "nan", .comes_first = true, .find = find};
