/* Work ran that could not be captured, or not in full. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

static void add(struct findings *findings, const char *cause, const char *remedy)
{
    struct finding *finding = findings_add(findings, ABSENT, 0, remedy);
    finding->message = heap_text(cause);
    row_put(&finding->evidence, "cause", value_text(cause));
}

/* A scheduler copies only between devices. */
static bool has_copies_from_nowhere(const struct totals *totals)
{
    bool has_copies = false;
    EACH_ITEM (sums, totals->graphs) {
        const struct graph *graph = (*sums)->graph;
        has_copies |= graph->nodes.count && graph->nodes.items[graph->nodes.count - 1].inserted;
    }
    EACH_ITEM (device, totals->model->devices)
        has_copies &= device->kind == DEVICE_KIND_CPU;
    return has_copies;
}

static void find(struct findings *findings, const struct report *report)
{
    EACH_ITEM (notice, report->model->notices)
        if (notice->remedy)
            add(findings, notice->text, notice->remedy);
    if (has_copies_from_nowhere(report->totals))
        add(findings,
            "the CPU's nodes read results of another device, whose work could not be hooked",
            "Use a build that has ggml and its backends as shared libraries.");
}

const struct finding_type finding_unseen = {.kind = "unseen", .comes_first = true, .find = find};
