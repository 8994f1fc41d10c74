#include "daemon/analysis/diff/changes.h"
#include "daemon/scope.h"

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

struct typical couples_level(const struct pairing *pairing, struct couples couples, enum side side)
{
    const struct samples *samples = pairing->samples[side];
    AUTO_FREE float *times_ns = heap_new(samples->count, sizeof *times_ns);
    for (size_t run = 0; run < samples->count; run++)
        EACH_ITEM (couple, couples)
            if (couple->nodes[side] != ABSENT)
                times_ns[run] += samples->items[run].nodes_ns[couple->nodes[side]];
    return level_of(times_ns, samples->count);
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
