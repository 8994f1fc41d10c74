/* Where does the time go? Each phase has tables of its ops, shapes, layers and blocks. */
#include "engine/analysis/parts.h"
#include "engine/findings/answers.h"
#include "engine/findings/questions/questions.h"

enum { DEVICE_NAME_MAX = 20 /* in a column for people */ };

static void put_times(struct row *row, const struct phase *phase, const struct histogram *times)
{
    row_put_histogram(row, times);
    row_put(row, "share", value_share(times->sum, phase->whole_ns));
}

static char *op_label(const struct op_times *op, bool with_signature)
{
    if (op->is_whole)
        return op->op ? heap_format("%s (splits)", op->op) : heap_text("(whole splits)");
    struct words name = words_for_kernel(op->op, op->has_namesake ? op->program : ABSENT);
    return with_signature
               ? heap_format("%s %s", name.text, words_for_signature(&op->signature).text)
               : heap_text(name.text);
}

static void put_op(struct row *row, const struct table *table, const struct op_times *op,
                   bool with_signature)
{
    AUTO_FREE char *label = op_label(op, with_signature);
    row_put_label(row, "subject", label);
    row_put(row, "op", value_text(op->op));
    row_put(row, "program", value_number(op->program));
    put_device(row, "device", table->context, op->device);
    if (op->device != ABSENT) {
        const char *whole = words_for_device(table->context, op->device);
        AUTO_FREE char *name = strlen(whole) > DEVICE_NAME_MAX
                                   ? heap_format("%.*s\u2026", DEVICE_NAME_MAX - 1, whole)
                                   : heap_text(whole);
        row_put_label(row, "short_device", name);
    }
    row_put(row, "whole_splits", value_if(op->is_whole, value_flag(true)));
    put_signature(row, &op->signature);
    put_times(row, table->items, &op->times);
    row_put(row, "gb_per_s", value_real(UNIT_NONE, op->work.bytes / (double)op->bytes_ns));
    row_put(row, "gflop_per_s", value_real(UNIT_NONE, op->work.flops / (double)op->flops_ns));
}

static void fill_op(struct row *row, const struct table *table, size_t index)
{
    put_op(row, table, TABLE_ITEM(struct phase, table, 0)->ops.items[index], false);
}

static void fill_shape(struct row *row, const struct table *table, size_t index)
{
    put_op(row, table, TABLE_ITEM(struct phase, table, 0)->shapes.items[index], true);
}

static void fill_layer(struct row *row, const struct table *table, size_t index)
{
    const struct group_times *layer = &TABLE_ITEM(struct phase, table, 0)->layers.items[index];
    AUTO_FREE char *label =
        heap_format("%" PRIu64 " of graph %" PRIu64, layer->number, layer->graph);
    row_put_label(row, "subject", layer->number == ABSENT ? "(several)" : label);
    row_put(row, "graph", value_number(layer->graph));
    row_put(row, "layer", value_number(layer->number));
    put_times(row, table->items, &layer->times);
}

static void fill_block(struct row *row, const struct table *table, size_t index)
{
    const struct group_times *block = &TABLE_ITEM(struct phase, table, 0)->blocks.items[index];
    bool is_several = block->number == ABSENT;
    row_put_label(row, "subject", is_several ? "(several)" : part_names[block->number]);
    row_put(row, "block", value_text(is_several ? "several" : part_names[block->number]));
    put_times(row, table->items, &block->times);
}

static void fill_phase(struct row *row, const struct table *table, size_t index)
{
    const struct phase *phase = TABLE_ITEM(struct phase, table, index);
    const struct {
        const char *key;
        struct table table;
    } tables[] = {{"ops", {.count = phase->ops.count, .fill = fill_op}},
                  {"shapes", {.count = phase->shapes.count, .fill = fill_shape}},
                  {"layers", {.count = phase->layers.count, .fill = fill_layer}},
                  {"blocks", {.count = phase->blocks.count, .fill = fill_block}}};
    row_put(row, "phase", value_text(phase->name));
    row_put(row, "model", value_text(phase->model));
    row_put(row, "tokens", value_number(absent_if_zero(phase->tokens)));
    row_put(row, "tokens_per_s", value_rate(phase->tokens, phase->tokens_ns));
    row_put(row, "runs_per_s", value_rate(phase->runs.count, phase->runs.sum));
    row_put(row, "graphs", value_numbers(phase->graphs.items, phase->graphs.count));
    if (phase->runs.count) {
        row_put_histogram(row, &phase->runs);
        row_put(row, "unaccounted_ns", value_ns(phase->unaccounted_ns));
    }
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        struct table own = tables[i].table;
        own.context = table->context;
        own.items = phase;
        row_put_table(row, tables[i].key, own);
    }
}

static void put(struct row *answers, const struct report *report)
{
    if (report->times)
        row_put_table(answers, "phases",
                      TABLE_OF(report->times->phases, fill_phase, report->model));
}

char *blocks_sentence(const uint64_t *time_ns, uint64_t whole_ns)
{
    char *text = NULL;
    for (enum part part = 0; part < PART_COUNT; part++)
        if (percent_of(time_ns[part], whole_ns) >= 0.5)
            heap_append(&text, "%s %s %s", text ? "," : "blocks:", part_names[part],
                        SHARE_TEXT(time_ns[part], whole_ns));
    return text;
}

static char *blocks_in_brief(const struct phase *phase)
{
    uint64_t time_ns[PART_COUNT] = {0};
    EACH_ITEM (block, phase->blocks) {
        if (block->number != ABSENT)
            time_ns[block->number] = block->times.sum;
        else if (percent_of(block->times.sum, phase->whole_ns) > 1)
            return NULL; /* It cannot be divided, so the others would mislead. */
    }
    return blocks_sentence(time_ns, phase->whole_ns);
}

/* Of the graph whose layer took the most. Medians keep a warm-up out of it. */
static char *layers_in_brief(const struct phase *phase)
{
    const struct group_times *heaviest = NULL;
    EACH_ITEM (layer, phase->layers)
        if (layer->number != ABSENT && (!heaviest || layer->times.sum > heaviest->times.sum))
            heaviest = layer;
    if (!heaviest)
        return NULL;
    AUTO(histogram_fini) struct histogram medians = {0};
    uint64_t slowest = 0;
    EACH_ITEM (layer, phase->layers) {
        if (layer->number == ABSENT || layer->graph != heaviest->graph)
            continue;
        uint64_t median_ns = histogram_quantile(&layer->times, 50);
        if (median_ns == ABSENT)
            return NULL;
        slowest = median_ns > medians.max ? layer->number : slowest;
        histogram_add(&medians, median_ns);
    }
    return heap_format("layers: %" PRIu64 " timed in graph %" PRIu64
                       ", about %s each; the slowest is %" PRIu64 ", with %s",
                       medians.count, heaviest->graph,
                       show_time(histogram_quantile(&medians, 50)).text, slowest,
                       show_time(medians.max).text);
}

struct texts phase_in_brief(const struct phase *phase)
{
    struct texts lines = {0};
    char *const sentences[] = {blocks_in_brief(phase), layers_in_brief(phase)};
    for (size_t i = 0; i < COUNT_OF(sentences); i++)
        if (sentences[i])
            LIST_APPEND(lines, sentences[i]);
    return lines;
}

const struct question question_time = {.topic = "time", .put = put};
