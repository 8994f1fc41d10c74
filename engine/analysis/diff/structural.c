/* Nodes that were added, removed, moved, resized or given other types, in one change for each op.
 */
#include "engine/analysis/diff/changes.h"
#include "engine/analysis/work.h"
#include "engine/base/hash_table.h"

#include <math.h>

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? XXH3_64bits_withSeed(text, strlen(text), hash) : hash;
}

static const char *device_of(const struct pairing *pairing, const struct couple *couple,
                             enum side side)
{
    uint64_t device = pairing->graphs[side]->nodes.items[couple->nodes[side]].device;
    return device == ABSENT ? "" : pairing->diff->models[side]->devices.items[device].name;
}

static uint64_t hash_types(uint64_t hash, const struct form *form)
{
    for (size_t i = 0; i < form->input_count; i++)
        hash = hash_text(hash, form->inputs[i].type);
    return hash_text(hash, form->result.type);
}

/* False if the couple shows no change of this kind. Else the key tells one change from another. */
static bool has_changed(const struct pairing *pairing, struct couple *couple, enum change_kind kind)
{
    enum side present = couple->nodes[BEFORE] == ABSENT ? AFTER : BEFORE;
    couple->key = hash_text(0, pairing->graphs[present]->nodes.items[couple->nodes[present]].op);
    if (present == AFTER || couple->nodes[AFTER] == ABSENT)
        return kind == (present == AFTER ? CHANGE_ADDED : CHANGE_REMOVED);
    if (kind == CHANGE_MOVED) {
        const char *from = device_of(pairing, couple, BEFORE),
                   *to = device_of(pairing, couple, AFTER);
        couple->key = hash_text(hash_text(couple->key, from), to);
        return strcmp(from, to) != 0;
    }
    struct form before = form_shown(pairing->graphs[BEFORE], couple->nodes[BEFORE]),
                after = form_shown(pairing->graphs[AFTER], couple->nodes[AFTER]);
    if (kind == CHANGE_RESIZED)
        return !form_same_shapes(&before, &after);
    couple->key = hash_types(hash_types(couple->key, &before), &after);
    return kind == CHANGE_RETYPED && !form_same_types(&before, &after);
}

/* NaN unless each node has a time of its own there. A side without the nodes takes none. */
static double time_of(const struct pairing *pairing, struct couples group, enum side side)
{
    EACH_ITEM (couple, group)
        if (couple->nodes[side] != ABSENT &&
            !pairing->graphs[side]->nodes.items[couple->nodes[side]].time.runs)
            return NAN;
    return couples_typical(pairing, group, side).time_ns;
}

static void add_change(const struct pairing *pairing, struct couples group, enum change_kind kind)
{
    struct change change = couples_change(pairing, group);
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
    const struct samples *before = pairing->samples[BEFORE], *after = pairing->samples[AFTER];
    bool sizes_differ =
        before->count && after->count && before->items->size_class != after->items->size_class;
    for (enum change_kind kind = CHANGE_ADDED; kind < CHANGE_KIND_COUNT; kind++) {
        struct couples changed = {0}, group;
        EACH_ITEM (couple, pairing->couples) {
            struct couple own = *couple;
            own.leader = own.nodes[BEFORE];
            if (!has_changed(pairing, &own, kind))
                continue;
            couple->is_altered |= kind != CHANGE_RESIZED || sizes_differ;
            LIST_APPEND(changed, own);
        }
        couples_sort(&changed);
        for (size_t first = 0; first < changed.count; first += group.count)
            add_change(pairing, group = couples_group(changed, first), kind);
        free(changed.items);
    }
}
