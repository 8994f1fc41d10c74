/* A device spends more time on transfers than on computing. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

static bool has_unused_uploads(const struct findings *findings, const struct report *report,
                               uint64_t device)
{
    EACH_ITEM (upload, report->totals->api.unused_uploads)
        if (upload->device == device && findings_explain(findings, upload))
            return true;
    return false;
}

static void find(struct findings *findings, const struct report *report)
{
    EACH_ITEM (use, report->devices.devices) {
        if (findings_explain(findings, use) || has_unused_uploads(findings, report, use->device) ||
            !use->compute_ns || use->untimed_splits || use->transfer_ns <= use->compute_ns ||
            use->transfer_ns < FINDING_TIME_MIN_NS)
            continue;
        struct finding *finding =
            findings_add(findings, use->transfer_ns, use->busy_ns + use->idle_ns,
                         "Keep data on the device between kernels.");
        finding->message = heap_format(
            "%s spent %s on %s of %s in all, and %s on computing",
            words_for_device(report->model, use->device), show_time(use->transfer_ns).text,
            show_count(use->transfers, "transfer").text, show_bytes(use->transferred_bytes).text,
            show_time(use->compute_ns).text);
        put_device_use(&finding->evidence, report, use);
    }
}

const struct finding_type finding_transfer_bound = {
    .kind = "transfer_bound", .needs_true_times = true, .find = find};
