/* The same bytes are sent to a device in run after run. That explains its transfers. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

/* docs/questions/devices.md repeats these. */
enum { UPLOAD_PERCENT = 20, UPLOAD_MIN_BYTES = 65536, REPEATS_PERCENT = 80 };

static const char *advice_for(const struct upload *upload)
{
    if (!upload->is_constant)
        return "What does not change can stay on the device.";
    return upload->is_kept_on_cpu
               ? "Keep fewer tensors on the CPU if the device has room (llama.cpp: -ot, --cpu-moe, "
                 "--n-cpu-moe), or upload them less often with larger batches (-ub)."
               : "Offload more layers if the device has room (llama.cpp: -ngl), or upload them "
                 "less often with larger batches (-ub).";
}

static void add(struct findings *findings, const struct report *report,
                const struct device_use *use, const struct upload *upload)
{
    struct finding *finding =
        findings_add(findings, upload->time_ns, use->busy_ns + use->idle_ns, advice_for(upload));
    finding->explains = use;
    if (upload->is_constant)
        heap_append(&finding->message, "the same weights were uploaded in every run, in %s",
                    show_count(upload->count, "transfer").text);
    else
        heap_append(&finding->message,
                    "%s was uploaded %" PRIu64 " times, with the same bytes in %" PRIu64 " of %s,",
                    words_for_upload(upload).text, upload->count, upload->samples.repeats,
                    show_count(upload->samples.compared, "sample").text);
    heap_append(&finding->message, " to %s: %s in %s, %s of its time",
                words_for_device(report->model, upload->device), show_bytes(upload->bytes).text,
                show_time(upload->time_ns).text, show_share(finding->share).text);
    put_upload(&finding->evidence, report, upload);
}

static bool is_known_to_repeat(const struct upload *upload)
{
    return upload->is_constant ||
           (percent_of(upload->samples.repeats, upload->samples.compared) >= REPEATS_PERCENT &&
            !upload_is_round_trip(upload));
}

static void find(struct findings *findings, const struct report *report)
{
    EACH_ITEM (use, report->devices.devices)
        EACH_ITEM (upload, report->devices.uploads)
            if (upload->device == use->device && is_known_to_repeat(upload) &&
                upload->bytes / upload->count >= UPLOAD_MIN_BYTES &&
                percent_of(upload->time_ns, use->compute_ns + use->transfer_ns) >= UPLOAD_PERCENT)
                add(findings, report, use, upload);
}

const struct finding_type finding_repeated_upload = {
    .kind = "repeated_upload", .needs_true_times = true, .find = find};
