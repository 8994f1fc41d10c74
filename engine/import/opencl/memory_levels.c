#include "engine/import/opencl/memory_levels.h"

enum { WAITING_MAX = 1 << 20 };

static void report(const struct memory_levels *levels, uint64_t device, uint64_t at_ns)
{
    struct import *import = levels->import;
    import_event(import, (struct event){.kind = EVENT_MEMORY,
                                        .at_ns = at_ns,
                                        .memory = {.name = model_device_name(import->model, device),
                                                   .device = device,
                                                   .bytes = levels->bytes[device],
                                                   .is_allocated = true}});
}

static void compact(struct level_changes *changes)
{
    if (!changes->first || changes->first < changes->count / 2)
        return;
    changes->count -= changes->first;
    memmove(changes->items, changes->items + changes->first,
            changes->count * sizeof *changes->items);
    changes->first = 0;
}

static void take_ends(struct memory_levels *levels, uint64_t until_ns)
{
    struct level_changes *ends = &levels->ends;
    for (; ends->first < ends->count && ends->items[ends->first].at_ns <= until_ns; ends->first++) {
        const struct level_change *end = &ends->items[ends->first];
        levels->bytes[end->device] -= end->bytes;
        report(levels, end->device, end->at_ns);
    }
    compact(ends);
}

/* One whose release was not seen has gone at no known time. */
static void add_end(struct memory_levels *levels, struct level_change change)
{
    struct level_changes *ends = &levels->ends;
    uint64_t last_end_ns = change.released->last_end_ns;
    allocation_drop(change.released);
    if (change.at_ns == ABSENT)
        levels->bytes[change.device] -= change.bytes;
    if (change.at_ns == ABSENT || last_end_ns == ABSENT)
        return;
    change.at_ns = greatest_of(change.at_ns, last_end_ns);
    LIST_APPEND(*ends, change);
    size_t place = ends->count - 1;
    for (int moves = 0;
         moves < BUFSIZ && place > ends->first && ends->items[place - 1].at_ns > change.at_ns;
         moves++, place--)
        ends->items[place] = ends->items[place - 1];
    ends->items[place] = change;
}

void memory_levels_advance(struct memory_levels *levels, uint64_t until_ns)
{
    struct level_changes *waiting = &levels->waiting;
    for (; waiting->first < waiting->count; waiting->first++) {
        struct level_change change = waiting->items[waiting->first];
        if (change.released && change.released->unfinished_uses && until_ns != ABSENT &&
            waiting->count - waiting->first < WAITING_MAX)
            break;
        if (change.released) {
            add_end(levels, change);
            continue;
        }
        take_ends(levels, zero_if_absent(change.at_ns));
        levels->bytes[change.device] += change.bytes;
        report(levels, change.device, change.at_ns);
    }
    if (waiting->first == waiting->count)
        take_ends(levels, until_ns);
    compact(waiting);
}

void memory_levels_change(struct memory_levels *levels, struct level_change change)
{
    import_note_time(levels->import, change.at_ns);
    if (change.released)
        allocation_keep(change.released);
    LIST_APPEND(levels->waiting, change);
    memory_levels_advance(levels, 0);
}

void memory_levels_fini(struct memory_levels *levels)
{
    memory_levels_advance(levels, ABSENT);
    free(levels->waiting.items);
    free(levels->ends.items);
}
