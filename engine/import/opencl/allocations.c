#include "engine/import/opencl/allocations.h"

#include "engine/import/opencl/memory_levels.h"

#include <inttypes.h>
#include <search.h>

enum {
    OBJECTS_MAX = 1 << 22,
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

struct allocations {
    struct import *import;
    size_t listed;
    struct object *objects;
    void *by_address; /* a tree of the SVM objects */
    struct allocation *allocations;
    struct memory_levels levels;
    uint64_t next_sequence;
    uint64_t latest_ns; /* of any creation or release */
};

struct allocations *allocations_new(struct import *import)
{
    struct allocations *table = heap_new(1, sizeof *table);
    table->import = table->levels.import = import;
    table->latest_ns = ABSENT;
    return table;
}

/* Ranges that overlap are equal. */
static int compare_addresses(const void *left, const void *right)
{
    const struct object *a = left, *b = right;
    if (a->identity[0] < b->identity[0])
        return b->identity[0] - a->identity[0] >= a->bytes ? -1 : 0;
    return a->identity[0] > b->identity[0] && a->identity[0] - b->identity[0] >= b->bytes;
}

static struct object *find(struct allocations *table, uint64_t memory, bool is_svm, uint64_t bytes)
{
    struct object *object;
    const uint64_t identity[2] = {memory, 0};
    if (is_svm) {
        struct object **found = tfind(&(struct object){.identity = {memory}, .bytes = bytes},
                                      &table->by_address, compare_addresses);
        return found ? *found : NULL;
    }
    HASH_FIND(hh, table->objects, identity, sizeof identity, object);
    return object;
}

static void count_on(struct allocations *table, struct allocation *allocation, uint64_t device)
{
    if (device >= COUNTED_DEVICES || allocation->devices >> device & 1)
        return;
    allocation->devices |= 1ULL << device;
    memory_levels_change(&table->levels, (struct level_change){.at_ns = table->latest_ns,
                                                               .device = device,
                                                               .bytes = allocation->buffer->bytes});
    if (allocation->buffer->device == ABSENT)
        allocation->buffer->device = device;
}

static void remove_object(struct allocations *table, struct object *object, uint64_t released_ns,
                          size_t listed_max)
{
    struct allocation *allocation = object->allocation;
    HASH_DEL(table->objects, object);
    if (object->identity[1])
        tdelete(object, &table->by_address, compare_addresses);
    free(object);
    if (--allocation->handles)
        return;
    allocation->buffer->released_ns = released_ns;
    for (uint64_t devices = allocation->devices; devices; devices &= devices - 1)
        memory_levels_change(&table->levels,
                             (struct level_change){.at_ns = released_ns,
                                                   .device = (uint64_t)__builtin_ctzll(devices),
                                                   .bytes = allocation->buffer->bytes,
                                                   .released = allocation});
    table->latest_ns = released_ns == ABSENT ? table->latest_ns : released_ns;
    if (table->listed < listed_max) {
        table->listed++;
        import_event(table->import, (struct event){.kind = EVENT_BUFFER,
                                                   .at_ns = released_ns,
                                                   .buffer = allocation->buffer});
    }
    HASH_DEL(table->allocations, allocation);
    allocation_drop(allocation);
}

void allocations_add(struct allocations *table, const struct record_opencl_memory *record,
                     uint64_t device, const struct site *site)
{
    bool is_svm = record->kind == MEMORY_KIND_SVM;
    const struct object *same = find(table, record->memory, is_svm, record->bytes);
    if (same && same->identity[0] == record->memory && same->allocation->key == record->buffer &&
        same->offset == record->offset && same->bytes == record->bytes)
        return; /* each file of version 1 repeats the live ones */
    for (struct object *stale; (stale = find(table, record->memory, is_svm, record->bytes));)
        remove_object(table, stale, ABSENT, LISTED_RELEASED_MAX);
    if (HASH_COUNT(table->objects) == OBJECTS_MAX || !record->buffer || !record->bytes)
        return;

    struct allocation *allocation;
    HASH_FIND(hh, table->allocations, &record->buffer, sizeof record->buffer, allocation);
    if (!allocation) {
        allocation = allocation_keep(heap_new(1, sizeof *allocation));
        char name[32]; /* OpenCL's buffers have none, so they go by the order of their creation */
        snprintf(name, sizeof name, "%s%" PRIu64, is_svm ? "svm" : "mem", record->buffer);
        allocation->key = record->buffer;
        allocation->site = site;
        allocation->made_before = table->next_sequence;
        allocation->buffer = buffer_new(runtime_opencl.name, record->buffer,
                                        span_of_text(name, sizeof name), record->buffer_bytes);
        allocation->buffer->kind = record->kind;
        allocation->buffer->created_ns = record->created_ns;
        table->latest_ns = record->created_ns == ABSENT ? table->latest_ns : record->created_ns;
        HASH_ADD(hh, table->allocations, key, sizeof record->buffer, allocation);
    }
    allocation->handles++;
    count_on(table, allocation, device);

    struct object *object = heap_new(1, sizeof *object);
    *object = (struct object){
        .identity = {record->memory, is_svm}, allocation, record->offset, record->bytes};
    HASH_ADD(hh, table->objects, identity, sizeof object->identity, object);
    if (is_svm)
        tsearch(object, &table->by_address, compare_addresses);
}

void allocations_release(struct allocations *table, const struct record_opencl_release *record)
{
    struct object *object = find(table, record->memory, record->is_svm, 1);
    if (object)
        remove_object(table, object, record->released_ns, LISTED_RELEASED_MAX);
}

void allocations_forget(struct allocations *table)
{
    while (table->objects)
        remove_object(table, table->objects, ABSENT, 0);
}

uint64_t allocations_live_bytes(const struct allocations *table, enum object_kind kind,
                                const struct site *site)
{
    uint64_t bytes = ABSENT;
    for (const struct allocation *alive = table->allocations; alive; alive = alive->hh.next)
        if (kind ==
                (alive->buffer->kind == MEMORY_KIND_SVM ? OBJECT_KIND_SVM : OBJECT_KIND_MEMORY) &&
            (!site || alive->site == site))
            add_if_present(&bytes, alive->buffer->bytes);
    return bytes;
}

void allocations_tick(struct allocations *table, uint64_t now_ns)
{
    memory_levels_advance(&table->levels, now_ns);
}

void allocations_finish(struct allocations *table)
{
    memory_levels_advance(&table->levels, ABSENT);
    while (table->objects)
        remove_object(table, table->objects, ABSENT, LISTED_MAX);
    memory_levels_fini(&table->levels);
    free(table);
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

bool allocations_use(struct allocations *table, struct opencl_command *command,
                     const struct row_opencl_command_uses *row)
{
    const struct object *object = find(table, row->memory, row->is_svm, 1);
    if (!object)
        return false;
    uint64_t offset = row->offset + row->memory - object->identity[0];
    /* It is filled in place, since copying it so soon after the stores would stall. */
    LIST_RESERVE(command->uses, command->uses.count + 1);
    struct use *use = &command->uses.items[command->uses.count++];
    use->allocation = allocation_keep(object->allocation);
    use->allocation->unfinished_uses++;
    table->next_sequence = command->sequence + 1;
    use->argument = (uint32_t)row->argument;
    use->access = row->access;
    use->offset = object->offset + offset;
    use->bytes = row->bytes == ABSENT ? object->bytes - offset : row->bytes;
    use->rows = use->row_pitch = use->slices = use->slice_pitch = 0;
    if (row->rows)
        set_rectangle(use, row);
    count_on(table, object->allocation, command->device);
    return true;
}
