/* What did not run on the accelerator? */
#include "engine/findings/questions/questions.h"

void put_fallback(struct row *row, const struct report *report, const struct fallback_cost *cost)
{
    struct op_signature signature = op_signature_shown(cost->sums, cost->node);
    row_put(row, "op", value_text(cost->sums->graph->nodes.items[cost->node].op));
    row_put_copy(row, "types", value_text(words_for_types(&signature).text));
    row_put(row, "reason", value_text(cause_names[cost->cause]));
    put_device(row, "device", report->model, cost->device);
    row_put(row, "graphs", value_numbers(cost->graphs.items, cost->graphs.count));
    row_put(row, "nodes", value_number(cost->nodes));
    row_put(row, "followers", value_number(cost->followers));
    row_put(row, "time_ns", value_ns(cost->time_ns));
    row_put(row, "copy_ns", value_ns(cost->copy_ns));
    row_put(row, "share", value_share(cost->time_ns + cost->copy_ns, report->totals->time_ns));
    row_put(row, "copied_bytes", value_bytes(cost->copied_bytes));
    row_put(row, "graph", value_number(cost->sums->graph->id));
    put_node(row, "node", report->model, cost->sums, cost->node);
    if (cost->accepted)
        put_node(row, "accepted_node", report->model, cost->accepted, cost->accepted_node);
}

void put_placement_change(struct row *row, const struct report *report,
                          const struct placement_change *change)
{
    row_put(row, "graph_before", value_number(change->before->graph->id));
    row_put(row, "graph_after", value_number(change->after->graph->id));
    put_device(row, "from", report->model, change->nodes ? change->from : ABSENT);
    put_device(row, "to", report->model, change->nodes ? change->to : ABSENT);
    row_put(row, "nodes", value_number(change->nodes));
    row_put(row, "follows_size", value_flag(change->follows_size));
}

FILLER(fill_fallback, struct fallback_cost, put_fallback)
FILLER(fill_change, struct placement_change, put_placement_change)

static void put(struct row *answers, const struct report *report)
{
    row_put_table(answers, "fallbacks", TABLE_OF(report->fallbacks, fill_fallback, report));
    row_put_table(answers, "placement_changes", TABLE_OF(report->placements, fill_change, report));
}

static void say(struct texts *lines, const struct report *report, bool in_full)
{
    bool offloads = false;
    uint64_t cost_ns = 0, bytes = 0;
    EACH_ITEM (sums, report->totals->graphs)
        EACH_ITEM (split, (*sums)->graph->splits)
            offloads |= model_is_offload_device(report->model, split->device);
    EACH_ITEM (cost, report->fallbacks) {
        cost_ns += cost->time_ns + cost->copy_ns;
        bytes += cost->copied_bytes;
    }
    if (report->fallbacks.count && !bytes)
        TEXTS_ADD(lines, "falling back to the CPU took %s of the time",
                  SHARE_TEXT(cost_ns, report->totals->time_ns));
    else if (report->fallbacks.count)
        TEXTS_ADD(lines, "falling back to the CPU took %s of the time, and copied %s",
                  SHARE_TEXT(cost_ns, report->totals->time_ns), show_bytes(bytes).text);
    else if (offloads)
        TEXTS_ADD(lines, "nothing fell back to the CPU");
    else if (report->threads.pools.count)
        TEXTS_ADD(lines, "ggml used no device with memory of its own");
    size_t said = 0;
    EACH_ITEM (change, report->placements)
        if (change->follows_size && said++ < (in_full ? FULL_ITEMS : BRIEF_ITEMS))
            TEXTS_ADD(
                lines,
                "changed with the size of the batch: graph %zu has %s more on %s than graph %zu",
                change->after->graph->id, show_count(change->nodes, "node").text,
                words_for_device(report->model, change->to), change->before->graph->id);
}

const struct question question_placement = {.topic = "placement", .put = put, .say = say};
