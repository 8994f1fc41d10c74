#include "drivers/cuda/recording.h"

enum {
    EXECUTABLES_MAX = 1024, /* The one that was bound longest ago makes room. */
    IDS_PER_LAUNCH_MAX = 8,
};

struct binding {
    const void *executable;
    struct recording *recording;
};

static ARRAY_OF(struct binding) bindings;

struct recording *recording_new(void)
{
    struct recording *recording = calloc(1, sizeof *recording);
    if (recording)
        recording->references = 1;
    return recording;
}

void recording_release(struct recording *recording)
{
    if (!recording || --recording->references)
        return;
    free(recording->launches.items);
    free(recording->ids.items);
    free(recording);
}

void recording_add(struct recording *recording, struct launch launch, uint64_t id)
{
    struct node_id entry = {.id = id, .place = (uint32_t)recording->launches.count};
    recording->is_broken |=
        !ARRAY_PUSH(recording->launches, launch) || !ARRAY_PUSH(recording->ids, entry);
}

/* Nodes are mostly cloned in their order, so the search starts behind the last one. */
void recording_add_clone(struct recording *recording, uint64_t original_id, uint64_t id)
{
    size_t count = recording->ids.count,
           start = count ? recording->ids.items[count - 1].place + 1 : 0;
    for (size_t i = 0; i < count; i++) {
        struct node_id original = recording->ids.items[(start + i) % count];
        if (original.id != original_id)
            continue;
        recording->is_broken |=
            !ARRAY_PUSH(recording->ids, (struct node_id){.id = id, .place = original.place});
        return;
    }
}

static int compare_ids(const void *left, const void *right)
{
    uint64_t a = ((const struct node_id *)left)->id, b = ((const struct node_id *)right)->id;
    return (a > b) - (a < b);
}

/* An update keeps the shape of the graph, so the places stay. */
static void inherit_ids(struct recording *recording, const struct recording *earlier)
{
    size_t limit = IDS_PER_LAUNCH_MAX * recording->launches.count;
    bool has_used = false;
    if (earlier->launches.count != recording->launches.count)
        return;
    for (size_t i = 0; i < earlier->ids.count; i++)
        has_used |= earlier->ids.items[i].is_used;
    for (size_t i = 0; i < earlier->ids.count && recording->ids.count < limit; i++) {
        struct node_id id = earlier->ids.items[i];
        if (id.is_used || !has_used)
            (void)ARRAY_PUSH(recording->ids, (struct node_id){.id = id.id, .place = id.place});
    }
}

static struct binding *binding_of(const void *executable)
{
    for (size_t i = bindings.count; i-- > 0;)
        if (bindings.items[i].executable == executable)
            return &bindings.items[i];
    return NULL;
}

static void unbind(struct binding *binding)
{
    recording_release(binding->recording);
    memmove(binding, binding + 1,
            (size_t)(bindings.items + --bindings.count - binding) * sizeof *binding);
}

void recording_bind(const void *executable, struct recording *recording)
{
    struct binding *earlier = binding_of(executable);
    if (earlier && recording)
        inherit_ids(recording, earlier->recording);
    if (earlier || (recording && bindings.count == EXECUTABLES_MAX))
        unbind(earlier ? earlier : bindings.items);
    if (!recording)
        return;
    if (recording->ids.count)
        qsort(recording->ids.items, recording->ids.count, sizeof(struct node_id), compare_ids);
    if (!ARRAY_PUSH(bindings, (struct binding){.executable = executable, .recording = recording}))
        recording_release(recording);
}

struct recording *recording_of(const void *executable)
{
    const struct binding *binding = binding_of(executable);
    return binding ? binding->recording : NULL;
}

size_t recording_place_of(struct recording *recording, uint64_t id)
{
    struct node_id *found = recording->ids.count
                                ? bsearch(&(struct node_id){.id = id}, recording->ids.items,
                                          recording->ids.count, sizeof *found, compare_ids)
                                : NULL;
    if (!found)
        return SIZE_MAX;
    found->is_used = true;
    return found->place;
}
