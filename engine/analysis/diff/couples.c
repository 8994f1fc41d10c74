#include "engine/analysis/diff/changes.h"
#include "engine/base/scope.h"

#include <math.h>

static int compare_couples(const void *left, const void *right)
{
    const struct couple *a = left, *b = right;
    return a->key != b->key ? order_of(a->key, b->key)
                            : order_of(a->nodes[BEFORE], b->nodes[BEFORE]);
}

void couples_sort(struct couples *couples)
{
    LIST_SORT(*couples, compare_couples);
}

struct couples couples_group(struct couples couples, size_t first)
{
    size_t end = first;
    while (end < couples.count && couples.items[end].key == couples.items[first].key)
        end++;
    return (struct couples){couples.items + first, end - first};
}

static struct typical typical_sum(const struct samples *samples, struct couples couples,
                                  enum side side, bool of_rest)
{
    AUTO_FREE float *times_ns = heap_new(samples->count, sizeof *times_ns);
    for (size_t i = 0; i < samples->count; i++) {
        const struct sampled_run *run = &samples->items[i];
        double sum_ns = 0;
        EACH_ITEM (couple, couples)
            sum_ns += couple->nodes[side] == ABSENT ? 0 : run->nodes_ns[couple->nodes[side]];
        times_ns[i] = (float)(of_rest ? fmax(run->time_ns - sum_ns, 0) : sum_ns);
    }
    return typical_of(times_ns, samples->count);
}

struct typical couples_typical(const struct pairing *pairing, struct couples couples,
                               enum side side)
{
    return typical_sum(pairing->samples[side], couples, side, false);
}

struct typical couples_typical_rest(const struct pairing *pairing, struct couples couples,
                                    enum side side)
{
    return typical_sum(pairing->samples[side], couples, side, true);
}

struct change couples_change(const struct pairing *pairing, struct couples couples)
{
    struct change change = {.comparison = pairing->comparison, .nodes = {ABSENT, ABSENT}};
    double most_ns = -1;
    EACH_ITEM (couple, couples) {
        if (couple->leader != couple->nodes[BEFORE])
            continue;
        change.count++;
        if (fabs(couple->mean_ns[AFTER] - couple->mean_ns[BEFORE]) > most_ns) {
            most_ns = fabs(couple->mean_ns[AFTER] - couple->mean_ns[BEFORE]);
            memcpy(change.nodes, couple->nodes, sizeof change.nodes);
        }
    }
    return change;
}
