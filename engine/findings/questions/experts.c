/* Which experts did each layer of a mixture choose? */
#include "engine/findings/questions/questions.h"

static void put_choices(struct row *row, const struct report *report,
                        const struct expert_counts *choices)
{
    (void)report;
    row_put(row, "graph", value_number(choices->graph));
    row_put(row, "layer", value_number(choices->layer));
    row_put(row, "node", value_number(choices->node));
    row_put(row, "counts", value_numbers(choices->counts.items, choices->counts.count));
}

FILLER(fill_choices, struct expert_counts, put_choices)

static void put(struct row *answers, const struct report *report)
{
    if (report->totals->experts.count)
        row_put_table(answers, "experts", TABLE_OF(report->totals->experts, fill_choices, report));
}

static char *sentence_of(const struct expert_counts *choices)
{
    const struct numbers *counts = &choices->counts;
    uint64_t all = 0, unused = 0, most = 0;
    for (size_t i = 0; i < counts->count; i++) {
        all += counts->items[i];
        unused += !counts->items[i];
        most = counts->items[i] > counts->items[most] ? i : most;
    }
    return heap_format("layer %" PRIu64 " of graph %" PRIu64 ": expert %" PRIu64
                       " got %s of %s, and %" PRIu64 " of %zu got none",
                       choices->layer, choices->graph, most, SHARE_TEXT(counts->items[most], all),
                       show_count(all, "choice").text, unused, counts->count);
}

static void say(struct texts *lines, const struct report *report, bool in_full)
{
    size_t count = report->totals->experts.count,
           said = in_full ? count : least_of(count, FULL_ITEMS);
    for (size_t i = 0; i < said; i++)
        LIST_APPEND(*lines, sentence_of(&report->totals->experts.items[i]));
    if (said < count)
        TEXTS_ADD(lines, "and %zu more, which `graphtap report --all` shows", count - said);
}

const struct question question_experts = {.topic = "experts", .put = put, .say = say};
