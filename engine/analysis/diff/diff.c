#include "engine/analysis/diff/changes.h"
#include "engine/base/scope.h"

#include <math.h>

const char *const change_names[CHANGE_KIND_COUNT] = {"slower", "faster",  "added",  "removed",
                                                     "moved",  "resized", "retyped"};
const char *const change_extent_names[EXTENT_COUNT] = {"graph", "op",   "shape",
                                                       "node",  "rest", "device"};

static double mean_of(const struct timed *time)
{
    return time->runs ? (double)time->time_ns / (double)time->runs : 0;
}

/* A node that one side has fused can be compared only together with the node that has its time. */
static uint64_t leader_of(const struct graph_totals *const *graphs, uint64_t *const *partners,
                          size_t node)
{
    uint64_t leader = graphs[BEFORE]->nodes[node].fused_into, partner = partners[BEFORE][node];
    if (leader == ABSENT && partner != ABSENT && graphs[AFTER]->nodes[partner].fused_into != ABSENT)
        leader = partners[AFTER][graphs[AFTER]->nodes[partner].fused_into];
    return leader == ABSENT ? node : leader;
}

static struct matched_pairs pair_nodes(const struct graph_totals *const *graphs)
{
    struct matched_pairs pairs = {0};
    uint64_t *partners[SIDES];
    match_nodes((const struct graph *const[]){graphs[BEFORE]->graph, graphs[AFTER]->graph},
                partners);
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < graphs[side]->graph->nodes.count; i++) {
            if (!node_is_work(&graphs[side]->graph->nodes.items[i]) ||
                (side == AFTER && partners[AFTER][i] != ABSENT))
                continue;
            struct matched_pair pair = {.nodes = {ABSENT, i}, .leader = ABSENT};
            if (side == BEFORE)
                pair = (struct matched_pair){.nodes = {i, partners[BEFORE][i]},
                                             .leader = leader_of(graphs, partners, i)};
            for (enum side own = 0; own < SIDES; own++)
                if (pair.nodes[own] != ABSENT)
                    pair.mean_ns[own] = mean_of(&graphs[own]->nodes[pair.nodes[own]].time);
            LIST_APPEND(pairs, pair);
        }
    }
    free(partners[BEFORE]);
    free(partners[AFTER]);
    return pairs;
}

/* The pool that took the most time. */
static struct pool_use main_pool_of(const struct graph_totals *sums)
{
    struct pool_use most = {.threads = ABSENT, .cpus = ABSENT, .cpu_quota = ABSENT};
    EACH_ITEM (use, sums->pools)
        most = use->time_ns >= most.time_ns ? *use : most;
    return most;
}

static double graph_time_ns(const struct graph_totals *sums)
{
    double time_ns = (double)sums->time.time_ns;
    for (size_t i = 0; !sums->time.runs && i < sums->graph->nodes.count; i++)
        time_ns += (double)sums->nodes[i].time.time_ns;
    return time_ns;
}

static void compare_pair(struct pairing *pairing)
{
    struct comparison *comparison = &pairing->diff->comparisons.items[pairing->comparison];
    struct run_sample alike[SIDES];
    size_t sampled = pairing->samples[BEFORE]->count;
    samples_choose_alike(pairing->samples[BEFORE], pairing->samples[AFTER], alike);
    comparison->is_per_token = alike[BEFORE].is_per_token;
    EACH_ITEM (run, alike[BEFORE])
        comparison->weight += (double)pairing->graphs[BEFORE]->runs / (double)sampled * run->units;
    for (enum side side = 0; side < SIDES; side++) {
        pairing->samples[side] = &alike[side];
        comparison->runs[side] = alike[side].count;
        comparison->threads[side] = main_pool_of(pairing->graphs[side]).threads;
    }
    pairing->pairs = pair_nodes(pairing->graphs);
    EACH_ITEM (pair, pairing->pairs)
        comparison->matched_nodes += pair->nodes[BEFORE] != ABSENT && pair->nodes[AFTER] != ABSENT;
    changes_find_structural(pairing);
    changes_find_timed(pairing);
    free(pairing->pairs.items);
    free(alike[BEFORE].items);
    free(alike[AFTER].items);
    pairing->samples[BEFORE] = pairing->samples[AFTER] = NULL;
}

static void note_lone_graph(struct diff *diff, size_t place)
{
    struct comparison *comparison = &diff->comparisons.items[place];
    enum side side = comparison->graphs[BEFORE] ? BEFORE : AFTER;
    const struct graph_totals *sums = comparison->graphs[side];
    struct change change = {.kind = side == BEFORE ? CHANGE_REMOVED : CHANGE_ADDED,
                            .extent = EXTENT_GRAPH,
                            .comparison = place,
                            .count = sums->graph->nodes.count,
                            .nodes = {ABSENT, ABSENT},
                            .noise = NAN,
                            .effect_ns = (side == BEFORE ? -1 : 1) * graph_time_ns(sums)};
    comparison->runs[side] = sums->runs;
    comparison->time_ns[side] = change.time_ns[side] = graph_time_ns(sums) / (double)sums->runs;
    LIST_APPEND(diff->changes, change);
}

double diff_slower_percent(const struct diff *diff)
{
    double most = 0;
    EACH_ITEM (phase, diff->phases)
        most = phase->verdict == VERDICT_SLOWER ? fmax(most, 100 * phase->change) : most;
    return most;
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

struct diff diff_of(const struct analysis *before, const struct analysis *after)
{
    struct diff diff = {.totals = {before->totals, after->totals}, .path = after->path};
    setups_compare(&diff);
    struct graph_pairs pairs = match_graphs(diff.totals);
    double total_ns = 0;
    EACH_ITEM (pair, pairs) {
        LIST_APPEND(diff.comparisons,
                    (struct comparison){.graphs = {pair->graphs[BEFORE], pair->graphs[AFTER]},
                                        .threads = {ABSENT, ABSENT}});
        if (pair->graphs[BEFORE] && pair->graphs[AFTER])
            total_ns += graph_time_ns(pair->graphs[BEFORE]);
    }
    free(pairs.items);
    LIST_SORT(diff.comparisons, compare_comparisons);
    EACH_ITEM (comparison, diff.comparisons) {
        size_t i = (size_t)(comparison - diff.comparisons.items);
        const struct graph_totals *const *graphs = comparison->graphs;
        if (!graphs[BEFORE] || !graphs[AFTER]) {
            note_lone_graph(&diff, i);
            continue;
        }
        compare_pair(
            &(struct pairing){.diff = &diff,
                              .comparison = i,
                              .graphs = graphs,
                              .samples = {samples_of(before->samples, graphs[BEFORE]->graph),
                                          samples_of(after->samples, graphs[AFTER]->graph)},
                              .total_ns = total_ns});
    }
    launches_compare(&diff, (struct samples *const[]){before->samples, after->samples});
    verdicts_find(&diff, before->courses, after->courses);
    LIST_SORT(diff.changes, compare_changes);
    return diff;
}

void diff_fini(struct diff *diff)
{
    EACH_ITEM (difference, diff->differences) {
        free(difference->sides[BEFORE]);
        free(difference->sides[AFTER]);
    }
    free(diff->differences.items);
    free(diff->by_kernel.shifts.items);
    free(diff->phases.items);
    free(diff->comparisons.items);
    free(diff->changes.items);
}
