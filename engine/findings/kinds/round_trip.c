/* Data goes to the host, and comes back to a device unchanged. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

/* NULL if no node of its graph reads it. */
static const char *reader_of(const struct upload *upload)
{
    const struct graph *graph = upload->sums->graph;
    uint64_t uploaded = node_result(&graph->nodes.items[upload->node]);
    for (size_t i = upload->node + 1; i < graph->nodes.count; i++)
        EACH_ITEM (input, graph->nodes.items[i].inputs)
            if (*input == uploaded)
                return graph->nodes.items[i].op;
    return NULL;
}

static void add(struct findings *findings, const struct report *report,
                const struct device_use *use, const struct upload *upload)
{
    const char *from = node_details_of(upload->sums, upload->node)->uploads.returned_from,
               *to = reader_of(upload);
    struct finding *finding = findings_add(findings, upload->time_ns, use->busy_ns + use->idle_ns,
                                           "Hand the buffer itself to the next kernel, or copy it "
                                           "on the device with clEnqueueCopyBuffer.");
    finding->explains = use;
    heap_append(&finding->message, "%s went to the host and came back unchanged",
                show_bytes(upload->bytes / upload->count).text);
    if (from)
        heap_append(&finding->message, ", from %s", from);
    if (to)
        heap_append(&finding->message, "%s to %s", from ? "" : ", on its way", to);
    heap_append(&finding->message, ": in %" PRIu64 " of %s out of %s%s, which alone took %s",
                upload->samples.returns, show_count(upload->samples.sampled, "sample").text,
                show_count(upload->count, "upload").text,
                words_for_site(upload->sums->graph->nodes.items[upload->node].site).text,
                show_time(upload->time_ns).text);
    put_upload(&finding->evidence, report, upload);
    row_put(&finding->evidence, "bytes", value_bytes(upload->bytes / upload->count));
    row_put(&finding->evidence, "from", value_text(from));
    row_put(&finding->evidence, "to", value_text(to));
}

static void find(struct findings *findings, const struct report *report)
{
    EACH_ITEM (use, report->devices.devices)
        EACH_ITEM (upload, report->devices.uploads)
            if (upload->device == use->device && upload_is_round_trip(upload))
                add(findings, report, use, upload);
}

const struct finding_type finding_round_trip = {.kind = "round_trip", .find = find};
