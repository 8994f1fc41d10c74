/* A node made +inf. One that comes after a NaN is its consequence, and is left out. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

static void find(struct findings *findings, const struct report *report)
{
    const struct bad_value *bad = &report->totals->first_infinity,
                           *nan = &report->totals->first_nan;
    if (!bad->runs || (nan->runs && nan->start_ns < bad->start_ns))
        return;
    struct finding *finding = findings_add(
        findings, ABSENT, 0, "Something overflowed. If the type is f16, try f32 or bf16 there.");
    finding->message = bad_value_message(bad, "+inf", bad->result.infinities);
    put_bad_value(&finding->evidence, report, bad);
}

const struct finding_type finding_infinity = {
    .kind = "infinity", .comes_first = true, .find = find};
