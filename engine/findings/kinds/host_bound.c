/* The program's own work between runs takes more time than the runs do. It must do so before most
 * runs, so that loading a second model sets off nothing. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

enum { RUNS_MIN = 4 };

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
