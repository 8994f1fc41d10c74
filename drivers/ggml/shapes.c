#include "drivers/ggml/shapes.h"

#include "drivers/ggml/placement.h"
#include "lib/rings.h"

#include <xxhash.h>

enum { BUFFER_NAME_MAX = 256 };

struct sender {
    struct shapes *shapes;
    struct family *family;
    const struct run *run;
    uint8_t *end;        /* of the rows not yet published */
    size_t first_unsent; /* the first tensor that they may describe */
    struct other_backends others;
};

static bool publish_record(const struct sender *sender, const uint8_t *end)
{
    sender->shapes->changed = true;
    return rings_publish(sender->run->epoch, span_between(sender->shapes->record, end)) != 0;
}

/* Buffers are met through their tensors, since mapped weights pass through no allocation call. */
static bool add_buffer(struct sender *sender, struct buffer *buffer)
{
    const struct functions *call = &sender->run->library->call;
    struct shapes *shapes = sender->shapes;
    struct family *family = sender->family;

    struct seen_buffer seen = {buffer, (uintptr_t)call->backend_buffer_get_base(buffer),
                               call->backend_buffer_get_size(buffer)};
    struct record_ggml_buffer record = {
        .family = family->number,
        .slot = shapes->buffers.count,
        .name = span_of_text(call->backend_buffer_name ? call->backend_buffer_name(buffer) : NULL,
                             BUFFER_NAME_MAX),
        .bytes = seen.bytes,
        .use = placement_buffer_use(sender->run->library, buffer),
    };
    uint64_t name_hash = XXH3_64bits_withSeed(record.name.data, record.name.size, record.use);
    record.key = seen.key = XXH3_64bits_withSeed(&seen, sizeof seen, name_hash) | 1;

    if (!ARRAY_PUSH(shapes->buffers, seen) ||
        (family->buffer_keys.count == record.slot && !ARRAY_PUSH(family->buffer_keys, 0)))
        return false;
    if (family->buffer_keys.items[record.slot] == seen.key)
        return true;
    record.is_per_device = placement_buffer_is_spread(sender->run->library, buffer);
    record.device = span_of_text(placement_buffer_device(sender->run, buffer), BUFFER_NAME_MAX);
    if (!publish_record(sender, record_ggml_buffer_put(shapes->record, &record)))
        return false;
    family->buffer_keys.items[record.slot] = seen.key;
    return true;
}

static bool find_slot(struct sender *sender, struct buffer *buffer)
{
    struct shapes *shapes = sender->shapes;
    if (LIKELY(shapes->last_slot < shapes->buffers.count &&
               shapes->buffers.items[shapes->last_slot].buffer == buffer))
        return true;
    for (shapes->last_slot = 0; shapes->last_slot < shapes->buffers.count; shapes->last_slot++)
        if (shapes->buffers.items[shapes->last_slot].buffer == buffer)
            return true;
    return add_buffer(sender, buffer);
}

/* Publishes the rows so far. They describe tensors before `next`. */
static bool flush(struct sender *sender, size_t next)
{
    struct shapes *shapes = sender->shapes;
    struct record_ggml_shapes record = {sender->family->number,
                                        span_between(shapes->rows, sender->end)};
    bool sent = !record.tensors.size ||
                publish_record(sender, record_ggml_shapes_put(shapes->record, &record));
    if (!sent)
        sent_shapes_forget(&sender->family->sent_shapes, sender->first_unsent, next);
    sender->end = shapes->rows;
    sender->first_unsent = next;
    return sent;
}

static bool send_if_changed(struct sender *sender, size_t index, const struct split *split)
{
    struct library *library = sender->run->library;
    struct shapes *shapes = sender->shapes;
    const struct tensor *tensor = family_tensor(sender->family, sender->run, index);
    const uint64_t *sizes = tensor_sizes(library, tensor);
    struct buffer *buffer = read_pointer(tensor, library->at.buffer);

    uint64_t slot = ABSENT, offset = ABSENT;
    if (buffer) {
        if (!find_slot(sender, buffer)) {
            flush(sender, index);
            return false;
        }
        slot = shapes->last_slot;
        offset =
            (uintptr_t)read_pointer(tensor, library->at.data) - shapes->buffers.items[slot].base;
        offset = offset <= shapes->buffers.items[slot].bytes ? offset : ABSENT;
    }
    uint64_t seed = offset * 0x9e3779b97f4a7c15U + (slot << 32) + (split ? split->threads : 0);
    uint64_t hash = XXH3_64bits_withSeed(sizes, sizeof *sizes * 2 * DIMENSIONS, seed);
    if (LIKELY(sent_shapes_has(&sender->family->sent_shapes, index, hash)))
        return true;

    if (sender->end + ROW_GGML_SHAPES_TENSORS_MAX > shapes->rows + sizeof shapes->rows &&
        !flush(sender, index))
        return false;
    struct row_ggml_shapes_tensors row = {
        index,    sizes[0], sizes[1], sizes[2], sizes[3],
        sizes[4], sizes[5], sizes[6], sizes[7], library->call.nbytes(tensor),
        slot,     offset,   ABSENT};
    if (split && tensor_runs(library, tensor)) {
        row.tasks_planned = placement_planned_tasks(split, tensor);
        row.fallback = placement_fallback(library, &sender->others, split, tensor);
    }
    sender->end = row_ggml_shapes_tensors_put(sender->end, &row);
    sent_shapes_note(&sender->family->sent_shapes, index, hash);
    return true;
}

bool shapes_publish(struct shapes *shapes, struct family *family, const struct run *run)
{
    struct sender sender = {shapes, family, run, shapes->rows, 0};
    size_t next_split = 0;
    shapes->buffers.count = 0;
    shapes->changed = false;
    placement_find_others(run, &sender.others);
    for (size_t index = 0; index < family->sent_shapes.hashes.count; index++) {
        const struct split *split = NULL;
        for (; next_split < run->splits.count; next_split++) {
            const struct split *next = &run->splits.items[next_split];
            if (index < next->first + next->count) {
                split = index >= next->first ? next : NULL;
                break;
            }
        }
        if (!send_if_changed(&sender, index, split))
            return false;
    }
    return flush(&sender, family->sent_shapes.hashes.count);
}
