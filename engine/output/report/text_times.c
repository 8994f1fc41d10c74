/* The report's tables of time. */
#include "engine/analysis/flow.h"
#include "engine/analysis/parts.h"
#include "engine/base/scope.h"
#include "engine/base/units.h"
#include "engine/output/grid.h"
#include "engine/output/report/report_formats.h"
#include "engine/output/report/words.h"

#include <inttypes.h>

enum { BRIEF_PHASES = 2, BRIEF_ROWS = 4, FULL_ROWS = 20, DEVICE_NAME_MAX = 16 };

static char *subject_of(const struct time_key *key)
{
    if (key->table == TABLE_OPS || key->table == TABLE_SHAPES) {
        if (key->is_whole)
            return key->op ? heap_format("%s (splits)", key->op) : heap_text("(whole splits)");
        return key->table == TABLE_OPS
                   ? heap_text(key->op)
                   : heap_format("%s %s", key->op, words_for_form(&key->form).text);
    }
    if (key->number == ABSENT)
        return heap_text("(several)");
    return key->table == TABLE_BLOCKS
               ? heap_text(part_names[key->number])
               : heap_format("%" PRIu64 " of graph %" PRIu64, key->number, key->graph);
}

static char *rate_or_null(double amount, uint64_t time_ns)
{
    return time_ns ? heap_format("%.1f", amount / (double)time_ns) : NULL;
}

static char *share_of(const struct phase *phase, uint64_t time_ns)
{
    return heap_format("%.1f%%", percent_of(time_ns, phase->time_ns));
}

/* Shapes are long, so they go last. */
static void add_row(struct grid *grid, const struct model *model, const struct phase *phase,
                    const struct time_row *row)
{
    const struct histogram *times = &row->times;
    if (row->key.table != TABLE_SHAPES)
        grid_add(grid, subject_of(&row->key));
    grid_add_right(grid, share_of(phase, times->sum));
    grid_add_right(grid, heap_format("%" PRIu64, times->count));
    grid_add_right(grid, heap_text(show_time(histogram_quantile(times, 50)).text));
    grid_add_right(grid, heap_text(show_time(histogram_quantile(times, 95)).text));
    grid_add_right(grid, heap_text(show_time(times->max).text));
    if (row->key.table <= TABLE_SHAPES) {
        grid_add_right(grid, rate_or_null(row->work.bytes, row->bytes_ns));
        grid_add_right(grid, rate_or_null(row->work.flops, row->flops_ns));
        grid_add(grid, row->key.device == ABSENT
                           ? NULL
                           : heap_format("%.*s", DEVICE_NAME_MAX,
                                         words_for_device(model, row->key.device)));
    }
    if (row->key.table == TABLE_SHAPES)
        grid_add(grid, subject_of(&row->key));
    grid_end_row(grid);
}

static void add_titles(struct grid *grid, enum table table)
{
    static const char *const subjects[] = {"op", "op, types and shapes", "layer", "block"};
    static const char *const titles[] = {"share", "count", "median", "p95",
                                         "max",   "GB/s",  "GFLOP/s"};
    if (table != TABLE_SHAPES)
        grid_add(grid, heap_text(subjects[table]));
    for (size_t i = 0; i < COUNT_OF(titles) - (table <= TABLE_SHAPES ? 0 : 2); i++)
        grid_add_right(grid, heap_text(titles[i]));
    if (table <= TABLE_SHAPES)
        grid_add(grid, heap_text("device"));
    if (table == TABLE_SHAPES)
        grid_add(grid, heap_text(subjects[table]));
    grid_end_row(grid);
}

static void add_remainder(struct grid *grid, const struct phase *phase, const char *name,
                          uint64_t time_ns)
{
    if (!time_ns)
        return;
    grid_add(grid, heap_text(name));
    grid_add_right(grid, share_of(phase, time_ns));
    grid_end_row(grid);
}

static void write_table(struct page page, const struct model *model, const struct phase *phase,
                        enum table table)
{
    const struct time_rows *rows = &phase->tables[table];
    size_t limit = !page.in_full ? BRIEF_ROWS : table == TABLE_SHAPES ? FULL_ROWS : SIZE_MAX;
    struct grid grid = {0};
    uint64_t others_ns = 0;
    add_titles(&grid, table);
    for (size_t i = 0; i < rows->count; i++) {
        if (i < limit)
            add_row(&grid, model, phase, rows->items[i]);
        else
            others_ns += rows->items[i]->times.sum;
    }
    if (table == TABLE_OPS)
        add_remainder(&grid, phase, "(other ops)", others_ns);
    if (table == TABLE_OPS || table == TABLE_BLOCKS)
        add_remainder(&grid, phase, "(in no node)", phase->unaccounted_ns);
    grid_write(&grid, page.out, "    ");
    if (table == TABLE_SHAPES && rows->count > limit)
        fprintf(page.out, "    and %zu more, which --json gives\n", rows->count - limit);
}

void report_write_blocks(FILE *out, const char *lead, const uint64_t *time_ns, uint64_t whole_ns)
{
    for (enum part part = 0; part < PART_COUNT; part++) {
        double share = percent_of(time_ns[part], whole_ns);
        if (share < 0.5)
            continue;
        fprintf(out, "%s %s %s", lead, part_names[part], words_for_share(share).text);
        lead = ",";
    }
    fputs(*lead == ',' ? "\n" : "", out);
}

static void write_blocks_in_brief(FILE *out, const struct phase *phase)
{
    uint64_t time_ns[PART_COUNT] = {0};
    EACH_ITEM (row, phase->tables[TABLE_BLOCKS]) {
        if ((*row)->key.number != ABSENT)
            time_ns[(*row)->key.number] = (*row)->times.sum;
        else if (percent_of((*row)->times.sum, phase->time_ns) > 1)
            return; /* it cannot be divided, so the others would mislead */
    }
    report_write_blocks(out, "    blocks:", time_ns, phase->time_ns);
}

/* Of the graph whose layer took the most. Medians keep a warm-up out of it. */
static void write_layers_in_brief(FILE *out, const struct phase *phase)
{
    const struct time_row *heaviest = NULL;
    EACH_ITEM (row, phase->tables[TABLE_LAYERS])
        if ((*row)->key.number != ABSENT && (!heaviest || (*row)->times.sum > heaviest->times.sum))
            heaviest = *row;
    if (!heaviest)
        return;
    AUTO(histogram_fini) struct histogram medians = {0};
    uint64_t slowest = 0;
    EACH_ITEM (row, phase->tables[TABLE_LAYERS]) {
        if ((*row)->key.number == ABSENT || (*row)->key.graph != heaviest->key.graph)
            continue;
        uint64_t median_ns = histogram_quantile(&(*row)->times, 50);
        slowest = median_ns > medians.max ? (*row)->key.number : slowest;
        histogram_add(&medians, median_ns);
    }
    fprintf(out, "    layers: %" PRIu64 " timed in graph %" PRIu64 ", about %s each;",
            medians.count, heaviest->key.graph, show_time(histogram_quantile(&medians, 50)).text);
    fprintf(out, " the slowest is %" PRIu64 ", with %s\n", slowest, show_time(medians.max).text);
}

static void write_phase(struct page page, const struct model *model, const struct phase *phase)
{
    fputc('\n', page.out);
    page_put(page, INK_BOLD, "  %s", phase_name(phase->runtime, phase->batch));
    fprintf(page.out, ": %s", show_time(phase->time_ns).text);
    if (phase->runs.count)
        fprintf(page.out, " in %s of %s; median %s, p95 %s, max %s",
                show_count(phase->runs.count, "run").text,
                show_count(phase->graphs.count, "graph").text,
                show_time(histogram_quantile(&phase->runs, 50)).text,
                show_time(histogram_quantile(&phase->runs, 95)).text,
                show_time(phase->runs.max).text);
    fputc('\n', page.out);
    write_table(page, model, phase, TABLE_OPS);
    for (enum table table = TABLE_SHAPES; page.in_full && table < TABLE_COUNT; table++) {
        if (phase->tables[table].count) {
            fputc('\n', page.out);
            write_table(page, model, phase, table);
        }
    }
    if (!page.in_full) {
        write_blocks_in_brief(page.out, phase);
        write_layers_in_brief(page.out, phase);
    }
}

void report_write_times(struct page page, const struct report *report)
{
    const struct times *times = &report->times;
    for (size_t i = 0; i < times->phases.count; i++) {
        const struct phase *phase = &times->phases.items[i];
        if (page.in_full || i < BRIEF_PHASES) {
            write_phase(page, report->model, phase);
        } else {
            page_put(page, INK_PLAIN, "  and %s: %s", phase_name(phase->runtime, phase->batch),
                     show_time(phase->time_ns).text);
            fputc('\n', page.out);
        }
    }
}
