/* Where did the first NaN come from? */
#include "engine/findings/questions/questions.h"

static void put_range(struct row *row, const struct totals *totals, const struct bad_value *bad,
                      const struct value_range *range)
{
    put_operand(row, totals, bad->sums, range->operand);
    row_put(row, "elements", value_number(range->elements));
    row_put(row, "nans", value_number(range->nans));
    row_put(row, "infinities", value_number(range->infinities));
    row_put(row, "negative_infinities", value_number(range->negative_infinities));
    row_put(row, "min", value_real(UNIT_NONE, range->min));
    row_put(row, "max", value_real(UNIT_NONE, range->max));
}

static void fill_input(struct row *row, const struct table *table, size_t index)
{
    const struct bad_value *bad = table->items;
    put_range(row, table->context, bad, &bad->inputs.items[index]);
}

void put_bad_value(struct row *row, const struct report *report, const struct bad_value *bad)
{
    row_put(row, "graph", value_number(bad->sums->graph->id));
    row_put(row, "run", value_number(bad->run));
    row_put(row, "runs", value_number(bad->runs));
    put_node(row, "node", report->model, bad->sums, bad->node);
    put_range(row_put_row(row, "result"), report->totals, bad, &bad->result);
    row_put_table(row, "inputs",
                  (struct table){.count = bad->inputs.count,
                                 .fill = fill_input,
                                 .context = report->totals,
                                 .items = bad});
}

char *bad_value_message(const struct bad_value *bad, const char *what, uint64_t count)
{
    const struct graph *graph = bad->sums->graph;
    char *text = heap_format("%s made the first %s, in run %" PRIu64 " of %s: %" PRIu64 " of %s",
                             words_for_node(graph, bad->node).text, what, bad->run,
                             words_for_graph(graph).text, count,
                             show_count(bad->result.elements, "value").text);
    EACH_ITEM (input, bad->inputs)
        heap_append(&text, "; input %s", words_for_range(graph, input).text);
    return text;
}

static void say(struct texts *lines, const struct report *report, bool in_full)
{
    const struct totals *totals = report->totals;
    if (totals->checked_runs)
        TEXTS_ADD(lines, "%" PRIu64 " of %s had a NaN", totals->first_nan.runs,
                  show_count(totals->checked_runs, "checked run").text);
    else if (report->model->profile && report->model->profile->capture.check_values)
        TEXTS_ADD(lines, "not checked: no ggml node could be run alone and read");
    else if (in_full && report->threads.pools.count)
        TEXTS_ADD(lines, "not checked; `graphtap run -p nan` looks for the first NaN");
}

const struct question question_values = {.topic = "values", .say = say};
