/* A call failed, and the program did not make up for it. A query that fails is an answer, and
 * releasing NULL does nothing. A program that goes on after it could not make an object has tried
 * for something optional, and one that launches the kernel as often afterwards has been tuning it.
 */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

enum { LOG_LINE_MAX = 240, FINDINGS_MAX = 4 };

static void add_log(struct finding *finding, const char *log)
{
    const char *line = strstr(log, "error");
    while (line && line > log && line[-1] != '\n')
        line--;
    line = line ? line : log + strspn(log, "\n");
    heap_append(&finding->message, ": %.*s", (int)least_of(strcspn(line, "\n"), LOG_LINE_MAX),
                line);
}

static void add_build(struct findings *findings, const struct report *report,
                      const struct program_builds *program)
{
    const struct call *sum = &program->sum;
    struct finding *finding =
        findings_add(findings, ABSENT, 0,
                     sum->log ? "`graphtap report --all` has the compiler's log."
                              : "The compiler's log is recorded only if the program's "
                                "GRAPHTAP_ALLOW has the word logs.");
    heap_append(&finding->message, "%s failed%s with %s", sum->call, words_for_site(sum->site).text,
                sum->error);
    if (sum->log)
        add_log(finding, sum->log);
    put_program_builds(&finding->evidence, report, program);
}

static void add_call(struct findings *findings, const struct report *report,
                     const struct failure *failure)
{
    const struct call *call = &failure->call;
    struct finding *finding = findings_add(
        findings, ABSENT, 0,
        call->work_size.dimensions && call->error && strstr(call->error, "_WORK_")
            ? "The kernel did not run. Its local size must divide its global size, and stay within "
              "what the device and the kernel allow."
            : "Check the result of this call: the program's own results may be wrong.");
    heap_append(&finding->message, "%s failed %s%s with %s", call->call,
                show_count(call->count, "time").text, words_for_site(call->site).text,
                call->error ? call->error : "no error code");
    if (call->kernels)
        heap_append(&finding->message, ", for %s", call->kernels);
    if (call->work_size.dimensions)
        heap_append(&finding->message, " on %s", words_for_work_size(&call->work_size).text);
    put_failure(&finding->evidence, report, failure);
}

static bool was_expected(const struct failure *failure)
{
    const struct call *call = &failure->call;
    if (call->failure == FAILURE_OF_WORK && !call->kernels)
        return false;
    return call->failure == FAILURE_HARMLESS || call->failure == FAILURE_OF_BUILD ||
           failure->later_successes >= call->count;
}

static void find(struct findings *findings, const struct report *report)
{
    size_t first = findings->count;
    EACH_ITEM (program, report->totals->api.programs)
        if (program->sum.error && !program->was_mended && findings->count - first < FINDINGS_MAX)
            add_build(findings, report, program);
    EACH_ITEM (failure, report->totals->api.failures)
        if (!was_expected(failure) && findings->count - first < FINDINGS_MAX)
            add_call(findings, report, failure);
}

const struct finding_type finding_failed_call = {
    .kind = "failed_call", .comes_first = true, .find = find};
