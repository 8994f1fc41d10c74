/* Data is uploaded again and again, and overwritten or released before anything reads it. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

/* docs/questions/opencl.md repeats these. */
enum { UPLOADS_MIN = 8, BUSY_PERCENT = 10, ALL_PERCENT = 1 };

static void add(struct findings *findings, const struct report *report,
                const struct device_use *use, const struct unused_upload *upload)
{
    struct finding *finding =
        findings_add(findings, upload->time_ns, use->busy_ns + use->idle_ns,
                     "Leave the upload out, or check that the kernel is given this buffer.");
    finding->message =
        heap_format("%s was uploaded %" PRIu64 " times%s and never read, which took %s",
                    show_bytes(upload->bytes).text, upload->count,
                    words_for_site(upload->site).text, show_time(upload->time_ns).text);
    put_device(&finding->evidence, "device", report->model, upload->device);
    row_put(&finding->evidence, "count", value_number(upload->count));
    row_put(&finding->evidence, "bytes", value_bytes(upload->bytes));
    row_put(&finding->evidence, "copied_bytes", value_bytes(upload->count * upload->bytes));
    put_site(&finding->evidence, upload->site);
}

/* A device that runs no kernel is only having its transfers measured. */
static void find(struct findings *findings, const struct report *report)
{
    EACH_ITEM (use, report->devices.devices)
        EACH_ITEM (upload, report->totals->api.unused_uploads)
            if (upload->device == use->device && upload->count >= UPLOADS_MIN && use->compute_ns &&
                (percent_of(zero_if_absent(upload->time_ns), use->busy_ns) >= BUSY_PERCENT ||
                 percent_of(zero_if_absent(upload->time_ns), use->busy_ns + use->idle_ns) >=
                     ALL_PERCENT))
                add(findings, report, use, upload);
}

const struct finding_type finding_unused_upload = {.kind = "unused_upload", .find = find};
