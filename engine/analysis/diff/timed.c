/* What became slower or faster: a whole run, an op, else one of its shapes, else a single node. */
#include "engine/analysis/diff/changes.h"
#include "engine/analysis/op_signature.h"
#include "engine/base/hash_table.h"
#include "engine/base/scope.h"

#include <math.h>

enum { PEERS_MIN = 3, GROUPS_MAX = 1000 };

/* Parts of a run. A change must also be so much of its capture. */
static const double CHANGE_SHARE_MIN = 0.02, CAPTURE_SHARE_MIN = 0.005, WITNESS_SHARE_MIN = 0.002;
static const double ALTERED_SHARE_MIN = 0.1;
/* A part that has so much of a change stands for it. */
static const double MOST = 0.7;

struct verdicts {
    const struct pairing *pairing;
    struct comparison *comparison;
    double confirmed_ns;
};

struct group {
    struct matched_pairs pairs;
    struct shift shift;
};

struct groups {
    struct group *items;
    size_t count, capacity;
};

static bool matters(const struct verdicts *verdicts, double change_ns)
{
    return fabs(change_ns) >= CHANGE_SHARE_MIN * fmax(verdicts->comparison->time_ns[BEFORE],
                                                      verdicts->comparison->time_ns[AFTER]) &&
           fabs(change_ns) * verdicts->comparison->weight >=
               CAPTURE_SHARE_MIN * verdicts->pairing->total_ns;
}

static double difference_ns(const struct shift *shift)
{
    return shift->sides[AFTER].time_ns - shift->sides[BEFORE].time_ns;
}

static struct shift shift_of(const struct pairing *pairing, struct matched_pairs pairs)
{
    return (struct shift){{matched_pairs_typical(pairing, pairs, BEFORE),
                           matched_pairs_typical(pairing, pairs, AFTER)}};
}

/* Fills in the change, and tells whether it counts. `common` is what its peers have moved by. */
static bool weigh(const struct verdicts *verdicts, struct change *change, const struct shift *shift,
                  double limit, double common)
{
    double change_ns = shift->sides[AFTER].time_ns / exp(common) - shift->sides[BEFORE].time_ns;
    change->kind = change_ns > 0 ? CHANGE_SLOWER : CHANGE_FASTER;
    change->time_ns[BEFORE] = shift->sides[BEFORE].time_ns;
    change->time_ns[AFTER] = shift->sides[AFTER].time_ns;
    change->noise = expm1(limit);
    change->peers_change = expm1(common);
    change->effect_ns = change_ns * verdicts->comparison->weight;
    return matters(verdicts, change_ns) && change_ns * difference_ns(shift) > 0 &&
           fabs(shift_change(shift) - common) >
               fmax(limit, change->extent == EXTENT_GRAPH ? CHANGE_MIN : PART_CHANGE_MIN);
}

static void confirm(struct verdicts *verdicts, struct change change)
{
    verdicts->confirmed_ns += change.effect_ns / verdicts->comparison->weight;
    LIST_APPEND(verdicts->pairing->diff->changes, change);
}

/* Whether the captures show a reason why these take another time. */
static bool has_reason(const struct verdicts *verdicts, struct matched_pairs pairs,
                       const double *time_ns)
{
    double altered_ns[SIDES] = {0};
    EACH_ITEM (pair, pairs) {
        for (enum side side = 0; pair->is_altered && side < SIDES; side++) {
            if (pair->nodes[side] == ABSENT)
                continue;
            const struct node_totals *node =
                &verdicts->pairing->graphs[side]->nodes[pair->nodes[side]];
            altered_ns[side] += node_shares_split(node) ? INFINITY : pair->mean_ns[side];
        }
    }
    return verdicts->pairing->diff->pools_differ || verdicts->pairing->diff->code_differs ||
           verdicts->comparison->is_per_token ||
           altered_ns[BEFORE] > ALTERED_SHARE_MIN * time_ns[BEFORE] ||
           altered_ns[AFTER] > ALTERED_SHARE_MIN * time_ns[AFTER];
}

static uint64_t key_at(const struct pairing *pairing, const struct matched_pair *pair,
                       enum change_extent extent)
{
    const struct node *leader = &pairing->graphs[BEFORE]->graph->nodes.items[pair->leader];
    if (extent == EXTENT_NODE)
        return pair->leader;
    if (extent == EXTENT_OP)
        return hash_step((uintptr_t)leader->op, leader->device);
    struct op_signature signature = op_signature_shown(pairing->graphs[BEFORE], pair->leader);
    return op_signature_hash(&signature);
}

/* Leaves out the groups that are too small to tell anything. */
static struct groups divide(const struct verdicts *verdicts, struct matched_pairs pairs,
                            enum change_extent extent)
{
    struct groups groups = {0};
    struct group group;
    EACH_ITEM (pair, pairs)
        pair->key = key_at(verdicts->pairing, pair, extent);
    matched_pairs_sort(&pairs);
    for (size_t first = 0; first < pairs.count; first += group.pairs.count) {
        group.pairs = matched_pairs_group(pairs, first);
        group.shift = shift_of(verdicts->pairing, group.pairs);
        for (enum side side = 0; side < SIDES; side++) {
            if (groups.count < GROUPS_MAX &&
                group.shift.sides[side].time_ns >
                    WITNESS_SHARE_MIN * verdicts->comparison->time_ns[side]) {
                LIST_APPEND(groups, group);
                break;
            }
        }
    }
    return groups;
}

/* An op whose change is nearly all in one node is reported as that node. */
static struct change narrowed(const struct verdicts *verdicts, struct change change,
                              struct matched_pairs pairs)
{
    struct groups nodes = divide(verdicts, pairs, EXTENT_NODE);
    double whole_ns = change.time_ns[AFTER] - change.time_ns[BEFORE];
    EACH_ITEM (group, nodes) {
        if (difference_ns(&group->shift) / whole_ns < MOST)
            continue;
        double limit = log1p(change.noise);
        change = matched_pairs_change(verdicts->pairing, group->pairs);
        change.extent = EXTENT_NODE;
        weigh(verdicts, &change, &group->shift, limit, 0);
        break;
    }
    free(nodes.items);
    return change;
}

/* A change counts if it goes beyond the others', or is far surer than theirs are. */
static double limit_beside(const struct shift *shift, struct shifts others)
{
    double common = fmax(0, copysign(1, shift_change(shift)) * shifts_median_change(others));
    return fmin(noise_limit_among(shift, others) + common, noise_limit_inflated(shift, others));
}

/* `others` ends with the group's siblings. */
static bool judge_group(struct verdicts *verdicts, const struct group *group,
                        enum change_extent extent, struct shifts others, size_t siblings)
{
    const struct shift *shift = &group->shift;
    struct change change = matched_pairs_change(verdicts->pairing, group->pairs);
    const double time_ns[SIDES] = {shift->sides[BEFORE].time_ns, shift->sides[AFTER].time_ns};
    bool has_peers = extent == EXTENT_NODE && siblings >= PEERS_MIN;
    struct shifts peers = {has_peers ? others.items + others.count - siblings : NULL, siblings};
    double common = has_peers ? shifts_median_change(peers) : 0,
           limit = noise_limit(shift, CONFIDENCE_99_9);
    if (has_peers)
        limit = noise_limit_among(shift, peers);
    else if (!has_reason(verdicts, group->pairs, time_ns))
        limit = limit_beside(shift, others);
    change.extent = extent;
    if (!weigh(verdicts, &change, shift, limit, common))
        return false;
    confirm(verdicts, change.count > 1 ? narrowed(verdicts, change, group->pairs) : change);
    return true;
}

/* `others` holds what lies outside these pairs, and is left as it was. */
// NOLINTNEXTLINE(misc-no-recursion): it goes down three extents
static void judge_groups(struct verdicts *verdicts, struct matched_pairs pairs,
                         enum change_extent extent, struct shifts *others)
{
    struct groups groups = divide(verdicts, pairs, extent);
    size_t outside = others->count;
    EACH_ITEM (group, groups) {
        const struct typical *sides = group->shift.sides;
        if (!matters(verdicts, fmax(sides[BEFORE].time_ns, sides[AFTER].time_ns)))
            continue;
        EACH_ITEM (sibling, groups)
            if (sibling != group)
                LIST_APPEND(*others, sibling->shift);
        if (!judge_group(verdicts, group, extent, *others, groups.count - 1) &&
            group->pairs.count > 1 && extent != EXTENT_NODE)
            judge_groups(verdicts, group->pairs, extent + 1, others);
        others->count = outside;
    }
    free(groups.items);
}

/* The runs, without the pairs' nodes. Tells whether the change counts. */
static bool weigh_runs(struct verdicts *verdicts, struct change *change,
                       struct matched_pairs without, struct shifts others)
{
    const struct pairing *pairing = verdicts->pairing;
    struct comparison *comparison = verdicts->comparison;
    struct shift shift;
    for (enum side side = 0; side < SIDES; side++) {
        shift.sides[side] = matched_pairs_typical_rest(pairing, without, side);
        if (change->extent == EXTENT_GRAPH)
            comparison->time_ns[side] = shift.sides[side].time_ns;
    }
    if (change->extent == EXTENT_GRAPH)
        comparison->shift = shift;
    return weigh(verdicts, change, &shift,
                 others.count ? limit_beside(&shift, others) : noise_limit(&shift, CONFIDENCE_99),
                 0);
}

static bool is_timed(const struct pairing *pairing, const struct matched_pair *pair, enum side side)
{
    const struct node_totals *nodes = pairing->graphs[side]->nodes,
                             *node = &nodes[pair->nodes[side]];
    return node->time.runs || (node->fused_into != ABSENT && nodes[node->fused_into].time.runs);
}

/* A split's remainder has a place in the samples as a node has. */
static void list_splits(const struct pairing *pairing, const char *device,
                        struct matched_pairs *splits)
{
    for (enum side side = 0; side < SIDES; side++) {
        const struct graph *graph = pairing->graphs[side]->graph;
        for (size_t i = 0; i < graph->splits.count; i++) {
            const char *name = model_device_name(pairing->diff->totals[side]->model,
                                                 graph->splits.items[i].device);
            struct matched_pair pair = {.nodes = {ABSENT, ABSENT}};
            pair.nodes[side] = graph->nodes.count + i;
            if (name && strcmp(name, device) == 0)
                LIST_APPEND(*splits, pair);
        }
    }
}

/* The splits of each device that has changed join `explained`. */
static void judge_devices(struct verdicts *verdicts, struct matched_pairs *explained)
{
    const struct pairing *pairing = verdicts->pairing;
    EACH_ITEM (device, pairing->diff->totals[BEFORE]->model->devices) {
        if (device->traits != pairing->graphs[BEFORE]->graph->traits)
            continue;
        struct matched_pairs splits = {0};
        list_splits(pairing, device->name, &splits);
        struct shift shift = shift_of(pairing, splits);
        struct change change = {.extent = EXTENT_DEVICE,
                                .comparison = pairing->comparison,
                                .device = device->name,
                                .nodes = {ABSENT, ABSENT}};
        if (shift.sides[BEFORE].time_ns > 0 && shift.sides[AFTER].time_ns > 0 &&
            weigh(verdicts, &change, &shift, noise_limit(&shift, CONFIDENCE_99), 0)) {
            confirm(verdicts, change);
            LIST_EXTEND(*explained, splits.items, splits.count);
        }
        free(splits.items);
    }
}

void changes_find_timed(const struct pairing *pairing)
{
    struct comparison *comparison = &pairing->diff->comparisons.items[pairing->comparison];
    struct verdicts verdicts = {.pairing = pairing, .comparison = comparison};
    struct matched_pairs timed = {0}, lone = {0};
    EACH_ITEM (pair, pairing->pairs) {
        if (pair->nodes[BEFORE] == ABSENT || pair->nodes[AFTER] == ABSENT)
            LIST_APPEND(lone, *pair);
        else if (is_timed(pairing, pair, BEFORE) && is_timed(pairing, pair, AFTER))
            LIST_APPEND(timed, *pair);
    }
    struct change run = {.extent = EXTENT_GRAPH,
                         .comparison = pairing->comparison,
                         .count = pairing->pairs.count,
                         .nodes = {ABSENT, ABSENT}},
                  rest = {.extent = EXTENT_REST,
                          .comparison = pairing->comparison,
                          .nodes = {ABSENT, ABSENT}};
    bool run_changed = weigh_runs(&verdicts, &run, (struct matched_pairs){0}, (struct shifts){0});
    struct shifts others = {0};
    judge_groups(&verdicts, timed, EXTENT_OP, &others);
    struct groups ops = divide(&verdicts, timed, EXTENT_OP);
    EACH_ITEM (op, ops)
        if (!has_reason(&verdicts, pairing->pairs, comparison->time_ns))
            LIST_APPEND(others, op->shift);
    free(ops.items);

    struct shift lone_shift = shift_of(pairing, lone);
    verdicts.confirmed_ns +=
        matters(&verdicts, difference_ns(&lone_shift)) ? difference_ns(&lone_shift) : 0;
    EACH_ITEM (pair, lone)
        LIST_APPEND(timed, *pair);
    judge_devices(&verdicts, &timed);
    if (run_changed && weigh_runs(&verdicts, &rest, timed, others))
        confirm(&verdicts, rest);
    double change_ns = run.time_ns[AFTER] - run.time_ns[BEFORE];
    if (run_changed && verdicts.confirmed_ns / change_ns < MOST)
        LIST_APPEND(pairing->diff->changes, run);
    comparison->noise = run.noise;
    /* Where much was altered, what is slower can be made up for by what did not quite count. */
    if (has_reason(&verdicts, pairing->pairs, comparison->time_ns))
        verdicts.confirmed_ns =
            fmax(fmin(change_ns, 0), fmin(verdicts.confirmed_ns, fmax(change_ns, 0)));
    comparison->confirmed_ns = run_changed ? change_ns : verdicts.confirmed_ns;
    free(others.items);
    free(timed.items);
    free(lone.items);
}
