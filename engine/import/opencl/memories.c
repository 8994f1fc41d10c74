#include "engine/import/opencl/memories.h"

#include <search.h>

enum {
    OBJECTS_MAX = 1 << 22,
    COUNTED_DEVICES = 64,
    /* Beyond these, only the buffers of the runs that graphs show are listed. */
    LISTED_RELEASED_MAX = 256,
    LISTED_MAX = 4096,
    RECTANGLE_ROWS_MAX = 1024,
};

struct object {
    UT_hash_handle hh;
    uint64_t identity[2]; /* the handle or address, and 1 for an address */
    struct allocation *allocation;
    uint64_t offset, bytes;
};

struct memories {
    struct model *model;
    struct object *objects;
    void *by_address; /* a tree of the SVM objects */
    struct allocation *allocations;
    uint64_t live_bytes[COUNTED_DEVICES];
    uint64_t latest_ns; /* of any creation or release */
};

struct memories *memories_new(struct model *model)
{
    struct memories *memories = heap_new(1, sizeof *memories);
    memories->model = model;
    memories->latest_ns = ABSENT;
    return memories;
}

/* Ranges that overlap are equal. */
static int compare_addresses(const void *left, const void *right)
{
    const struct object *a = left, *b = right;
    if (a->identity[0] < b->identity[0])
        return b->identity[0] - a->identity[0] >= a->bytes ? -1 : 0;
    return a->identity[0] > b->identity[0] && a->identity[0] - b->identity[0] >= b->bytes;
}

static struct object *find(struct memories *memories, uint64_t memory, bool is_svm, uint64_t bytes)
{
    struct object *object;
    const uint64_t identity[2] = {memory, 0};
    if (is_svm) {
        struct object **found = tfind(&(struct object){.identity = {memory}, .bytes = bytes},
                                      &memories->by_address, compare_addresses);
        return found ? *found : NULL;
    }
    HASH_FIND(hh, memories->objects, identity, sizeof identity, object);
    return object;
}

static void show(const struct memories *memories, uint64_t device, uint64_t at_ns)
{
    struct watcher *watcher = memories->model->watcher;
    model_note_start(memories->model, at_ns);
    if (watcher && watcher->memory)
        watcher->memory(watcher, memories->model->devices.items[device].name, at_ns,
                        memories->live_bytes[device]);
}

static void count_on(struct memories *memories, struct allocation *allocation, uint64_t device)
{
    if (device >= COUNTED_DEVICES || allocation->devices >> device & 1)
        return;
    allocation->devices |= 1ULL << device;
    uint64_t *peak_bytes = &memories->model->devices.items[device].peak_bytes;
    memories->live_bytes[device] += allocation->buffer.bytes;
    show(memories, device, memories->latest_ns);
    if (memories->live_bytes[device] > *peak_bytes)
        *peak_bytes = memories->live_bytes[device];
    if (allocation->buffer.device == ABSENT)
        allocation->buffer.device = device;
}

static void remove_object(struct memories *memories, struct object *object, uint64_t released_ns,
                          size_t listed_max)
{
    struct allocation *allocation = object->allocation;
    HASH_DEL(memories->objects, object);
    if (object->identity[1])
        tdelete(object, &memories->by_address, compare_addresses);
    free(object);
    if (--allocation->handles)
        return;
    allocation->buffer.released_ns = released_ns;
    for (uint64_t devices = allocation->devices; devices; devices &= devices - 1) {
        memories->live_bytes[__builtin_ctzll(devices)] -= allocation->buffer.bytes;
        show(memories, (uint64_t)__builtin_ctzll(devices), released_ns);
    }
    memories->latest_ns = released_ns == ABSENT ? memories->latest_ns : released_ns;
    if (memories->model->other_buffers.count < listed_max)
        LIST_APPEND(memories->model->other_buffers, allocation->buffer);
    HASH_DEL(memories->allocations, allocation);
    allocation_drop(allocation);
}

void memories_add(struct memories *memories, const struct record_opencl_memory *record,
                  uint64_t device)
{
    bool is_svm = record->kind == MEMORY_KIND_SVM;
    for (struct object *stale; (stale = find(memories, record->memory, is_svm, record->bytes));)
        remove_object(memories, stale, ABSENT, LISTED_RELEASED_MAX);
    if (HASH_COUNT(memories->objects) == OBJECTS_MAX || !record->buffer || !record->bytes)
        return;

    struct allocation *allocation;
    HASH_FIND(hh, memories->allocations, &record->buffer, sizeof record->buffer, allocation);
    if (!allocation) {
        allocation = allocation_keep(heap_new(1, sizeof *allocation));
        allocation->buffer = buffer_blank("opencl", record->buffer, record->buffer_bytes);
        allocation->buffer.kind = record->kind;
        allocation->buffer.created_ns = record->created_ns;
        memories->latest_ns =
            record->created_ns == ABSENT ? memories->latest_ns : record->created_ns;
        HASH_ADD(hh, memories->allocations, buffer.key, sizeof record->buffer, allocation);
    }
    allocation->handles++;
    count_on(memories, allocation, device);

    struct object *object = heap_new(1, sizeof *object);
    *object = (struct object){
        .identity = {record->memory, is_svm}, allocation, record->offset, record->bytes};
    HASH_ADD(hh, memories->objects, identity, sizeof object->identity, object);
    if (is_svm)
        tsearch(object, &memories->by_address, compare_addresses);
}

void memories_release(struct memories *memories, const struct record_opencl_release *record)
{
    struct object *object = find(memories, record->memory, record->is_svm, 1);
    if (object)
        remove_object(memories, object, record->released_ns, LISTED_RELEASED_MAX);
}

void memories_forget(struct memories *memories)
{
    while (memories->objects)
        remove_object(memories, memories->objects, ABSENT, 0);
}

void memories_finish(struct memories *memories)
{
    struct model *model = memories->model;
    for (const struct allocation *alive = memories->allocations; alive; alive = alive->hh.next)
        EACH_ITEM (leak, model->leaks)
            if (leak->kind ==
                (alive->buffer.kind == MEMORY_KIND_SVM ? OBJECT_KIND_SVM : OBJECT_KIND_MEMORY))
                leak->bytes = (leak->bytes == ABSENT ? 0 : leak->bytes) + alive->buffer.bytes;
    while (memories->objects)
        remove_object(memories, memories->objects, ABSENT, LISTED_MAX);
    free(memories);
}

/* Rows that touch are one range. Too many to follow one by one count from the first byte to the
 * last.
 */
static void set_rectangle(struct use *use, const struct row_opencl_command_uses *row)
{
    uint64_t span_bytes =
        (row->slices - 1) * row->slice_pitch + (row->rows - 1) * row->row_pitch + row->bytes;
    use->bytes = row->bytes * row->rows * row->slices;
    if (use->bytes == span_bytes || !row->slices)
        return;
    if (row->rows > RECTANGLE_ROWS_MAX || row->slices > RECTANGLE_ROWS_MAX / row->rows) {
        use->bytes = span_bytes;
        use->access = use->access == ACCESS_WRITE ? ACCESS_UPDATE : use->access;
        return;
    }
    use->rows = row->rows;
    use->row_pitch = row->row_pitch;
    use->slices = row->slices;
    use->slice_pitch = row->slice_pitch;
}

bool memories_use(struct memories *memories, struct command *command,
                  const struct row_opencl_command_uses *row)
{
    const struct object *object = find(memories, row->memory, row->is_svm, 1);
    if (!object)
        return false;
    uint64_t offset = row->offset + row->memory - object->identity[0];
    struct use use = {allocation_keep(object->allocation), (uint32_t)row->argument, row->access,
                      object->offset + offset,
                      row->bytes == ABSENT ? object->bytes - offset : row->bytes};
    if (row->rows)
        set_rectangle(&use, row);
    count_on(memories, object->allocation, command->device);
    LIST_APPEND(command->uses, use);
    return true;
}
