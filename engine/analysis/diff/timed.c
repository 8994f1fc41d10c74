/* What became slower or faster: a whole run, an op, else one of its shapes, else a single node. */
#include "engine/analysis/diff/changes.h"
#include "engine/analysis/flow.h"
#include "engine/analysis/work.h"
#include "engine/base/hash_table.h"
#include "engine/base/scope.h"

#include <math.h>

enum { PEERS_MIN = 3, GROUPS_MAX = 1000 };

/* Parts of a run. A change must also be so much of its capture. */
static const double CHANGE_SHARE_MIN = 0.01, CAPTURE_SHARE_MIN = 0.005, WITNESS_SHARE_MIN = 0.002;
static const double ALTERED_SHARE_MIN = 0.1;
/* A part that has so much of a change stands for it. */
static const double MOST = 0.7;
/* The state of the caches moves a node's time by this much, and the way between cores by more. */
static const double NODE_NOISE_NS = 300, SHARED_NODE_NOISE_NS = 2000;

struct judge {
    const struct pairing *pairing;
    struct comparison *comparison;
    double node_noise_ns, confirmed_ns;
};

struct group {
    struct couples couples;
    struct shift shift;
};

struct groups {
    struct group *items;
    size_t count, capacity;
};

static bool matters(const struct judge *judge, double change_ns)
{
    return fabs(change_ns) >= CHANGE_SHARE_MIN * fmax(judge->comparison->time_ns[BEFORE],
                                                      judge->comparison->time_ns[AFTER]) &&
           fabs(change_ns) * judge->comparison->weight >=
               CAPTURE_SHARE_MIN * judge->pairing->total_ns;
}

static double difference_ns(const struct shift *shift)
{
    return shift->sides[AFTER].time_ns - shift->sides[BEFORE].time_ns;
}

static struct shift shift_of(const struct pairing *pairing, struct couples couples)
{
    return (struct shift){
        {couples_typical(pairing, couples, BEFORE), couples_typical(pairing, couples, AFTER)}};
}

/* Fills in the change, and tells whether it counts. `common` is what its peers have moved by. */
static bool weigh(const struct judge *judge, struct change *change, const struct shift *shift,
                  double limit, double common)
{
    double change_ns = shift->sides[AFTER].time_ns / exp(common) - shift->sides[BEFORE].time_ns;
    change->kind = change_ns > 0 ? CHANGE_SLOWER : CHANGE_FASTER;
    change->time_ns[BEFORE] = shift->sides[BEFORE].time_ns;
    change->time_ns[AFTER] = shift->sides[AFTER].time_ns;
    change->noise = expm1(limit);
    change->peers_change = expm1(common);
    change->effect_ns = change_ns * judge->comparison->weight;
    return matters(judge, change_ns) && change_ns * difference_ns(shift) > 0 &&
           fabs(change_ns) > judge->node_noise_ns * (double)change->count &&
           fabs(shift_change(shift) - common) > limit;
}

static void confirm(struct judge *judge, struct change change)
{
    judge->confirmed_ns += change.effect_ns / judge->comparison->weight;
    LIST_APPEND(judge->pairing->diff->changes, change);
}

/* Whether the captures show a reason why these take another time. */
static bool has_reason(const struct judge *judge, struct couples couples, const double *time_ns)
{
    double altered_ns[SIDES] = {0};
    EACH_ITEM (couple, couples) {
        for (enum side side = 0; couple->is_altered && side < SIDES; side++) {
            if (couple->nodes[side] == ABSENT)
                continue;
            const struct node *node =
                &judge->pairing->graphs[side]->nodes.items[couple->nodes[side]];
            altered_ns[side] += flow_shares_split(node) ? INFINITY : couple->mean_ns[side];
        }
    }
    return judge->pairing->pools_differ ||
           altered_ns[BEFORE] > ALTERED_SHARE_MIN * time_ns[BEFORE] ||
           altered_ns[AFTER] > ALTERED_SHARE_MIN * time_ns[AFTER];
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

/* Leaves out the groups that are too small to tell anything. */
static struct groups divide(const struct judge *judge, struct couples couples, enum extent extent)
{
    struct groups groups = {0};
    struct group group;
    EACH_ITEM (couple, couples)
        couple->key = key_at(judge->pairing, couple, extent);
    couples_sort(&couples);
    for (size_t first = 0; first < couples.count; first += group.couples.count) {
        group.couples = couples_group(couples, first);
        group.shift = shift_of(judge->pairing, group.couples);
        for (enum side side = 0; side < SIDES; side++) {
            if (groups.count < GROUPS_MAX &&
                group.shift.sides[side].time_ns >
                    WITNESS_SHARE_MIN * judge->comparison->time_ns[side]) {
                LIST_APPEND(groups, group);
                break;
            }
        }
    }
    return groups;
}

/* An op whose change is nearly all in one node is reported as that node. */
static struct change narrowed(const struct judge *judge, struct change change,
                              struct couples couples)
{
    struct groups nodes = divide(judge, couples, EXTENT_NODE);
    double whole_ns = change.time_ns[AFTER] - change.time_ns[BEFORE];
    EACH_ITEM (group, nodes) {
        if (difference_ns(&group->shift) / whole_ns < MOST)
            continue;
        double limit = log1p(change.noise);
        change = couples_change(judge->pairing, group->couples);
        change.extent = EXTENT_NODE;
        weigh(judge, &change, &group->shift, limit, 0);
        break;
    }
    free(nodes.items);
    return change;
}

/* `others` ends with the group's siblings. */
static bool judge_group(struct judge *judge, const struct group *group, enum extent extent,
                        struct shifts others, size_t siblings)
{
    const struct shift *shift = &group->shift;
    struct change change = couples_change(judge->pairing, group->couples);
    const double time_ns[SIDES] = {shift->sides[BEFORE].time_ns, shift->sides[AFTER].time_ns};
    double common = 0, limit = has_reason(judge, group->couples, time_ns)
                                   ? noise_limit_with_reason(shift)
                                   : noise_limit(shift, others);
    if (extent == EXTENT_NODE && siblings >= PEERS_MIN) {
        struct shifts peers = {others.items + others.count - siblings, siblings};
        common = shifts_median_change(peers);
        limit = noise_limit_among_peers(shift, peers);
    }
    change.extent = extent;
    if (!weigh(judge, &change, shift, limit, common))
        return false;
    confirm(judge, change.count > 1 ? narrowed(judge, change, group->couples) : change);
    return true;
}

/* `others` holds what lies outside these couples, and is left as it was. */
// NOLINTNEXTLINE(misc-no-recursion): it goes down three extents
static void judge_groups(struct judge *judge, struct couples couples, enum extent extent,
                         struct shifts *others)
{
    struct groups groups = divide(judge, couples, extent);
    size_t outside = others->count;
    EACH_ITEM (group, groups) {
        const struct typical *sides = group->shift.sides;
        if (!matters(judge, fmax(sides[BEFORE].time_ns, sides[AFTER].time_ns)))
            continue;
        EACH_ITEM (sibling, groups)
            if (sibling != group)
                LIST_APPEND(*others, sibling->shift);
        if (!judge_group(judge, group, extent, *others, groups.count - 1) &&
            group->couples.count > 1 && extent != EXTENT_NODE)
            judge_groups(judge, group->couples, extent + 1, others);
        others->count = outside;
    }
    free(groups.items);
}

/* The runs, without the couples' nodes. Tells whether the change counts. */
static bool weigh_runs(struct judge *judge, struct change *change, struct couples without)
{
    const struct pairing *pairing = judge->pairing;
    struct comparison *comparison = judge->comparison;
    struct shift shift;
    for (enum side side = 0; side < SIDES; side++) {
        shift.sides[side] = couples_typical_rest(pairing, without, side);
        if (change->extent == EXTENT_GRAPH)
            comparison->time_ns[side] = shift.sides[side].time_ns;
    }
    return weigh(judge, change, &shift,
                 has_reason(judge, pairing->couples, comparison->time_ns)
                     ? noise_limit_with_reason(&shift)
                     : noise_limit(&shift, (struct shifts){0}),
                 0);
}

static bool is_timed(const struct pairing *pairing, const struct couple *couple, enum side side)
{
    const struct node *nodes = pairing->graphs[side]->nodes.items,
                      *node = &nodes[couple->nodes[side]];
    return node->time.runs || (node->fused_into != ABSENT && nodes[node->fused_into].time.runs);
}

void changes_find_timed(const struct pairing *pairing)
{
    struct comparison *comparison = &pairing->diff->comparisons.items[pairing->comparison];
    bool shares_nodes = comparison->threads[BEFORE] != ABSENT && comparison->threads[BEFORE] > 1;
    struct judge judge = {pairing, comparison, shares_nodes ? SHARED_NODE_NOISE_NS : NODE_NOISE_NS};
    struct couples timed = {0}, lone = {0};
    EACH_ITEM (couple, pairing->couples) {
        if (couple->nodes[BEFORE] == ABSENT || couple->nodes[AFTER] == ABSENT)
            LIST_APPEND(lone, *couple);
        else if (is_timed(pairing, couple, BEFORE) && is_timed(pairing, couple, AFTER))
            LIST_APPEND(timed, *couple);
    }
    struct change run = {.extent = EXTENT_GRAPH,
                         pairing->comparison,
                         pairing->couples.count,
                         {ABSENT, ABSENT}},
                  rest = {.extent = EXTENT_REST, pairing->comparison, 0, {ABSENT, ABSENT}};
    bool run_changed = weigh_runs(&judge, &run, (struct couples){0});
    struct shifts others = {0};
    judge_groups(&judge, timed, EXTENT_OP, &others);

    struct shift lone_shift = shift_of(pairing, lone);
    judge.confirmed_ns +=
        matters(&judge, difference_ns(&lone_shift)) ? difference_ns(&lone_shift) : 0;
    EACH_ITEM (couple, lone)
        LIST_APPEND(timed, *couple);
    if (run_changed && weigh_runs(&judge, &rest, timed))
        confirm(&judge, rest);
    double change_ns = run.time_ns[AFTER] - run.time_ns[BEFORE];
    if (run_changed && judge.confirmed_ns / change_ns < MOST)
        LIST_APPEND(pairing->diff->changes, run);
    comparison->noise = run.noise;
    /* Where much was altered, what is slower can be made up for by what did not quite count. */
    if (has_reason(&judge, pairing->couples, comparison->time_ns))
        judge.confirmed_ns = fmax(fmin(change_ns, 0), fmin(judge.confirmed_ns, fmax(change_ns, 0)));
    comparison->confirmed_ns = run_changed ? change_ns : judge.confirmed_ns;
    free(others.items);
    free(timed.items);
    free(lone.items);
}
