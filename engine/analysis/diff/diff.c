#include "engine/analysis/diff/changes.h"
#include "engine/base/scope.h"

#include <math.h>

/* A graph with less of the time cannot fail the gate by itself. */
static const double GRAPH_SHARE_MIN = 0.05;

const char *const change_names[CHANGE_KIND_COUNT] = {"slower", "faster",  "added",  "removed",
                                                     "moved",  "resized", "retyped"};
const char *const extent_names[EXTENT_COUNT] = {"graph", "op", "shape", "node", "rest"};

static double mean_of(const struct timed *time)
{
    return time->runs ? (double)time->time_ns / (double)time->runs : 0;
}

/* A node that one side has fused can be compared only together with the node that has its time. */
static uint64_t leader_of(const struct graph *const *graphs, uint64_t *const *partners, size_t node)
{
    uint64_t leader = graphs[BEFORE]->nodes.items[node].fused_into,
             partner = partners[BEFORE][node];
    if (leader == ABSENT && partner != ABSENT &&
        graphs[AFTER]->nodes.items[partner].fused_into != ABSENT)
        leader = partners[AFTER][graphs[AFTER]->nodes.items[partner].fused_into];
    return leader == ABSENT ? node : leader;
}

static struct couples couple_nodes(const struct graph *const *graphs)
{
    struct couples couples = {0};
    uint64_t *partners[SIDES];
    match_nodes(graphs, partners);
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < graphs[side]->nodes.count; i++) {
            if (!node_is_work(&graphs[side]->nodes.items[i]) ||
                (side == AFTER && partners[AFTER][i] != ABSENT))
                continue;
            struct couple couple = {0, {ABSENT, i}, ABSENT};
            if (side == BEFORE)
                couple =
                    (struct couple){0, {i, partners[BEFORE][i]}, leader_of(graphs, partners, i)};
            for (enum side own = 0; own < SIDES; own++)
                if (couple.nodes[own] != ABSENT)
                    couple.mean_ns[own] =
                        mean_of(&graphs[own]->nodes.items[couple.nodes[own]].time);
            LIST_APPEND(couples, couple);
        }
    }
    free(partners[BEFORE]);
    free(partners[AFTER]);
    return couples;
}

/* The pool that took the most time. */
static struct pool_use main_pool_of(const struct graph *graph)
{
    struct pool_use most = {ABSENT, ABSENT, ABSENT};
    EACH_ITEM (use, graph->pools)
        most = use->time_ns >= most.time_ns ? *use : most;
    return most;
}

static double graph_time_ns(const struct graph *graph)
{
    double time_ns = (double)graph->time.time_ns;
    EACH_ITEM (node, graph->nodes)
        time_ns += graph->time.runs ? 0 : (double)node->time.time_ns;
    return time_ns;
}

static void compare_pair(struct pairing *pairing)
{
    struct comparison *comparison = &pairing->diff->comparisons.items[pairing->comparison];
    size_t sampled = pairing->samples[BEFORE]->count;
    samples_keep_alike(pairing->samples[BEFORE], pairing->samples[AFTER]);
    if (sampled)
        comparison->weight = (double)pairing->graphs[BEFORE]->runs *
                             (double)pairing->samples[BEFORE]->count / (double)sampled;
    struct pool_use pools[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        pools[side] = main_pool_of(pairing->graphs[side]);
        comparison->runs[side] = pairing->samples[side]->count;
        comparison->threads[side] = pools[side].threads;
    }
    pairing->pools_differ = pools[BEFORE].threads != pools[AFTER].threads ||
                            pools[BEFORE].cpus != pools[AFTER].cpus ||
                            pools[BEFORE].cpu_quota != pools[AFTER].cpu_quota;
    pairing->couples = couple_nodes(pairing->graphs);
    EACH_ITEM (couple, pairing->couples)
        comparison->matched_nodes +=
            couple->nodes[BEFORE] != ABSENT && couple->nodes[AFTER] != ABSENT;
    changes_find_structural(pairing);
    changes_find_timed(pairing);
    free(pairing->couples.items);
}

static void note_lone_graph(struct diff *diff, size_t place)
{
    struct comparison *comparison = &diff->comparisons.items[place];
    enum side side = comparison->graphs[BEFORE] ? BEFORE : AFTER;
    const struct graph *graph = comparison->graphs[side];
    struct change change = {side == BEFORE ? CHANGE_REMOVED : CHANGE_ADDED,
                            EXTENT_GRAPH,
                            place,
                            graph->nodes.count,
                            {ABSENT, ABSENT},
                            .noise = NAN,
                            .effect_ns = (side == BEFORE ? -1 : 1) * graph_time_ns(graph)};
    comparison->runs[side] = graph->runs;
    comparison->time_ns[side] = change.time_ns[side] = graph_time_ns(graph) / (double)graph->runs;
    LIST_APPEND(diff->changes, change);
}

static void sum_up(struct diff *diff, double total_ns)
{
    double before_ns = 0, slower_ns = 0;
    EACH_ITEM (comparison, diff->comparisons) {
        if (!comparison->graphs[BEFORE] || !comparison->graphs[AFTER] ||
            comparison->time_ns[BEFORE] <= 0)
            continue;
        diff->has_pairs = true;
        before_ns += comparison->time_ns[BEFORE] * comparison->weight;
        slower_ns += comparison->confirmed_ns * comparison->weight;
        if (graph_time_ns(comparison->graphs[BEFORE]) >= GRAPH_SHARE_MIN * total_ns)
            diff->slower_percent = fmax(diff->slower_percent, 100 * comparison->confirmed_ns /
                                                                  comparison->time_ns[BEFORE]);
    }
    if (before_ns > 0)
        diff->slower_percent = fmax(diff->slower_percent, 100 * slower_ns / before_ns);
}

static double time_of_pair(const struct comparison *comparison)
{
    return fmax(comparison->graphs[BEFORE] ? graph_time_ns(comparison->graphs[BEFORE]) : 0,
                comparison->graphs[AFTER] ? graph_time_ns(comparison->graphs[AFTER]) : 0);
}

static int compare_comparisons(const void *left, const void *right)
{
    double a = time_of_pair(left), b = time_of_pair(right);
    return (a < b) - (a > b);
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    double first = isnan(a->effect_ns) ? -1 : fabs(a->effect_ns),
           second = isnan(b->effect_ns) ? -1 : fabs(b->effect_ns);
    return first != second ? (first < second) - (first > second) : order_of(b->count, a->count);
}

int diff_make(const struct model *before, const struct model *after, struct diff *out)
{
    *out = (struct diff){{before, after}};
    struct graph_pairs pairs = match_graphs(out->models);
    EACH_ITEM (pair, pairs)
        LIST_APPEND(out->comparisons,
                    (struct comparison){{pair->graphs[BEFORE], pair->graphs[AFTER]},
                                        .threads = {ABSENT, ABSENT}});
    free(pairs.items);
    LIST_SORT(out->comparisons, compare_comparisons);

    struct samples *samples[SIDES] = {samples_new(before), samples_new(after)};
    AUTO_FREE struct pairing *pairings = heap_new(out->comparisons.count, sizeof *pairings);
    double total_ns = 0;
    EACH_ITEM (comparison, out->comparisons) {
        const struct graph *const *graphs = comparison->graphs;
        size_t i = (size_t)(comparison - out->comparisons.items);
        if (!graphs[BEFORE] || !graphs[AFTER])
            continue;
        pairings[i] = (struct pairing){out,
                                       i,
                                       graphs,
                                       {samples_want(samples[BEFORE], before, graphs[BEFORE]),
                                        samples_want(samples[AFTER], after, graphs[AFTER])}};
        total_ns += graph_time_ns(graphs[BEFORE]);
    }
    int result = samples_take(samples[BEFORE], before);
    result = result < 0 ? result : samples_take(samples[AFTER], after);
    for (size_t i = 0; i < out->comparisons.count && result == 0; i++) {
        pairings[i].total_ns = total_ns;
        if (pairings[i].diff)
            compare_pair(&pairings[i]);
        else
            note_lone_graph(out, i);
    }
    samples_free(samples[BEFORE], before);
    samples_free(samples[AFTER], after);
    sum_up(out, total_ns);
    LIST_SORT(out->changes, compare_changes);
    return result;
}

void diff_fini(struct diff *diff)
{
    free(diff->comparisons.items);
    free(diff->changes.items);
}
