/* Pairs graphs by how alike they are, the best pair first. */
#include "engine/analysis/diff/matching.h"

#include "engine/analysis/ranking.h"
#include "engine/base/hash_table.h"
#include "engine/base/scope.h"

enum { GRAPHS_MAX = 128 };

struct candidate {
    const struct graph_totals *sums;
    struct numbers ops; /* hashes, in rising order */
    double share;       /* of its capture's time */
    bool is_taken;
};

struct offer {
    double score;
    struct candidate *sides[SIDES];
};

/* Returns how many it has found. */
static size_t find_candidates(const struct totals *totals, struct candidate *candidates)
{
    struct graph_ranking graphs = rank_graphs(totals, GRAPHS_MAX);
    size_t count = 0;
    for (size_t i = 0; i < graphs.count; i++) {
        const struct graph_totals *sums = graphs.items[i];
        if (!sums->runs)
            continue;
        struct candidate *candidate = &candidates[count++];
        *candidate = (struct candidate){
            .sums = sums, .share = percent_of(sums->time.time_ns, totals->time_ns) / 100};
        EACH_ITEM (node, sums->graph->nodes)
            if (node_is_work(node))
                LIST_APPEND(candidate->ops, XXH3_64bits(node->op, strlen(node->op)));
        LIST_SORT(candidate->ops, numbers_compare);
    }
    free(graphs.items);
    return count;
}

static size_t count_common(const struct numbers *a, const struct numbers *b)
{
    size_t common = 0;
    for (size_t i = 0, k = 0; i < a->count && k < b->count;) {
        int order = order_of(a->items[i], b->items[k]);
        common += order == 0;
        i += order <= 0;
        k += order >= 0;
    }
    return common;
}

static double lesser_over_greater(double a, double b)
{
    return a == b ? 1 : a < b ? a / b : b / a;
}

/* 0 unless most ops of the smaller one are in the other. Of graphs that are equally alike, those
 * that matter most to both captures go together: a warm-up is not compared with the real work. */
static double score_of(const struct candidate *a, const struct candidate *b)
{
    const struct graph *first = a->sums->graph, *second = b->sums->graph;
    size_t common = count_common(&a->ops, &b->ops),
           fewer = a->ops.count < b->ops.count ? a->ops.count : b->ops.count;
    if (strcmp(first->runtime, second->runtime) != 0 || !common || 2 * common < fewer)
        return 0;
    bool same_name = first->name && second->name && strcmp(first->name, second->name) == 0;
    bool same_model = first->model && second->model && strcmp(first->model, second->model) == 0;
    return 16 * (strcmp(first->phase, second->phase) == 0) + 8 * same_model +
           2 * (first->batch == second->batch) + 4 * same_name +
           4 * (double)common / (double)(a->ops.count + b->ops.count - common) +
           (strcmp(first->topology, second->topology) == 0) +
           4 * (a->share < b->share ? a->share : b->share) +
           lesser_over_greater((double)a->sums->size_max, (double)b->sums->size_max) +
           lesser_over_greater((double)a->sums->runs, (double)b->sums->runs) / 2 +
           (first->placement == second->placement) / 4.0 + (first->id == second->id) / 2.0;
}

static int compare_offers(const void *left, const void *right)
{
    double a = ((const struct offer *)left)->score, b = ((const struct offer *)right)->score;
    return (a < b) - (a > b);
}

struct graph_pairs match_graphs(const struct totals *const totals[SIDES])
{
    struct candidate candidates[SIDES][GRAPHS_MAX];
    const size_t counts[SIDES] = {find_candidates(totals[BEFORE], candidates[BEFORE]),
                                  find_candidates(totals[AFTER], candidates[AFTER])};
    LIST_OF(struct offer) offers = {0};
    for (struct candidate *a = candidates[BEFORE]; a < candidates[BEFORE] + counts[BEFORE]; a++)
        for (struct candidate *b = candidates[AFTER]; b < candidates[AFTER] + counts[AFTER]; b++)
            LIST_APPEND(offers, (struct offer){score_of(a, b), {a, b}});
    LIST_SORT(offers, compare_offers);

    struct graph_pairs pairs = {0};
    EACH_ITEM (offer, offers) {
        struct candidate *a = offer->sides[BEFORE], *b = offer->sides[AFTER];
        if (offer->score == 0 || a->is_taken || b->is_taken)
            continue;
        a->is_taken = b->is_taken = true;
        LIST_APPEND(pairs, (struct graph_pair){{a->sums, b->sums}});
    }
    free(offers.items);
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < counts[side]; i++) {
            struct graph_pair alone = {0};
            alone.graphs[side] = candidates[side][i].sums;
            if (!candidates[side][i].is_taken)
                LIST_APPEND(pairs, alone);
            free(candidates[side][i].ops.items);
        }
    }
    return pairs;
}
