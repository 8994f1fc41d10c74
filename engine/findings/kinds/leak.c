/* The number of live objects from one place rises with the program's work. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

static const char *const nouns[OBJECT_KIND_COUNT] = {
    [OBJECT_KIND_UNKNOWN] = "object",     [OBJECT_KIND_CONTEXT] = "context",
    [OBJECT_KIND_QUEUE] = "queue",        [OBJECT_KIND_PROGRAM] = "program",
    [OBJECT_KIND_KERNEL] = "kernel",      [OBJECT_KIND_MEMORY] = "buffer",
    [OBJECT_KIND_SVM] = "SVM allocation", [OBJECT_KIND_SAMPLER] = "sampler",
    [OBJECT_KIND_EVENT] = "event"};

static void find(struct findings *findings, const struct report *report)
{
    EACH_ITEM (leak, report->totals->api.leaks) {
        if (!leak->is_growing)
            continue;
        struct finding *finding = findings_add(
            findings, ABSENT, 0,
            leak->kind == OBJECT_KIND_EVENT
                ? "Release each event that an enqueue returns, or pass NULL for it."
                : "Release each one when it is no longer needed, or make one and use it again.");
        heap_append(&finding->message, "%s", show_count(leak->site_count, nouns[leak->kind]).text);
        if (leak->site_bytes != ABSENT)
            heap_append(&finding->message, " (%s)", show_bytes(leak->site_bytes).text);
        heap_append(&finding->message, " were made%s as the work went on, and %s released",
                    words_for_site(leak->site).text,
                    model_has_ended(report->model) ? "never" : "have not been");
        row_put(&finding->evidence, "kind", value_text(object_kind_names[leak->kind]));
        row_put(&finding->evidence, "count", value_number(leak->site_count));
        row_put(&finding->evidence, "bytes", value_bytes(leak->site_bytes));
        put_site(&finding->evidence, leak->site);
    }
}

const struct finding_type finding_leak = {.kind = "leak", .find = find};
