/* A diff as JSON. */
#include "engine/base/scope.h"
#include "engine/output/report/report_formats.h"

#include <math.h>

static const char *const side_names[SIDES] = {"before", "after"};

static void write_comparison(struct json *json, const struct comparison *comparison)
{
    const double *time_ns = comparison->time_ns;
    json_open(json, NULL, '{');
    for (enum side side = 0; side < SIDES; side++) {
        const struct graph *graph = comparison->graphs[side];
        if (!graph)
            continue;
        json_open(json, side_names[side], '{');
        json_number(json, "graph", graph->id);
        json_text(json, "phase", phase_name(graph->runtime, graph->batch));
        json_text(json, "topology", graph->topology);
        json_number(json, "runs", comparison->runs[side]);
        json_number(json, "threads", comparison->threads[side]);
        json_rounded(json, "typical_ns", time_ns[side]);
        json_close(json, '}');
    }
    if (comparison->graphs[BEFORE] && comparison->graphs[AFTER]) {
        json_number(json, "matched_nodes", comparison->matched_nodes);
        json_real(json, "change_percent", 100 * (time_ns[AFTER] / time_ns[BEFORE] - 1));
        json_real(json, "noise_percent", 100 * comparison->noise);
        json_real(json, "confirmed_percent", 100 * comparison->confirmed_ns / time_ns[BEFORE]);
    }
    json_close(json, '}');
}

static void write_change(struct json *json, const struct diff *diff, const struct change *change)
{
    const struct comparison *comparison = &diff->comparisons.items[change->comparison];
    enum side present = change->nodes[AFTER] == ABSENT ? BEFORE : AFTER;
    AUTO_FREE char *message = change_message(diff, change);
    json_open(json, NULL, '{');
    json_text(json, "kind", change_names[change->kind]);
    json_text(json, "extent", extent_names[change->extent]);
    if (change->nodes[present] != ABSENT)
        json_text(json, "op", comparison->graphs[present]->nodes.items[change->nodes[present]].op);
    json_text(json, "message", message);
    json_number(json, "comparison", change->comparison);
    json_number(json, "nodes", change->extent == EXTENT_REST ? ABSENT : change->count);
    json_rounded(json, "before_ns", change->time_ns[BEFORE]);
    json_rounded(json, "after_ns", change->time_ns[AFTER]);
    json_real(json, "change_percent", 100 * (change->time_ns[AFTER] / change->time_ns[BEFORE] - 1));
    json_real(json, "noise_percent", 100 * change->noise);
    json_real(json, "peers_percent", change->peers_change ? 100 * change->peers_change : NAN);
    json_rounded(json, "effect_ns", change->effect_ns);
    for (enum side side = 0; side < SIDES; side++)
        if (change->nodes[side] != ABSENT)
            report_write_json_node(json, side_names[side], diff->models[side],
                                   comparison->graphs[side], change->nodes[side]);
    json_close(json, '}');
}

void diff_write_json(struct json *json, const struct diff *diff)
{
    json_field(json, "version", (struct subject){diff->models[BEFORE], NULL, SCOPE_CAPTURE},
               FIELD_VERSION);
    if (diff->has_pairs)
        json_real(json, "slower_percent", diff->slower_percent);
    for (enum side side = 0; side < SIDES; side++) {
        json_open(json, side_names[side], '{');
        json_capture(json, diff->models[side]);
        json_close(json, '}');
    }
    json_open(json, "comparisons", '[');
    EACH_ITEM (comparison, diff->comparisons)
        write_comparison(json, comparison);
    json_close(json, ']');
    json_open(json, "changes", '[');
    EACH_ITEM (change, diff->changes)
        write_change(json, diff, change);
    json_close(json, ']');
}
