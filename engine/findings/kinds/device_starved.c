/* A device stands still again and again, because the program waits for it without needing a result.
 * Other gaps would stay if it waited less. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

/* docs/questions/devices.md repeats these. */
enum { STARVED_PERCENT = 40, GAPS_MIN = 16, KERNELS_PER_GAP_MAX = 16, STARVED_MIN_NS = 2000000 };

/* One that waits while another device works is not the one to speed up. */
static bool is_starved(const struct report *report, const struct device_use *use)
{
    EACH_ITEM (other, report->devices.devices)
        if (other != use && other->activity && other->busy_ns * 2 >= use->starved.time_ns)
            return false;
    return use->starved.runs >= GAPS_MIN && use->starved.time_ns >= STARVED_MIN_NS &&
           percent_of(use->starved.time_ns, use->starved.time_ns + use->host_work.time_ns +
                                                use->busy_ns) >= STARVED_PERCENT &&
           use->starved.runs * KERNELS_PER_GAP_MAX >= use->activity->kernels.count;
}

static void add(struct findings *findings, const struct report *report,
                const struct device_use *use)
{
    const struct activity *activity = use->activity;
    const struct histogram *gaps = &activity->gaps[GAP_AFTER_WAIT];
    struct finding *finding = findings_add(
        findings, gaps->sum, use->busy_ns + use->idle_ns,
        "Enqueue more work between waits, wait only for results, or merge small kernels.");
    heap_append(&finding->message,
                "%s had nothing to do for %s of the time (%s): %s of about %s (at most %s) after "
                "the program had waited for it",
                words_for_device(report->model, use->device), show_share(finding->share).text,
                show_time(finding->cost_ns).text, show_count(gaps->count, "gap").text,
                show_time(histogram_quantile(gaps, 50)).text, show_time(gaps->max).text);
    if (activity->kernels.count)
        heap_append(&finding->message, ", between kernels of about %s",
                    show_time(histogram_quantile(&activity->kernels, 50)).text);
    put_device_use(&finding->evidence, report, use);
}

static void find(struct findings *findings, const struct report *report)
{
    EACH_ITEM (use, report->devices.devices)
        if (is_starved(report, use))
            add(findings, report, use);
}

const struct finding_type finding_device_starved = {
    .kind = "device_starved", .needs_true_times = true, .find = find};
