/* A diff for people. */
#include "engine/output/render/grid.h"
#include "engine/output/report/report_text.h"

enum { BRIEF_GRAPHS = 5, BRIEF_CHANGES = 20 };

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
    for (size_t i = 0, shown = 0; i < comparisons->count && (style.in_full || shown < BRIEF_GRAPHS);
         i++) {
        table_fill(comparisons, i, &row);
        if (value_exists(row_get(&row, "matched_nodes"))) {
            grid_add_row(&grid, columns, &row);
            shown++;
        }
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

void diff_write_text(struct text_style style, const struct diff *diff, const struct row *answer)
{
    for (enum side side = 0; side < SIDES; side++) {
        fputs(side == BEFORE ? "before: " : "after:  ", style.out);
        report_write_head(style, diff->totals[side], false);
    }
    if (diff->has_pairs)
        write_comparisons(style, row_get(answer, "comparisons").table);
    write_changes(style, diff, row_get(answer, "changes").table);
    fputc('\n', style.out);
    if (!diff->has_pairs)
        fputs("The captures have no timed graph in common.", style.out);
    else if (diff->slower_percent > 0)
        text_put(style, INK_BAD, "Slower by %.1f%%, beyond the noise.", diff->slower_percent);
    else
        text_put(style, INK_GOOD, "%s",
                 diff->changes.count ? "No slower overall, beyond the noise."
                                     : "No change beyond the noise.");
    fputc('\n', style.out);
    if (diff_leaves_doubt(diff))
        fputs("The machine alone could have made some of the difference, so that part does not "
              "count.\nMore runs, or a quieter machine, narrow the noise.\n",
              style.out);
}
