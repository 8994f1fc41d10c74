#include "engine/analysis/diff/changes.h"
#include "engine/base/scope.h"

#include <math.h>

static int compare_pairs(const void *left, const void *right)
{
    const struct matched_pair *a = left, *b = right;
    return a->key != b->key ? order_of(a->key, b->key)
                            : order_of(a->nodes[BEFORE], b->nodes[BEFORE]);
}

void matched_pairs_sort(struct matched_pairs *pairs)
{
    LIST_SORT(*pairs, compare_pairs);
}

struct matched_pairs matched_pairs_group(struct matched_pairs pairs, size_t first)
{
    size_t end = first;
    while (end < pairs.count && pairs.items[end].key == pairs.items[first].key)
        end++;
    return (struct matched_pairs){pairs.items + first, end - first};
}

static struct typical typical_sum(const struct run_sample *samples, struct matched_pairs pairs,
                                  enum side side, bool of_rest)
{
    AUTO_FREE float *times_ns = heap_new(samples->count, sizeof *times_ns);
    for (size_t i = 0; i < samples->count; i++) {
        const struct sampled_run *run = &samples->items[i];
        double sum_ns = 0;
        EACH_ITEM (pair, pairs)
            sum_ns += pair->nodes[side] == ABSENT ? 0 : run->nodes_ns[pair->nodes[side]];
        times_ns[i] = (float)(of_rest ? fmax(run->time_ns - sum_ns, 0) : sum_ns) / run->units;
    }
    return typical_of(times_ns, samples->count);
}

struct typical matched_pairs_typical(const struct pairing *pairing, struct matched_pairs pairs,
                                     enum side side)
{
    return typical_sum(pairing->samples[side], pairs, side, false);
}

struct typical matched_pairs_typical_rest(const struct pairing *pairing, struct matched_pairs pairs,
                                          enum side side)
{
    return typical_sum(pairing->samples[side], pairs, side, true);
}

struct change matched_pairs_change(const struct pairing *pairing, struct matched_pairs pairs)
{
    struct change change = {.comparison = pairing->comparison, .nodes = {ABSENT, ABSENT}};
    double most_ns = -1;
    EACH_ITEM (pair, pairs) {
        if (pair->leader != pair->nodes[BEFORE])
            continue;
        change.count++;
        if (fabs(pair->mean_ns[AFTER] - pair->mean_ns[BEFORE]) > most_ns) {
            most_ns = fabs(pair->mean_ns[AFTER] - pair->mean_ns[BEFORE]);
            memcpy(change.nodes, pair->nodes, sizeof change.nodes);
        }
    }
    return change;
}
