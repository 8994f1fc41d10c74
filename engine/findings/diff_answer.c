#include "engine/findings/diff_answer.h"

#include "engine/base/scope.h"
#include "engine/findings/subjects.h"
#include "engine/findings/words.h"

#include <inttypes.h>

enum { NOISE_SHOWN_MAX = 100 /* times */ };

static const char *const side_names[SIDES] = {"before", "after"};

static struct shown time_of(double time_ns)
{
    return show_time((uint64_t)fmin(fabs(time_ns), 0x1p63));
}

static char *growth_of(const double *time_ns)
{
    double ratio = time_ns[AFTER] / time_ns[BEFORE];
    return !isfinite(ratio) ? NULL
           : ratio >= 2     ? heap_format("%.1f times", ratio)
                            : heap_format("%+ld%%", lround(100 * (ratio - 1)));
}

static char *noise_of(double noise)
{
    return noise < NOISE_SHOWN_MAX ? heap_format("%.0f%%", 100 * noise) : NULL;
}

static struct value value_percent(double part)
{
    return value_real(UNIT_PERCENT, 100 * part);
}

static char *subject_of_change(const struct comparison *comparison, const struct change *change)
{
    enum side side = change->nodes[AFTER] != ABSENT || !comparison->graphs[BEFORE] ? AFTER : BEFORE;
    const struct graph *graph = comparison->graphs[side]->graph;
    char *text = heap_format("%s: ", graph->phase);
    if (change->extent == EXTENT_GRAPH && change->kind <= CHANGE_FASTER) {
        heap_append(&text, "the whole run");
    } else if (change->extent == EXTENT_GRAPH) {
        heap_append(&text, "graph %zu, of %s", graph->id,
                    show_count(graph->nodes.count, "node").text);
    } else if (change->extent == EXTENT_REST) {
        heap_append(&text, "whole splits, copies and the time between nodes");
    } else if (change->extent == EXTENT_DEVICE) {
        heap_append(&text, "the splits on %s", change->device);
    } else if (change->count == 1) {
        heap_append(&text, "%s", words_for_node(graph, change->nodes[side]).text);
    } else {
        struct op_signature signature =
            op_signature_shown(comparison->graphs[side], change->nodes[side]);
        heap_append(&text, "%s (%s%s%s)", graph->nodes.items[change->nodes[side]].op,
                    show_count(change->count, "node").text,
                    change->extent == EXTENT_SHAPE ? " of " : "",
                    change->extent == EXTENT_SHAPE ? words_for_signature(&signature).text : "");
    }
    return text;
}

static void say_difference(char **text, const struct diff *diff, const struct change *change)
{
    for (enum side side = 0; side < SIDES && change->kind >= CHANGE_MOVED; side++) {
        const struct graph_totals *sums = diff->comparisons.items[change->comparison].graphs[side];
        struct op_signature signature = op_signature_shown(sums, change->nodes[side]);
        heap_append(text, side == BEFORE ? " from " : " to ");
        if (change->kind == CHANGE_MOVED)
            heap_append(text, "%s",
                        words_for_device(diff->totals[side]->model,
                                         sums->graph->nodes.items[change->nodes[side]].device));
        else
            heap_append(
                text, "[%s]",
                (change->kind == CHANGE_RESIZED ? words_for_signature : words_for_types)(&signature)
                    .text);
    }
}

static char *change_message(const struct diff *diff, const struct change *change)
{
    const double *time_ns = change->time_ns;
    const char *unit = diff->comparisons.items[change->comparison].is_per_token ? "token" : "run";
    char *text = subject_of_change(&diff->comparisons.items[change->comparison], change);
    say_difference(&text, diff, change);
    uint64_t device = change->kind <= CHANGE_FASTER && change->nodes[AFTER] != ABSENT
                          ? diff->comparisons.items[change->comparison]
                                .graphs[AFTER]
                                ->graph->nodes.items[change->nodes[AFTER]]
                                .device
                          : ABSENT;
    if (model_is_offload_device(diff->totals[AFTER]->model, device))
        heap_append(&text, " on %s", words_for_device(diff->totals[AFTER]->model, device));
    if (change->kind <= CHANGE_FASTER) {
        AUTO_FREE char *growth = growth_of(time_ns);
        heap_append(&text, ", %s to %s a %s", time_of(time_ns[BEFORE]).text,
                    time_of(time_ns[AFTER]).text, unit);
        if (growth)
            heap_append(&text, " (%s)", growth);
        if (fabs(change->peers_change) >= 0.05)
            heap_append(&text, ", against %+.0f%% for the nodes like it",
                        100 * change->peers_change);
    } else if (change->kind <= CHANGE_REMOVED && !isnan(change->effect_ns)) {
        heap_append(&text, ", %s a %s", time_of(time_ns[BEFORE] + time_ns[AFTER]).text, unit);
    }
    return text;
}

/* Takes over the text. */
static void put_label(struct row *row, const char *key, char *text)
{
    row_put_label(row, key, text);
    free(text);
}

static void fill_change(struct row *row, const struct table *table, size_t index)
{
    const struct diff *diff = table->context;
    const struct change *change = TABLE_ITEM(struct change, table, index);
    const struct graph_totals *const *graphs = diff->comparisons.items[change->comparison].graphs;
    enum side present = change->nodes[AFTER] == ABSENT ? BEFORE : AFTER;
    AUTO_FREE char *message = change_message(diff, change);
    row_put(row, "kind", value_text(change_names[change->kind]));
    row_put(row, "extent", value_text(change_extent_names[change->extent]));
    row_put(row, "op",
            change->nodes[present] == ABSENT
                ? NO_VALUE
                : value_text(graphs[present]->graph->nodes.items[change->nodes[present]].op));
    row_put(
        row, "device",
        value_text(change->nodes[present] == ABSENT
                       ? change->device
                       : model_device_name(
                             diff->totals[present]->model,
                             graphs[present]->graph->nodes.items[change->nodes[present]].device)));
    row_put_copy(row, "message", value_text(message));
    row_put(row, "comparison", value_number(change->comparison));
    row_put(row, "nodes", value_if(change->extent < EXTENT_REST, value_number(change->count)));
    row_put(row, "before_ns", value_real(UNIT_NS, change->time_ns[BEFORE]));
    row_put(row, "after_ns", value_real(UNIT_NS, change->time_ns[AFTER]));
    row_put(row, "change_percent",
            value_percent(change->time_ns[AFTER] / change->time_ns[BEFORE] - 1));
    row_put(row, "noise_percent", value_percent(change->noise));
    row_put(row, "peers_percent",
            value_if(change->peers_change != 0, value_percent(change->peers_change)));
    row_put(row, "effect_ns", value_real(UNIT_NS, change->effect_ns));
    put_label(row, "effect",
              isnan(change->effect_ns) ? heap_text("-")
                                       : heap_format("%c%s", change->effect_ns < 0 ? '-' : '+',
                                                     time_of(change->effect_ns).text));
    for (enum side side = 0; side < SIDES; side++)
        if (change->nodes[side] != ABSENT)
            put_node(row, side_names[side], diff->totals[side]->model, graphs[side],
                     change->nodes[side]);
}

static void put_pair(struct row *row, const struct comparison *comparison)
{
    const double *time_ns = comparison->time_ns;
    const uint64_t *runs = comparison->runs, *threads = comparison->threads;
    row_put(row, "per", value_text(comparison->is_per_token ? "token" : "run"));
    row_put(row, "matched_nodes", value_number(comparison->matched_nodes));
    row_put(row, "change_percent", value_percent(time_ns[AFTER] / time_ns[BEFORE] - 1));
    row_put(row, "noise_percent", value_percent(comparison->noise));
    row_put(row, "confirmed_percent", value_percent(comparison->confirmed_ns / time_ns[BEFORE]));
    row_put_label(row, "first_graph", words_for_graph(comparison->graphs[BEFORE]->graph).text);
    row_put_label(row, "second_graph", words_for_graph(comparison->graphs[AFTER]->graph).text);
    put_label(row, "runs", heap_format("%" PRIu64 ", %" PRIu64, runs[BEFORE], runs[AFTER]));
    if (threads[BEFORE] != ABSENT && threads[AFTER] != ABSENT)
        put_label(row, "threads",
                  heap_format("%" PRIu64 ", %" PRIu64, threads[BEFORE], threads[AFTER]));
    put_label(row, "typical",
              heap_format("%s, %s%s", time_of(time_ns[BEFORE]).text, time_of(time_ns[AFTER]).text,
                          comparison->is_per_token ? " a token" : ""));
    put_label(row, "change", growth_of(time_ns));
    put_label(row, "noise", noise_of(comparison->noise));
}

static void fill_comparison(struct row *row, const struct table *table, size_t index)
{
    const struct comparison *comparison = TABLE_ITEM(struct comparison, table, index);
    for (enum side side = 0; side < SIDES; side++) {
        if (!comparison->graphs[side])
            continue;
        const struct graph *graph = comparison->graphs[side]->graph;
        struct row *own = row_put_row(row, side_names[side]);
        row_put(own, "graph", value_number(graph->id));
        row_put(own, "phase", value_text(graph->phase));
        row_put(own, "topology", value_text(graph->topology));
        row_put(own, "runs", value_number(comparison->runs[side]));
        row_put(own, "threads", value_number(comparison->threads[side]));
        row_put(own, "typical_ns", value_real(UNIT_NS, comparison->time_ns[side]));
    }
    if (comparison->graphs[BEFORE] && comparison->graphs[AFTER])
        put_pair(row, comparison);
}

/* The rows of all diffs are one table. Returns the diff of a row, and makes the index its own. */
static const struct diff *diff_at(const struct diffs *diffs, size_t *index, bool is_phase)
{
    const struct diff *diff = diffs->items;
    for (; *index >= (is_phase ? diff->phases.count : diff->differences.count); diff++)
        *index -= is_phase ? diff->phases.count : diff->differences.count;
    return diff;
}

static void fill_phase(struct row *row, const struct table *table, size_t index)
{
    const struct diff *diff = diff_at(table->context, &index, true);
    const struct phase_change *phase = &diff->phases.items[index];
    row_put(row, "capture", value_text(diff->path));
    row_put(row, "phase", value_text(phase->phase));
    row_put(row, "model", value_text(phase->model));
    row_put(row, "verdict", value_text(verdict_names[phase->verdict]));
    row_put(row, "change_percent", value_percent(phase->change));
    row_put(row, "noise_percent", value_percent(phase->noise));
    row_put(row, "per", value_text(phase->is_per_token ? "token" : "run"));
    row_put(row, "like_runs", value_flag(phase->is_like));
    row_put(row, "before_ns", value_real(UNIT_NS, phase->time_ns[BEFORE]));
    row_put(row, "after_ns", value_real(UNIT_NS, phase->time_ns[AFTER]));
    char *change = growth_of((double[SIDES]){1, 1 + phase->change});
    if (change && phase->is_overall)
        heap_append(&change, " overall");
    put_label(row, "change", change);
    put_label(row, "noise", noise_of(phase->noise));
}

static void fill_difference(struct row *row, const struct table *table, size_t index)
{
    const struct diff *diff = diff_at(table->context, &index, false);
    const struct difference *difference = &diff->differences.items[index];
    row_put(row, "capture", value_text(diff->path));
    row_put(row, "what", value_text(difference->what));
    for (enum side side = 0; side < SIDES; side++)
        row_put(row, side_names[side], value_text(difference->sides[side]));
}

static void put_nodes(struct row *row, const struct diff *diff)
{
    put_capture(row_put_row(row, side_names[AFTER]), diff->totals[AFTER]);
    row_put_table(row, "comparisons", TABLE_OF(diff->comparisons, fill_comparison, diff));
    row_put_table(row, "changes", TABLE_OF(diff->changes, fill_change, diff));
}

static void fill_more(struct row *row, const struct table *table, size_t index)
{
    const struct diff *diff = TABLE_ITEM(struct diff, table, index);
    row_put(row, "capture", value_text(diff->path));
    put_nodes(row, diff);
}

struct row diff_answer_of(const struct diffs *diffs)
{
    const struct totals *before = diffs->items->totals[BEFORE];
    struct row row = {0};
    struct table phases = {.fill = fill_phase, .context = diffs},
                 differences = {.fill = fill_difference, .context = diffs};
    double slower_percent = 0;
    EACH_ITEM (diff, *diffs) {
        phases.count += diff->phases.count;
        differences.count += diff->differences.count;
        slower_percent = fmax(slower_percent, diff_slower_percent(diff));
    }
    row_put(&row, "version",
            field_value(subject_of(before, NULL, SCOPE_CAPTURE, 0), FIELD_VERSION));
    row_put(&row, "slower_percent",
            value_if(phases.count, value_real(UNIT_PERCENT, slower_percent)));
    row_put_table(&row, "phases", phases);
    row_put_table(&row, "differences", differences);
    put_capture(row_put_row(&row, side_names[BEFORE]), before);
    put_nodes(&row, diffs->items);
    if (diffs->count > 1)
        row_put_table(&row, "more",
                      (struct table){
                          .count = diffs->count - 1, .fill = fill_more, .items = diffs->items + 1});
    return row;
}
