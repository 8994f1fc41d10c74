/* Reads, writes, copies, fills and migrations of buffers. */
#include "drivers/opencl/command.h"
#include "drivers/opencl/content.h"

static extent rectangle_of(cl_mem buffer, const size_t *origin, const size_t *region,
                           size_t row_pitch, size_t slice_pitch)
{
    row_pitch = row_pitch ? row_pitch : region[0];
    slice_pitch = slice_pitch ? slice_pitch : region[1] * row_pitch;
    return (extent){.memory = (uintptr_t)buffer,
                    .offset = origin[2] * slice_pitch + origin[1] * row_pitch + origin[0],
                    .bytes = region[0],
                    .rows = region[1],
                    .row_pitch = row_pitch,
                    .slices = region[2],
                    .slice_pitch = slice_pitch};
}

static cl_int on_read(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                      size_t bytes, void *host, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueReadBuffer, COMMAND_KIND_READ_BUFFER, blocking, queue, buffer,
                            blocking, offset, bytes, host);
    if (command_accepted(&command, status)) {
        command.content = blocking ? content_sample(host, bytes) : 0;
        command_publish_transfer(&command, extent_in(buffer, offset, bytes), NO_EXTENT);
    }
    return status;
}

static cl_int on_write(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                       size_t bytes, const void *host, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueWriteBuffer, COMMAND_KIND_WRITE_BUFFER, blocking, queue,
                            buffer, blocking, offset, bytes, host);
    if (command_accepted(&command, status)) {
        command.content =
            blocking || (!wait_count && content_is_settled()) ? content_sample(host, bytes) : 0;
        command_publish_transfer(&command, NO_EXTENT, extent_in(buffer, offset, bytes));
    }
    return status;
}

static cl_int on_copy(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                      size_t to_offset, size_t bytes, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueCopyBuffer, COMMAND_KIND_COPY_BUFFER, false, queue, from, to,
                            from_offset, to_offset, bytes);
    if (command_accepted(&command, status))
        command_publish_transfer(&command, extent_in(from, from_offset, bytes),
                                 extent_in(to, to_offset, bytes));
    return status;
}

static cl_int on_fill(cl_command_queue queue, cl_mem buffer, const void *pattern,
                      size_t pattern_bytes, size_t offset, size_t bytes, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueFillBuffer, COMMAND_KIND_FILL_BUFFER, false, queue, buffer,
                            pattern, pattern_bytes, offset, bytes);
    if (command_accepted(&command, status))
        command_publish_transfer(&command, NO_EXTENT, extent_in(buffer, offset, bytes));
    return status;
}

#define RECTANGLE_PARAMETERS                                                                  \
    const size_t *origin, const size_t *other_origin, const size_t *region, size_t row_pitch, \
        size_t slice_pitch, size_t other_row_pitch, size_t other_slice_pitch
#define RECTANGLE_ARGUMENTS \
    origin, other_origin, region, row_pitch, slice_pitch, other_row_pitch, other_slice_pitch

static cl_int on_read_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                           RECTANGLE_PARAMETERS, void *host, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueReadBufferRect, COMMAND_KIND_READ_BUFFER_RECT, blocking, queue,
                            buffer, blocking, RECTANGLE_ARGUMENTS, host);
    if (command_accepted(&command, status))
        command_publish_transfer(
            &command, rectangle_of(buffer, origin, region, row_pitch, slice_pitch), NO_EXTENT);
    return status;
}

static cl_int on_write_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                            RECTANGLE_PARAMETERS, const void *host, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueWriteBufferRect, COMMAND_KIND_WRITE_BUFFER_RECT, blocking,
                            queue, buffer, blocking, RECTANGLE_ARGUMENTS, host);
    if (command_accepted(&command, status))
        command_publish_transfer(&command, NO_EXTENT,
                                 rectangle_of(buffer, origin, region, row_pitch, slice_pitch));
    return status;
}

static cl_int on_copy_rect(cl_command_queue queue, cl_mem from, cl_mem to, RECTANGLE_PARAMETERS,
                           WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueCopyBufferRect, COMMAND_KIND_COPY_BUFFER_RECT, false, queue,
                            from, to, RECTANGLE_ARGUMENTS);
    if (command_accepted(&command, status))
        command_publish_transfer(
            &command, rectangle_of(from, origin, region, row_pitch, slice_pitch),
            rectangle_of(to, other_origin, region, other_row_pitch, other_slice_pitch));
    return status;
}

static cl_int on_migrate(cl_command_queue queue, cl_uint count, const cl_mem *memories,
                         cl_mem_migration_flags flags, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueMigrateMemObjects, COMMAND_KIND_MIGRATE, false, queue, count,
                            memories, flags);
    if (command_accepted(&command, status)) {
        for (size_t i = 0; i < count; i++)
            command_use(&command, i,
                        flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED ? ACCESS_WRITE
                                                                        : ACCESS_READ,
                        extent_all(memories[i]));
        command_publish(&command);
    }
    return status;
}

void transfer_install(cl_icd_dispatch *table)
{
    table->clEnqueueReadBuffer = on_read;
    table->clEnqueueWriteBuffer = on_write;
    table->clEnqueueCopyBuffer = on_copy;
    table->clEnqueueFillBuffer = on_fill;
    table->clEnqueueReadBufferRect = on_read_rect;
    table->clEnqueueWriteBufferRect = on_write_rect;
    table->clEnqueueCopyBufferRect = on_copy_rect;
    table->clEnqueueMigrateMemObjects = on_migrate;
}
