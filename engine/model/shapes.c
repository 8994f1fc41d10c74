#include "engine/model/shapes.h"

static uint64_t last_version;

struct buffer *buffer_new(const char *runtime, uint64_t key, struct span name, uint64_t bytes)
{
    struct buffer *buffer = heap_new(1, sizeof *buffer + name.size + 1);
    *buffer = (struct buffer){.references = 1,
                              .runtime = runtime,
                              .key = key,
                              .bytes = bytes,
                              .device = ABSENT,
                              .created_ns = ABSENT,
                              .released_ns = ABSENT};
    if (name.size)
        memcpy(buffer->name, name.data, name.size);
    buffer->name[name.size] = '\0';
    return buffer;
}

void buffer_release(struct buffer *buffer)
{
    if (buffer && !--buffer->references)
        free(buffer);
}

struct shapes *shapes_new(size_t operands)
{
    struct shapes *shapes = heap_new(1, sizeof *shapes);
    shapes->references = 1;
    shapes->version = ++last_version;
    shapes->extents.capacity = operands;
    shapes->extents.items = heap_resize(NULL, operands, sizeof *shapes->extents.items);
    shapes_add_operands(shapes, operands);
    return shapes;
}

void shapes_add_operands(struct shapes *shapes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        LIST_APPEND(shapes->extents, (struct extent){.bytes = ABSENT, .offset = ABSENT});
}

void shapes_release(const struct shapes *shared)
{
    struct shapes *shapes = (struct shapes *)shared;
    if (!shapes || --shapes->references)
        return;
    EACH_ITEM (buffer, shapes->buffers)
        buffer_release(*buffer);
    free(shapes->extents.items);
    free(shapes->numbers.items);
    free(shapes->buffers.items);
    free(shapes->plans.items);
    free(shapes->work_sizes.items);
    free(shapes);
}

struct shapes *shapes_edit(struct shapes **shapes)
{
    if ((*shapes)->references > 1) {
        struct shapes *copy = heap_copy(*shapes, 1, sizeof *copy);
        (*shapes)->references--;
        copy->references = 1;
        LIST_UNSHARE(copy->extents);
        LIST_UNSHARE(copy->numbers);
        LIST_UNSHARE(copy->buffers);
        LIST_UNSHARE(copy->plans);
        LIST_UNSHARE(copy->work_sizes);
        EACH_ITEM (buffer, copy->buffers)
            buffer_keep(*buffer);
        *shapes = copy;
    }
    (*shapes)->version = ++last_version;
    return *shapes;
}

void shapes_set(struct shapes *shapes, size_t operand, const uint64_t *dimensions, size_t rank,
                const uint64_t *strides, size_t stride_count)
{
    struct extent *extent = &shapes->extents.items[operand];
    size_t need = stride_count + greatest_of(rank, stride_count);
    if (need > extent->room) {
        extent->first = (uint32_t)shapes->numbers.count;
        extent->room = (uint8_t)need;
        LIST_RESERVE(shapes->numbers, shapes->numbers.count + need);
        shapes->numbers.count += need;
    }
    extent->rank = (uint8_t)rank;
    extent->stride_count = (uint8_t)stride_count;
    for (size_t i = 0; i < stride_count; i++)
        shapes->numbers.items[extent->first + i] = strides[i];
    for (size_t i = 0; i < rank; i++)
        shapes->numbers.items[extent->first + stride_count + i] = dimensions[i];
}

size_t shapes_bytes(const struct shapes *shapes)
{
    return sizeof *shapes + shapes->extents.count * sizeof(struct extent) +
           shapes->numbers.count * sizeof(uint64_t) +
           shapes->plans.count * sizeof(struct node_plan) +
           shapes->work_sizes.count * sizeof(struct work_size);
}
