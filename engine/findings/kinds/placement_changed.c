/* A topology ran on other devices later on, and not because its batch had another size. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

/* The op that a device had run in the earlier graph, and refuses in the later; or NULL. */
static const struct fallback_cost *find_refusal(const struct report *report,
                                                const struct placement_change *change)
{
    EACH_ITEM (cost, report->fallbacks) {
        bool is_before = false, is_after = false;
        EACH_ITEM (graph, cost->graphs) {
            is_before |= *graph == change->before->graph->id;
            is_after |= *graph == change->after->graph->id;
        }
        if (cost->cause == CAUSE_UNSUPPORTED && is_after && !is_before)
            return cost;
    }
    return NULL;
}

static void add(struct findings *findings, const struct report *report,
                const struct placement_change *change)
{
    const struct graph_totals *before = change->before, *after = change->after;
    uint64_t before_ns = before->time.time_ns / before->runs,
             after_ns = after->time.time_ns / after->runs;
    const struct fallback_cost *refusal = find_refusal(report, change);
    struct finding *finding = findings_add(
        findings, absent_if_zero(excess_of(after_ns, before_ns) * after->runs),
        report->totals->time_ns,
        refusal
            ? fallback_advice(refusal)
            : "See whether the model was loaded again with other settings, or memory ran short.");
    heap_append(&finding->message, "%s was later placed anew, as graph %zu",
                words_for_graph(before->graph).text, after->graph->id);
    if (change->nodes)
        heap_append(&finding->message, ", with %s moved from %s to %s",
                    show_count(change->nodes, "node").text,
                    words_for_device(report->model, change->from),
                    words_for_device(report->model, change->to));
    else
        heap_append(&finding->message, ", with nodes on other devices");
    heap_append(&finding->message, ": %s a run, then %s", show_time(before_ns).text,
                show_time(after_ns).text);
    put_placement_change(&finding->evidence, report, change);
    if (!refusal)
        return;
    const char *op = refusal->sums->graph->nodes.items[refusal->node].op;
    heap_append(&finding->message, "; %s refuses %s",
                words_for_device(report->model, refusal->device), op);
    if (refusal->accepted)
        heap_append(&finding->message, " for its size (%s)",
                    words_for_refused_size(report->model, refusal).text);
    row_put(&finding->evidence, "op", value_text(op));
}

static void find(struct findings *findings, const struct report *report)
{
    EACH_ITEM (change, report->placements)
        if (!change->follows_size)
            add(findings, report, change);
}

const struct finding_type finding_placement_changed = {.kind = "placement_changed", .find = find};
