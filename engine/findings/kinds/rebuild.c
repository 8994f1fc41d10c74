/* One source is built with the same options again and again. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

/* docs/questions/opencl.md repeats it. */
enum { BUILDS_FOR_EACH_DEVICE_MIN = 4 };

static void find(struct findings *findings, const struct report *report)
{
    EACH_ITEM (program, report->totals->api.programs) {
        const struct call *sum = &program->sum;
        if (sum->program == ABSENT || sum->error || sum->time_ns == ABSENT ||
            sum->count < BUILDS_FOR_EACH_DEVICE_MIN * program->device_sets)
            continue;
        uint64_t wall_ns = report->wall ? zero_if_absent(report->wall->time_ns) : 0;
        struct finding *finding = findings_add(
            findings, sum->time_ns - program->first_time_ns, greatest_of(wall_ns, sum->time_ns),
            "Build it once, and keep the program and its kernels.");
        finding->message =
            heap_format("the program with %.120s was built %" PRIu64
                        " times%s from the same source and options, in %s",
                        sum->kernels ? sum->kernels : "no kernels", sum->count,
                        words_for_site(sum->site).text, show_time(sum->time_ns).text);
        put_program_builds(&finding->evidence, report, program);
    }
}

const struct finding_type finding_rebuild = {.kind = "rebuild", .find = find};
