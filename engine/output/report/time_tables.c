/* The report's tables of time, for each phase. */
#include "engine/analysis/course.h"
#include "engine/base/scope.h"
#include "engine/output/render/grid.h"
#include "engine/output/report/report_text.h"

enum { BRIEF_PHASES = 2, BRIEF_ROWS = 4, FEW_ROWS = 3, FULL_SHAPES = 20 };
/* A narrower terminal gets fewer columns. */
enum { WIDE_WIDTH = 104, MEDIUM_WIDTH = 80 };
enum { SPARKS_MAX = 32, SPARKS_MIN = 4 };

// clang-format off
#define SHARE_COLUMNS {"share", NULL, true}, {"share", "", .is_bar = true}
#define TIME_COLUMNS SHARE_COLUMNS, {"count", NULL, true}, {"median_ns", "median", true}, \
                     {"p95_ns", "p95", true}, {"max_ns", "max", true}
#define RATE_COLUMNS {"gb_per_s", "GB/s", true}, {"gflop_per_s", "GFLOP/s", true}, {"short_device", "device"}
// clang-format on

/* Shapes are long, so they go last. */
static const struct column op_columns[] = {{"subject", "op"}, TIME_COLUMNS, RATE_COLUMNS, {0}},
                           medium_op_columns[] = {{"subject", "op"},
                                                  SHARE_COLUMNS,
                                                  {"median_ns", "median", true},
                                                  RATE_COLUMNS,
                                                  {0}},
                           narrow_op_columns[] = {{"subject", "op"}, SHARE_COLUMNS, {0}},
                           shape_columns[] = {TIME_COLUMNS,
                                              RATE_COLUMNS,
                                              {"subject", "op, types and shapes"},
                                              {0}},
                           layer_columns[] = {{"subject", "layer"}, TIME_COLUMNS, {0}},
                           block_columns[] = {{"subject", "block"}, TIME_COLUMNS, {0}};

static void add_remainder(struct grid *grid, const struct phase *phase, const char *name,
                          uint64_t time_ns)
{
    if (!time_ns)
        return;
    grid_add(grid, heap_text(name));
    grid_add_right(grid, heap_format("%.1f%%", percent_of(time_ns, phase->time_ns)));
    grid_add(grid, text_bar(percent_of(time_ns, phase->time_ns)));
    grid_end_row(grid);
}

static void write_ops(struct text_style style, const struct phase *phase, const struct row *row)
{
    size_t limit = style.in_full                          ? SIZE_MAX
                   : style.brevity < BREVITY_SHORT_TABLES ? BRIEF_ROWS
                                                          : FEW_ROWS;
    struct grid grid = {0};
    uint64_t others_ns = 0;
    grid_add_table(&grid,
                   !style.width || style.width >= WIDE_WIDTH ? op_columns
                   : style.width >= MEDIUM_WIDTH             ? medium_op_columns
                                                             : narrow_op_columns,
                   row_get(row, "ops").table, limit);
    for (size_t i = limit; i < phase->ops.count; i++)
        others_ns += phase->ops.items[i]->times.sum;
    add_remainder(&grid, phase, "(other ops)", others_ns);
    add_remainder(&grid, phase, "(in no node)", phase->unaccounted_ns);
    grid_write(&grid, style.out, "    ");
}

static void write_table(FILE *out, const struct phase *phase, const struct column *columns,
                        const struct table *table, size_t limit)
{
    struct grid grid = {0};
    if (!table->count)
        return;
    grid_add_table(&grid, columns, table, limit);
    if (columns == block_columns)
        add_remainder(&grid, phase, "(in no node)", phase->unaccounted_ns);
    fputc('\n', out);
    grid_write(&grid, out, "    ");
    if (table->count > limit)
        fprintf(out, "    and %zu more, which --json gives\n", table->count - limit);
}

static void write_course(struct text_style style, const struct course *course)
{
    uint64_t medians_ns[SPARKS_MAX], least_ns = ABSENT, most_ns = 0;
    size_t count =
        least_of(course->sample.count,
                 style.width && style.width < MEDIUM_WIDTH ? SPARKS_MAX / 2 : SPARKS_MAX);
    if (count < SPARKS_MIN)
        return;
    for (size_t i = 0; i < count; i++) {
        AUTO(histogram_fini) struct histogram times = {0};
        for (size_t k = i * course->sample.count / count;
             k < (i + 1) * course->sample.count / count; k++)
            histogram_add(&times, course->sample.items[k].time_ns);
        medians_ns[i] = histogram_quantile(&times, 50);
        least_ns = least_of(least_ns, medians_ns[i]);
        most_ns = greatest_of(most_ns, medians_ns[i]);
    }
    AUTO_FREE char *sparks = text_sparkline(medians_ns, count);
    fprintf(style.out, "    runs over time: %s %s to %s\n", sparks, show_time(least_ns).text,
            show_time(most_ns).text);
}

static void write_phase(struct text_style style, const struct phase *phase, const struct row *row,
                        const struct report *report)
{
    fputc('\n', style.out);
    text_put(style, INK_BOLD, "  %s", phase->name);
    if (phase->model && report->identity.models.count > 1)
        text_put(style, INK_BOLD, " of %s", phase->model);
    fprintf(style.out, ": %s", show_time(phase->time_ns).text);
    if (phase->runs.count)
        fprintf(style.out, " in %s of %s; median %s, p95 %s, max %s",
                show_count(phase->runs.count, "run").text,
                show_count(phase->graphs.count, "graph").text,
                show_time(histogram_quantile(&phase->runs, 50)).text,
                show_time(histogram_quantile(&phase->runs, 95)).text,
                show_time(phase->runs.max).text);
    fputc('\n', style.out);
    EACH_ITEM (course, report->courses->all)
        if (course->model == phase->model && strcmp(course->phase, phase->name) == 0)
            write_course(style, course);
    write_ops(style, phase, row);
    if (style.brevity >= BREVITY_SHORT_TABLES)
        return;
    if (style.in_full) {
        write_table(style.out, phase, shape_columns, row_get(row, "shapes").table, FULL_SHAPES);
        write_table(style.out, phase, layer_columns, row_get(row, "layers").table, SIZE_MAX);
        write_table(style.out, phase, block_columns, row_get(row, "blocks").table, SIZE_MAX);
        return;
    }
    /* A kernel that runs with several work sizes is best judged for each. */
    if (phase->shapes.count > phase->ops.count && phase->shapes.items[0]->signature.work_items)
        write_table(style.out, phase, shape_columns, row_get(row, "shapes").table, BRIEF_ROWS);
    AUTO(texts_fini) struct texts lines = phase_in_brief(phase);
    EACH_ITEM (line, lines)
        text_put_line(style, "    ", *line);
}

void report_write_times(struct text_style style, const struct answers *answers)
{
    const struct table *phases = row_get(&answers->data, "phases").table;
    AUTO(row_fini) struct row row = {0};
    for (size_t i = 0; i < phases->count; i++) {
        const struct phase *phase = &answers->report.times->phases.items[i];
        if (style.in_full || i < (style.brevity < BREVITY_ONE_TABLE ? BRIEF_PHASES : 1)) {
            table_fill(phases, i, &row);
            write_phase(style, phase, &row, &answers->report);
        } else {
            text_put(style, INK_PLAIN, "  and %s%s%s: %s", phase->name, phase->model ? " of " : "",
                     phase->model ? phase->model : "", show_time(phase->time_ns).text);
            fputc('\n', style.out);
        }
    }
}

void report_write_groups(struct text_style style, const struct answers *answers)
{
    static const struct column columns[] = {{"model"},
                                            {"phase"},
                                            {"threads", NULL, true},
                                            {"tokens", NULL, true},
                                            {"kv_length", NULL, true},
                                            {"layer", NULL, true},
                                            {"kernel"},
                                            {"program", NULL, true},
                                            {"site"},
                                            {"runs", NULL, true},
                                            {"launches", NULL, true},
                                            {"time_ns", "time", true},
                                            {"mean_ns", "a run", true},
                                            {"tokens_per_s", "tokens/s", true},
                                            {"stack"},
                                            {0}};
    const struct table *groups = row_get(&answers->data, "groups").table;
    struct grid grid = {0};
    grid_add_filled_columns(&grid, columns, groups);
    fputs(groups->count ? "\n" : "\n  No timed work has these keys.\n", style.out);
    grid_write(&grid, style.out, "  ");
}
