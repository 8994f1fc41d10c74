/* Nodes that were added, removed, moved, resized or given other types, in one change for each op.
 */
#include "engine/analysis/diff/changes.h"
#include "engine/analysis/op_signature.h"
#include "engine/base/hash_table.h"

#include <math.h>

static const char *device_of(const struct pairing *pairing, const struct matched_pair *pair,
                             enum side side)
{
    uint64_t device = pairing->graphs[side]->graph->nodes.items[pair->nodes[side]].device;
    return device == ABSENT ? "" : pairing->diff->totals[side]->model->devices.items[device].name;
}

static uint64_t hash_types(uint64_t hash, const struct op_signature *signature)
{
    for (size_t i = 0; i < signature->input_count; i++)
        hash = hash_text(hash, signature->inputs[i].type);
    return hash_text(hash, signature->result.type);
}

/* False if the pair shows no change of this kind. Else the key tells one change from another. */
static bool has_changed(const struct pairing *pairing, struct matched_pair *pair,
                        enum change_kind kind)
{
    enum side present = pair->nodes[BEFORE] == ABSENT ? AFTER : BEFORE;
    pair->key = hash_text(0, pairing->graphs[present]->graph->nodes.items[pair->nodes[present]].op);
    if (present == AFTER || pair->nodes[AFTER] == ABSENT)
        return kind == (present == AFTER ? CHANGE_ADDED : CHANGE_REMOVED);
    if (kind == CHANGE_MOVED) {
        const char *from = device_of(pairing, pair, BEFORE), *to = device_of(pairing, pair, AFTER);
        pair->key = hash_text(hash_text(pair->key, from), to);
        return strcmp(from, to) != 0;
    }
    struct op_signature before = op_signature_shown(pairing->graphs[BEFORE], pair->nodes[BEFORE]),
                        after = op_signature_shown(pairing->graphs[AFTER], pair->nodes[AFTER]);
    if (kind == CHANGE_RESIZED)
        return !op_signature_same_shapes(&before, &after);
    pair->key = hash_types(hash_types(pair->key, &before), &after);
    return kind == CHANGE_RETYPED && !op_signature_same_types(&before, &after);
}

/* NaN unless each node has a time of its own there. A side without the nodes takes none. What only
 * some runs have is spread over all, since the typical run can lack it. */
static double time_of(const struct pairing *pairing, struct matched_pairs group, enum side side)
{
    const struct graph_totals *sums = pairing->graphs[side];
    double sum_ns = 0;
    bool is_occasional = false;
    EACH_ITEM (pair, group) {
        if (pair->nodes[side] == ABSENT)
            continue;
        const struct node_details *details = node_details_of(sums, pair->nodes[side]);
        if (!sums->nodes[pair->nodes[side]].time.runs)
            return NAN;
        sum_ns += (double)sums->nodes[pair->nodes[side]].time.time_ns;
        is_occasional |= details->is_command && details->runs < sums->runs;
    }
    return is_occasional ? sum_ns / (double)sums->runs
                         : matched_pairs_typical(pairing, group, side).time_ns;
}

static void add_change(const struct pairing *pairing, struct matched_pairs group,
                       enum change_kind kind)
{
    struct change change = matched_pairs_change(pairing, group);
    change.kind = kind;
    change.extent = EXTENT_OP;
    change.noise = NAN;
    for (enum side side = 0; side < SIDES; side++)
        change.time_ns[side] = time_of(pairing, group, side);
    change.effect_ns = (change.time_ns[AFTER] - change.time_ns[BEFORE]) *
                       pairing->diff->comparisons.items[pairing->comparison].weight;
    LIST_APPEND(pairing->diff->changes, change);
}

void changes_find_structural(const struct pairing *pairing)
{
    /* Shapes are those of the largest run, which need not be among the runs that are compared. */
    const struct run_sample *before = pairing->samples[BEFORE], *after = pairing->samples[AFTER];
    bool sizes_differ =
        before->count && after->count && before->items->size_class != after->items->size_class;
    for (enum change_kind kind = CHANGE_ADDED; kind < CHANGE_KIND_COUNT; kind++) {
        struct matched_pairs changed = {0}, group;
        EACH_ITEM (pair, pairing->pairs) {
            struct matched_pair own = *pair;
            own.leader = own.nodes[BEFORE];
            if (!has_changed(pairing, &own, kind))
                continue;
            pair->is_altered |= kind != CHANGE_RESIZED || sizes_differ;
            LIST_APPEND(changed, own);
        }
        matched_pairs_sort(&changed);
        for (size_t first = 0; first < changed.count; first += group.count)
            add_change(pairing, group = matched_pairs_group(changed, first), kind);
        free(changed.items);
    }
}
