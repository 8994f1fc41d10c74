/* Where does the memory go? */
#include "engine/findings/questions/questions.h"

enum { FULL_GRAPHS = 4 };

static void fill_buffer(struct row *row, const struct table *table, size_t index)
{
    const struct reach *reach = &TABLE_ITEM(struct memory_use, table, 0)->reaches.items[index];
    fields_put(row, subject_of(table->context, NULL, SCOPE_BUFFER, reach->buffer));
    row_put(row, "highest_offset", value_bytes(reach->end_bytes));
}

static void fill_tensor(struct row *row, const struct table *table, size_t index)
{
    const struct memory_use *use = table->items;
    put_operand(row, table->context, use->sums, use->alive.items[index].operand);
    row_put(row, "bytes", value_bytes(use->alive.items[index].bytes));
}

void put_memory_use(struct row *row, const struct report *report, const struct memory_use *use)
{
    row_put(row, "graph", value_number(use->sums->graph->id));
    row_put(row, "phase", value_text(use->sums->graph->phase));
    row_put(row, "peak_bytes", value_bytes(use->peak_bytes));
    put_node(row, "node", report->model, use->sums, use->peak_node);
    row_put_table(row, "buffers",
                  (struct table){.count = use->reaches.count,
                                 .fill = fill_buffer,
                                 .context = report->totals,
                                 .items = use});
    row_put(row, "tensors_alive", value_number(use->alive.count));
    row_put_table(row, "tensors",
                  (struct table){.count = use->alive.count,
                                 .fill = fill_tensor,
                                 .context = report->totals,
                                 .items = use});
}

FILLER(fill_use, struct memory_use, put_memory_use)

static void put(struct row *answers, const struct report *report)
{
    row_put_table(answers, "memory", TABLE_OF(report->memory, fill_use, report));
}

static void say_peak(struct texts *lines, const struct totals *totals, const struct memory_use *use,
                     size_t tensors)
{
    const struct graph *graph = use->sums->graph;
    TEXTS_ADD(lines, "%s peaks at %s, at %s", words_for_graph(graph).text,
              show_bytes(use->peak_bytes).text, words_for_node(graph, use->peak_node).text);
    for (size_t i = 0; i < use->alive.count && i < tensors; i++)
        TEXTS_ADD(lines, "  %s", words_for_tensor(use->sums, &use->alive.items[i]).text);
    EACH_ITEM (reach, use->reaches) {
        const struct buffer *buffer = totals->buffers.items[reach->buffer].buffer;
        TEXTS_ADD(lines, "the highest offset in use is %s, in the compute buffer %s (%s)",
                  show_bytes(reach->end_bytes).text, *buffer->name ? buffer->name : "with no name",
                  show_bytes(buffer->bytes).text);
    }
}

static void say(struct texts *lines, const struct report *report, bool in_full)
{
    const struct totals *totals = report->totals;
    for (size_t i = 0; i < report->memory.count && i < (in_full ? FULL_GRAPHS : 1); i++)
        say_peak(lines, totals, &report->memory.items[i], in_full ? FULL_ITEMS : BRIEF_ITEMS);
    for (size_t i = 0; i < totals->devices.count; i++)
        if (totals->devices.items[i].peak_bytes)
            TEXTS_ADD(lines, "at most %s was allocated on %s",
                      show_bytes(totals->devices.items[i].peak_bytes).text,
                      model_device_name(report->model, i));
}

const struct question question_memory = {.topic = "memory", .put = put, .say = say};
