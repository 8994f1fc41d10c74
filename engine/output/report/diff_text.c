/* A diff for people. */
#include "engine/base/scope.h"
#include "engine/base/units.h"
#include "engine/output/grid.h"
#include "engine/output/report/report_formats.h"
#include "engine/output/report/words.h"

#include <inttypes.h>
#include <math.h>

enum { BRIEF_GRAPHS = 5, BRIEF_CHANGES = 20 };

static struct shown time_of(double time_ns)
{
    return show_time((uint64_t)fmin(fabs(time_ns), 0x1p63));
}

static char *growth_of(const double *time_ns)
{
    double ratio = time_ns[AFTER] / time_ns[BEFORE];
    return !isfinite(ratio) ? NULL
           : ratio >= 2     ? heap_format("%.1f times", ratio)
                            : heap_format("%+.0f%%", 100 * (ratio - 1));
}

static void say_subject(FILE *out, const struct comparison *comparison, const struct change *change)
{
    enum side side = change->nodes[AFTER] != ABSENT || !comparison->graphs[BEFORE] ? AFTER : BEFORE;
    const struct graph *graph = comparison->graphs[side];
    fprintf(out, "%s: ", phase_name(graph->runtime, graph->batch));
    if (change->extent == EXTENT_GRAPH && change->kind <= CHANGE_FASTER) {
        fputs("the whole run", out);
    } else if (change->extent == EXTENT_GRAPH) {
        fprintf(out, "graph %zu, of %s", graph->id, show_count(graph->nodes.count, "node").text);
    } else if (change->extent == EXTENT_REST) {
        fputs("whole splits, copies and the time between nodes", out);
    } else if (change->count == 1) {
        fputs(words_for_node(graph, change->nodes[side]).text, out);
    } else {
        struct form form = form_shown(graph, change->nodes[side]);
        fprintf(out, "%s (%s%s%s)", graph->nodes.items[change->nodes[side]].op,
                show_count(change->count, "node").text,
                change->extent == EXTENT_SHAPE ? " of " : "",
                change->extent == EXTENT_SHAPE ? words_for_form(&form).text : "");
    }
}

static void say_difference(FILE *out, const struct diff *diff, const struct change *change)
{
    const struct comparison *comparison = &diff->comparisons.items[change->comparison];
    for (enum side side = 0; side < SIDES && change->kind >= CHANGE_MOVED; side++) {
        const struct graph *graph = comparison->graphs[side];
        struct form form = form_shown(graph, change->nodes[side]);
        fputs(side == BEFORE ? " from " : " to ", out);
        if (change->kind == CHANGE_MOVED)
            fputs(words_for_device(diff->models[side],
                                   graph->nodes.items[change->nodes[side]].device),
                  out);
        else
            fprintf(
                out, "[%s]",
                (change->kind == CHANGE_RESIZED ? words_for_form : words_for_types)(&form).text);
    }
}

char *change_message(const struct diff *diff, const struct change *change)
{
    const double *time_ns = change->time_ns;
    char *message;
    size_t size;
    FILE *out = heap_stream(&message, &size);
    say_subject(out, &diff->comparisons.items[change->comparison], change);
    say_difference(out, diff, change);
    if (change->kind <= CHANGE_FASTER) {
        AUTO_FREE char *growth = growth_of(time_ns);
        fprintf(out, ", %s to %s a run%s%s%s", time_of(time_ns[BEFORE]).text,
                time_of(time_ns[AFTER]).text, growth ? " (" : "", growth ? growth : "",
                growth ? ")" : "");
        if (fabs(change->peers_change) >= 0.05)
            fprintf(out, ", against %+.0f%% for the nodes like it", 100 * change->peers_change);
    } else if (change->kind <= CHANGE_REMOVED && !isnan(change->effect_ns)) {
        fprintf(out, ", %s a run", time_of(time_ns[BEFORE] + time_ns[AFTER]).text);
    }
    fclose(out);
    return message;
}

static void add_comparison(struct grid *grid, const struct comparison *comparison)
{
    const struct graph *before = comparison->graphs[BEFORE], *after = comparison->graphs[AFTER];
    bool has_threads =
        comparison->threads[BEFORE] != ABSENT && comparison->threads[AFTER] != ABSENT;
    grid_add(grid, heap_text(words_for_graph(before).text));
    grid_add(grid, heap_text(words_for_graph(after).text));
    grid_add_right(grid, heap_format("%" PRIu64 ", %" PRIu64, comparison->runs[BEFORE],
                                     comparison->runs[AFTER]));
    grid_add_right(grid, has_threads
                             ? heap_format("%" PRIu64 ", %" PRIu64, comparison->threads[BEFORE],
                                           comparison->threads[AFTER])
                             : NULL);
    grid_add_right(grid, heap_format("%s, %s", time_of(comparison->time_ns[BEFORE]).text,
                                     time_of(comparison->time_ns[AFTER]).text));
    grid_add_right(grid, growth_of(comparison->time_ns));
    grid_add_right(grid, heap_format("%.0f%%", 100 * comparison->noise));
    grid_end_row(grid);
}

static void write_comparisons(struct page page, const struct diff *diff)
{
    static const char *const titles[] = {"before",        "after",  "runs", "threads",
                                         "a typical run", "change", "noise"};
    struct grid grid = {0};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        (i < SIDES ? grid_add : grid_add_right)(&grid, heap_text(titles[i]));
    grid_end_row(&grid);
    EACH_ITEM (comparison, diff->comparisons)
        if (comparison->graphs[BEFORE] && comparison->graphs[AFTER] &&
            (count++ < BRIEF_GRAPHS || page.in_full))
            add_comparison(&grid, comparison);
    fputc('\n', page.out);
    grid_write(&grid, page.out, "  ");
}

static void write_changes(struct page page, const struct diff *diff)
{
    size_t count = diff->changes.count;
    fputs(count ? "\n" : "", page.out);
    for (size_t i = 0; i < count && (page.in_full || i < BRIEF_CHANGES); i++) {
        const struct change *change = &diff->changes.items[i];
        AUTO_FREE char *message = change_message(diff, change);
        AUTO_FREE char *effect = isnan(change->effect_ns)
                                     ? heap_text("-")
                                     : heap_format("%c%s", change->effect_ns < 0 ? '-' : '+',
                                                   time_of(change->effect_ns).text);
        page_put(page,
                 change->kind == CHANGE_SLOWER   ? INK_BAD
                 : change->kind == CHANGE_FASTER ? INK_GOOD
                                                 : INK_BOLD,
                 "  %-7s", change_names[change->kind]);
        page_put(page, INK_PLAIN, " %9s  %s", effect, message);
        fputc('\n', page.out);
    }
    if (!page.in_full && count > BRIEF_CHANGES)
        fprintf(page.out, "  and %zu more, which --all shows\n", count - BRIEF_CHANGES);
}

/* A large difference that does not count needs a word. */
static void write_doubt(struct page page, const struct diff *diff)
{
    EACH_ITEM (comparison, diff->comparisons) {
        double before_ns = comparison->time_ns[BEFORE];
        if (comparison->graphs[BEFORE] && comparison->graphs[AFTER] &&
            fabs(comparison->time_ns[AFTER] - before_ns - comparison->confirmed_ns) >
                before_ns / 5) {
            fputs("The machine alone could have made some of the difference, so that part does not "
                  "count.\nMore runs, or a quieter machine, narrow the noise.\n",
                  page.out);
            return;
        }
    }
}

void diff_write_text(struct page page, const struct diff *diff)
{
    for (enum side side = 0; side < SIDES; side++) {
        fputs(side == BEFORE ? "before: " : "after:  ", page.out);
        report_write_head(page, diff->models[side]);
    }
    if (diff->has_pairs)
        write_comparisons(page, diff);
    write_changes(page, diff);
    fputc('\n', page.out);
    if (!diff->has_pairs)
        fputs("The captures have no timed graph in common.", page.out);
    else if (diff->slower_percent > 0)
        page_put(page, INK_BAD, "Slower by %.1f%%, beyond the noise.", diff->slower_percent);
    else
        page_put(page, INK_GOOD, "%s",
                 diff->changes.count ? "No slower overall, beyond the noise."
                                     : "No change beyond the noise.");
    fputc('\n', page.out);
    write_doubt(page, diff);
}
