/* The program's own work between runs takes more time than the runs do. It must do so before most
 * runs, so that loading a second model sets off nothing. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

#include <fnmatch.h>

enum { RUNS_MIN = 4, GAPS_MIN_NS = 100000000 };

/* Commands have no work before each of them, but the gaps between them show it. Time in the API's
 * own calls is not the program's. */
static void find_between_commands(struct findings *findings, const struct report *report)
{
    uint64_t host_ns = report->wall ? zero_if_absent(report->wall->parts_ns[WALL_HOST]) : 0,
             busy_ns = 0, calls_ns = 0;
    const struct device_use *idlest = NULL;
    EACH_ITEM (use, report->devices.devices) {
        busy_ns += use->busy_ns;
        idlest = use->activity && (!idlest || use->host_work.time_ns > idlest->host_work.time_ns)
                     ? use
                     : idlest;
    }
    EACH_ITEM (call, report->totals->api.calls)
        calls_ns +=
            fnmatch("cl@(Create@(Buffer|Kernel)*|Release*|Set*)", call->call, FNM_EXTMATCH) == 0
                ? zero_if_absent(call->time_ns)
                : 0;
    host_ns = idlest ? excess_of(least_of(host_ns, idlest->host_work.time_ns), calls_ns) : 0;
    if (host_ns < GAPS_MIN_NS || host_ns <= busy_ns)
        return;
    struct finding *finding = findings_add(findings, host_ns, host_ns + busy_ns,
                                           "Faster kernels would gain little. `perf record` shows "
                                           "the functions that run between them.");
    finding->message = heap_format(
        "the program's own work left %s idle for %s, in %s, against %s of work on devices",
        words_for_device(report->model, idlest->device), show_time(host_ns).text,
        show_count(idlest->host_work.runs, "gap").text, show_time(busy_ns).text);
    row_put(&finding->evidence, "host_ns", value_ns(host_ns));
    row_put(&finding->evidence, "graphs_ns", value_ns(busy_ns));
    row_put(&finding->evidence, "gaps", value_number(idlest->host_work.runs));
}

static void find(struct findings *findings, const struct report *report)
{
    struct timed host = {0};
    uint64_t graphs_ns = 0, outweighed_runs = 0;
    bool has_tokens = false;
    for (size_t i = 0; report->courses && i < report->courses->all.count; i++) {
        const struct course *course = &report->courses->all.items[i];
        graphs_ns += course->time_ns;
        host.time_ns += course->host.time_ns;
        host.runs += course->host.runs;
        outweighed_runs += course->outweighed_runs;
        has_tokens |= course->sample.count && course->sample.items->tokens != ABSENT;
    }
    if (!host.runs)
        find_between_commands(findings, report);
    if (host.time_ns < FINDING_TIME_MIN_NS || host.time_ns <= graphs_ns || host.runs < RUNS_MIN ||
        3 * outweighed_runs < host.runs)
        return;
    struct finding *finding =
        findings_add(findings, host.time_ns, host.time_ns + graphs_ns,
                     has_tokens ? "Sampling and grammars are the usual cause: try a smaller top-k "
                                  "(llama.cpp: --top-k 40). `perf record` shows the functions."
                                : "Faster graphs would gain little. `perf record` shows the "
                                  "functions that run between them.");
    finding->message = heap_format(
        "the program's own work between runs took %s, about %s before each, against %s in graphs",
        show_time(host.time_ns).text, show_time(host.time_ns / host.runs).text,
        show_time(graphs_ns).text);
    row_put(&finding->evidence, "host_ns", value_ns(host.time_ns));
    row_put(&finding->evidence, "graphs_ns", value_ns(graphs_ns));
    row_put(&finding->evidence, "runs", value_number(host.runs));
}

const struct finding_type finding_host_bound = {.kind = "host_bound", .find = find};
