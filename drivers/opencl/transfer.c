/* Reads, writes, copies, fills and migrations of buffers. */
#include "drivers/opencl/command.h"

static struct target bytes_of(cl_mem buffer, size_t offset, size_t bytes)
{
    return (struct target){range_part(memory_range(buffer), offset, bytes), false};
}

/* From a rectangle's first byte to its last. */
static struct target rectangle_of(cl_mem buffer, const size_t *origin, const size_t *region,
                                  size_t row_pitch, size_t slice_pitch)
{
    row_pitch = row_pitch ? row_pitch : region[0];
    slice_pitch = slice_pitch ? slice_pitch : region[1] * row_pitch;
    struct target target =
        bytes_of(buffer, origin[2] * slice_pitch + origin[1] * row_pitch + origin[0],
                 (region[2] - 1) * slice_pitch + (region[1] - 1) * row_pitch + region[0]);
    target.partial = target.range.bytes != region[0] * region[1] * region[2];
    return target;
}

static cl_int on_read(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                      size_t bytes, void *host, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = next.clEnqueueReadBuffer(queue, buffer, blocking, offset, bytes, host,
                                             WAIT_ARGUMENTS(&command, queue));
    if (command_accepted(&command, status))
        command_publish_transfer(&command, COMMAND_KIND_READ_BUFFER, blocking,
                                 bytes_of(buffer, offset, bytes).range, NO_TARGET);
    return status;
}

static cl_int on_write(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                       size_t bytes, const void *host, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = next.clEnqueueWriteBuffer(queue, buffer, blocking, offset, bytes, host,
                                              WAIT_ARGUMENTS(&command, queue));
    if (command_accepted(&command, status))
        command_publish_transfer(&command, COMMAND_KIND_WRITE_BUFFER, blocking, NO_SOURCE,
                                 bytes_of(buffer, offset, bytes));
    return status;
}

static cl_int on_copy(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                      size_t to_offset, size_t bytes, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = next.clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, bytes,
                                             WAIT_ARGUMENTS(&command, queue));
    if (command_accepted(&command, status))
        command_publish_transfer(&command, COMMAND_KIND_COPY_BUFFER, false,
                                 bytes_of(from, from_offset, bytes).range,
                                 bytes_of(to, to_offset, bytes));
    return status;
}

static cl_int on_fill(cl_command_queue queue, cl_mem buffer, const void *pattern,
                      size_t pattern_bytes, size_t offset, size_t bytes, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = next.clEnqueueFillBuffer(queue, buffer, pattern, pattern_bytes, offset, bytes,
                                             WAIT_ARGUMENTS(&command, queue));
    if (command_accepted(&command, status))
        command_publish_transfer(&command, COMMAND_KIND_FILL_BUFFER, false, NO_SOURCE,
                                 bytes_of(buffer, offset, bytes));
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
    cl_int status = next.clEnqueueReadBufferRect(queue, buffer, blocking, RECTANGLE_ARGUMENTS, host,
                                                 WAIT_ARGUMENTS(&command, queue));
    if (command_accepted(&command, status))
        command_publish_transfer(&command, COMMAND_KIND_READ_BUFFER_RECT, blocking,
                                 rectangle_of(buffer, origin, region, row_pitch, slice_pitch).range,
                                 NO_TARGET);
    return status;
}

static cl_int on_write_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                            RECTANGLE_PARAMETERS, const void *host, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = next.clEnqueueWriteBufferRect(queue, buffer, blocking, RECTANGLE_ARGUMENTS,
                                                  host, WAIT_ARGUMENTS(&command, queue));
    if (command_accepted(&command, status))
        command_publish_transfer(&command, COMMAND_KIND_WRITE_BUFFER_RECT, blocking, NO_SOURCE,
                                 rectangle_of(buffer, origin, region, row_pitch, slice_pitch));
    return status;
}

static cl_int on_copy_rect(cl_command_queue queue, cl_mem from, cl_mem to, RECTANGLE_PARAMETERS,
                           WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = next.clEnqueueCopyBufferRect(queue, from, to, RECTANGLE_ARGUMENTS,
                                                 WAIT_ARGUMENTS(&command, queue));
    if (command_accepted(&command, status))
        command_publish_transfer(
            &command, COMMAND_KIND_COPY_BUFFER_RECT, false,
            rectangle_of(from, origin, region, row_pitch, slice_pitch).range,
            rectangle_of(to, other_origin, region, other_row_pitch, other_slice_pitch));
    return status;
}

static cl_int on_migrate(cl_command_queue queue, cl_uint count, const cl_mem *memories,
                         cl_mem_migration_flags flags, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = next.clEnqueueMigrateMemObjects(queue, count, memories, flags,
                                                    WAIT_ARGUMENTS(&command, queue));
    if (command_accepted(&command, status)) {
        for (size_t i = 0; i < count; i++)
            command_use(&command, i, ACCESS_READ, memory_range(memories[i]));
        command_publish(&command, COMMAND_KIND_MIGRATE, false);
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
