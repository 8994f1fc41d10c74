/* The capture ends while the program has been waiting for a command far longer than it could need.
 */
#include "engine/base/clocks.h"
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

/* docs/questions/opencl.md repeats these. */
enum { WAIT_MIN_S = 2, TIMES_EXPECTED = 10 };

static void find(struct findings *findings, const struct report *report)
{
    const struct unfinished_command *command = &report->totals->api.unfinished;
    uint64_t time_ns = excess_of(report->model->clock.monotonic_ns, command->since_ns);
    if (!command->name || time_ns < WAIT_MIN_S * SECOND_NS ||
        time_ns / TIMES_EXPECTED < command->expected_ns)
        return;
    struct finding *finding = findings_add(
        findings, time_ns, report->totals->time_ns + time_ns,
        command->awaits_user_event ? "Check that clSetUserEventStatus is called for that event."
                                   : "Look for a loop in the kernel that does not end, or a "
                                     "barrier that not all work-items reach.");
    finding->explains = command;
    AUTO_FREE char *subject = unfinished_command_words(command);
    finding->message = heap_format("%s had not finished after the program had waited %s in %s%s",
                                   subject, show_time(time_ns).text, command->call,
                                   command->awaits_user_event ? "; it waits for a user event" : "");
    put_unfinished_command(&finding->evidence, command);
    row_put(&finding->evidence, "waited_ns", value_ns(time_ns));
}

const struct finding_type finding_hung_command = {
    .kind = "hung_command", .comes_first = true, .find = find};
