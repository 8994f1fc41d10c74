/* What became slower or faster: a whole run, an op, else one of its shapes, else a single node.
 *
 * A machine's speed differs from one process to the next, and that moves all ops alike. So a small
 * change of an op counts only if the other ops did not change with it. */
#include "daemon/analysis/diff/changes.h"
#include "daemon/analysis/work.h"
#include "daemon/scope.h"
#include "daemon/table.h"

#include <math.h>

/* Parts of a time, fitted to pairs of equal runs (the `diff` benchmark). */
static const double RUN_FLOOR = 0.15, OP_FLOOR = 0.10;
/* A change must be so much of its run, and of its capture. */
static const double RUN_SHARE_MIN = 0.01, CAPTURE_SHARE_MIN = 0.005;
/* Where a thread runs and what its cache holds move a node's time by this much. */
static const double NODE_NOISE_NS = 1000;

struct judge {
    const struct pairing *pairing;
    struct comparison *comparison;
    double timed_ns[SIDES]; /* of all couples with a time on both sides */
    bool run_changed;
    double confirmed_ns;
};

/* How much greater the greater one is. */
static double excess(double a, double b)
{
    return a == b ? 0 : a > b ? a / b - 1 : b / a - 1;
}

static bool matters(const struct judge *judge, double change_ns)
{
    return fabs(change_ns) >= RUN_SHARE_MIN * judge->comparison->time_ns[BEFORE] &&
           fabs(change_ns) * judge->comparison->weight >=
               CAPTURE_SHARE_MIN * judge->pairing->total_ns;
}

static bool stands_out(const struct judge *judge, const struct change *change)
{
    double before_ns = change->time_ns[BEFORE], after_ns = change->time_ns[AFTER];
    double others_before_ns = judge->timed_ns[BEFORE] - before_ns,
           others_after_ns = judge->timed_ns[AFTER] - after_ns;
    if (judge->run_changed || others_before_ns < before_ns / 10 || others_after_ns < after_ns / 10)
        return judge->run_changed ||
               excess(before_ns, after_ns) > change->noise + RUN_FLOOR - OP_FLOOR;
    double expected_ns = before_ns * others_after_ns / others_before_ns;
    return (after_ns > expected_ns) == (after_ns > before_ns) &&
           excess(expected_ns, after_ns) > OP_FLOOR / 2;
}

/* Adds the change if it counts. */
static bool judge_change(struct judge *judge, struct change change, const struct typical *levels,
                         double floor)
{
    double change_ns = levels[AFTER].time_ns - levels[BEFORE].time_ns;
    change.kind = change_ns > 0 ? CHANGE_SLOWER : CHANGE_FASTER;
    change.time_ns[BEFORE] = levels[BEFORE].time_ns;
    change.time_ns[AFTER] = levels[AFTER].time_ns;
    change.noise = noise_between(levels[BEFORE], levels[AFTER], floor);
    change.effect_ns = change_ns * judge->comparison->weight;
    if (!matters(judge, change_ns) || fabs(change_ns) <= NODE_NOISE_NS * (double)change.count ||
        excess(levels[BEFORE].time_ns, levels[AFTER].time_ns) <= change.noise ||
        (change.extent != EXTENT_GRAPH && !stands_out(judge, &change)))
        return false;
    judge->confirmed_ns += change.extent == EXTENT_GRAPH ? 0 : change_ns;
    LIST_APPEND(judge->pairing->diff->changes, change);
    return true;
}

static uint64_t key_at(const struct pairing *pairing, const struct couple *couple,
                       enum extent extent)
{
    if (extent == EXTENT_NODE)
        return couple->leader;
    if (extent == EXTENT_OP)
        return (uintptr_t)pairing->graphs[BEFORE]->nodes.items[couple->leader].op;
    struct form form = form_shown(pairing->graphs[BEFORE], couple->leader);
    return XXH3_64bits(&form, sizeof form);
}

// NOLINTNEXTLINE(misc-no-recursion): it goes down three extents
static void judge_groups(struct judge *judge, struct couples couples, enum extent extent)
{
    const struct pairing *pairing = judge->pairing;
    EACH_ITEM (couple, couples)
        couple->key = key_at(pairing, couple, extent);
    couples_sort(&couples);
    struct couples group;
    for (size_t first = 0; first < couples.count; first += group.count) {
        group = couples_group(couples, first);
        struct change change = couples_change(pairing, group);
        const struct typical levels[SIDES] = {couples_level(pairing, group, BEFORE),
                                              couples_level(pairing, group, AFTER)};
        change.extent = extent;
        /* There are many more shapes and nodes than ops, and so more chances of a fluke. */
        if (matters(judge, fmax(levels[BEFORE].time_ns, levels[AFTER].time_ns)) &&
            !judge_change(judge, change, levels, extent == EXTENT_OP ? OP_FLOOR : RUN_FLOOR) &&
            change.count > 1 && extent != EXTENT_NODE)
            judge_groups(judge, group, extent + 1);
    }
}

/* Of the runs, without the couples' nodes. */
static struct typical level_without(const struct pairing *pairing, struct couples couples,
                                    enum side side)
{
    const struct samples *samples = pairing->samples[side];
    AUTO_FREE float *times_ns = heap_new(samples->count, sizeof *times_ns);
    for (size_t run = 0; run < samples->count; run++) {
        double time_ns = samples->items[run].time_ns;
        EACH_ITEM (couple, couples)
            if (couple->nodes[side] != ABSENT)
                time_ns -= samples->items[run].nodes_ns[couple->nodes[side]];
        times_ns[run] = (float)fmax(time_ns, 0);
    }
    return level_of(times_ns, samples->count);
}

static bool judge_without(struct judge *judge, struct couples couples, enum extent extent)
{
    const struct pairing *pairing = judge->pairing;
    const struct typical levels[SIDES] = {level_without(pairing, couples, BEFORE),
                                          level_without(pairing, couples, AFTER)};
    if (extent == EXTENT_GRAPH) {
        judge->comparison->time_ns[BEFORE] = levels[BEFORE].time_ns;
        judge->comparison->time_ns[AFTER] = levels[AFTER].time_ns;
        judge->comparison->noise = noise_between(levels[BEFORE], levels[AFTER], RUN_FLOOR);
    }
    struct change change = {.extent = extent,
                            pairing->comparison,
                            extent == EXTENT_GRAPH ? pairing->couples.count : 0,
                            {ABSENT, ABSENT}};
    return judge_change(judge, change, levels, RUN_FLOOR);
}

static bool is_timed(const struct pairing *pairing, const struct couple *couple, enum side side)
{
    const struct node *nodes = pairing->graphs[side]->nodes.items,
                      *node = &nodes[couple->nodes[side]];
    return node->time.runs || (node->fused_into != ABSENT && nodes[node->fused_into].time.runs);
}

void changes_find_timed(const struct pairing *pairing)
{
    struct judge judge = {pairing, &pairing->diff->comparisons.items[pairing->comparison]};
    struct couples timed = {0}, lone = {0};
    EACH_ITEM (couple, pairing->couples) {
        if (couple->nodes[BEFORE] == ABSENT || couple->nodes[AFTER] == ABSENT)
            LIST_APPEND(lone, *couple);
        else if (is_timed(pairing, couple, BEFORE) && is_timed(pairing, couple, AFTER))
            LIST_APPEND(timed, *couple);
    }
    judge.run_changed = judge_without(&judge, (struct couples){0}, EXTENT_GRAPH);
    for (enum side side = 0; side < SIDES; side++)
        judge.timed_ns[side] = couples_level(pairing, timed, side).time_ns;
    judge_groups(&judge, timed, EXTENT_OP);

    double lone_ns =
        couples_level(pairing, lone, AFTER).time_ns - couples_level(pairing, lone, BEFORE).time_ns;
    judge.confirmed_ns += matters(&judge, lone_ns) ? lone_ns : 0;
    EACH_ITEM (couple, lone)
        LIST_APPEND(timed, *couple);
    if (judge.run_changed)
        judge_without(&judge, timed, EXTENT_REST);
    double change_ns = judge.comparison->time_ns[AFTER] - judge.comparison->time_ns[BEFORE];
    judge.comparison->confirmed_ns = judge.run_changed ? change_ns : judge.confirmed_ns;
    free(timed.items);
    free(lone.items);
}
