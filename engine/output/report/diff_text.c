/* A diff for people. */
#include "engine/output/render/grid.h"
#include "engine/output/report/report_text.h"

enum { BRIEF_CHANGES = 20 };

static void write_comparisons(struct text_style style, const struct table *comparisons)
{
    static const struct column columns[] = {{"first_graph", "before"},
                                            {"second_graph", "after"},
                                            {"runs", NULL, true},
                                            {"threads", NULL, true},
                                            {"typical", "a typical run", true},
                                            {"change", NULL, true},
                                            {"noise", NULL, true},
                                            {0}};
    AUTO(row_fini) struct row row = {0};
    struct grid grid = {0};
    grid_add_titles(&grid, columns);
    for (size_t i = 0; i < comparisons->count; i++) {
        table_fill(comparisons, i, &row);
        if (value_exists(row_get(&row, "matched_nodes")))
            grid_add_row(&grid, columns, &row);
    }
    fputc('\n', style.out);
    grid_write(&grid, style.out, "  ");
}

static void write_changes(struct text_style style, const struct diff *diff,
                          const struct table *changes)
{
    AUTO(row_fini) struct row row = {0};
    fputs(changes->count ? "\n" : "", style.out);
    for (size_t i = 0; i < changes->count && (style.in_full || i < BRIEF_CHANGES); i++) {
        enum change_kind kind = diff->changes.items[i].kind;
        table_fill(changes, i, &row);
        text_put(style,
                 kind == CHANGE_SLOWER   ? INK_BAD
                 : kind == CHANGE_FASTER ? INK_GOOD
                                         : INK_BOLD,
                 "  %-7s", change_names[kind]);
        text_put(style, INK_PLAIN, " %9s", row_get(&row, "effect").text);
        text_put_line(style, "  ", row_get(&row, "message").text);
    }
    if (!style.in_full && changes->count > BRIEF_CHANGES)
        fprintf(style.out, "  and %zu more, which --all shows\n", changes->count - BRIEF_CHANGES);
}

static void write_phases(struct text_style style, const struct row *answer, bool has_several)
{
    static const struct column phase_columns[] = {{"capture"},
                                                  {"phase"},
                                                  {"model"},
                                                  {"before_ns", "before", true},
                                                  {"after_ns", "after", true},
                                                  {"per"},
                                                  {"change", NULL, true},
                                                  {"noise", NULL, true},
                                                  {"verdict"},
                                                  {0}},
                               difference_columns[] = {{"capture"},
                                                       {"what", "what differs"},
                                                       {"before"},
                                                       {"after"},
                                                       {0}};
    const struct table *tables[] = {row_get(answer, "differences").table,
                                    row_get(answer, "phases").table};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        struct grid grid = {0};
        if (!tables[i]->count)
            continue;
        grid_add_filled_columns(&grid, (i ? phase_columns : difference_columns) + !has_several,
                                tables[i]);
        fputc('\n', style.out);
        grid_write(&grid, style.out, "  ");
    }
}

static void write_verdict(struct text_style style, const struct diff *diff)
{
    size_t counts[VERDICT_COUNT] = {0};
    EACH_ITEM (phase, diff->phases)
        counts[phase->verdict]++;
    if (!diff->phases.count)
        fputs("The captures have no timed graph in common.", style.out);
    else if (counts[VERDICT_SLOWER])
        text_put(style, INK_BAD, "Slower by %.1f%%, beyond the noise.", diff_slower_percent(diff));
    else
        text_put(style, INK_GOOD, "%s",
                 diff->changes.count || counts[VERDICT_FASTER]
                     ? "No slower overall, beyond the noise."
                     : "No change beyond the noise.");
    fputc('\n', style.out);
    if (counts[VERDICT_UNKNOWN])
        fputs("A phase that is unknown has too few runs, or too much noise. More runs, or a "
              "quieter machine, narrow it.\n",
              style.out);
}

static void write_diffs(struct text_style style, struct diffs diffs, const struct row *answer)
{
    const struct diff *first = diffs.items;
    fputs("before: ", style.out);
    report_write_head(style, first->totals[BEFORE], false);
    EACH_ITEM (diff, diffs) {
        fputs("after:  ", style.out);
        report_write_head(style, diff->totals[AFTER], false);
    }
    write_phases(style, answer, diffs.count > 1);
    if (diffs.count > 1)
        return;
    if (first->phases.count && style.in_full)
        write_comparisons(style, row_get(answer, "comparisons").table);
    write_changes(style, first, row_get(answer, "changes").table);
    fputc('\n', style.out);
    write_verdict(style, first);
}

void diff_write_text(struct text_style style, struct diffs diffs, const struct row *answer)
{
    FILE *out = style.out;
    AUTO_FREE char *text = NULL;
    size_t size;
    style.out = heap_stream(&text, &size);
    write_diffs(style, diffs, answer);
    fclose(style.out);
    text_write_wrapped(out, text, style.width);
}
