/* Maps and unmaps. A map reads the range; if it was for writing, its unmap writes it. */
#include "drivers/opencl/command.h"
#include "lib/host.h"

struct mapping {
    struct handle handle; /* keyed by the mapped address; one entry for each map of it */
    struct range range;
    enum access access; /* of the unmap */
};

static struct handle_table mappings;

static void publish_map(struct command *command, enum command_kind kind, bool blocking,
                        cl_map_flags flags, const void *address, struct range range)
{
    struct mapping *mapping;
    KEEPING_ERRNO(mapping = handle_claim(&mappings, address, sizeof *mapping));
    if (mapping) {
        mapping->range = range;
        mapping->access = flags & CL_MAP_WRITE ? ACCESS_UPDATE : ACCESS_READ;
        if (flags & CL_MAP_WRITE_INVALIDATE_REGION)
            mapping->access = kind == COMMAND_KIND_MAP_BUFFER ? ACCESS_WRITE : ACCESS_UPDATE;
        handle_publish(&mapping->handle, address);
    }
    command_publish_transfer(command, kind, blocking, range, NO_TARGET);
}

static void *on_map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                           cl_map_flags flags, size_t offset, size_t bytes, WAIT_PARAMETERS,
                           cl_int *status)
{
    struct command command;
    void *address = next.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, bytes,
                                            WAIT_ARGUMENTS(&command, queue), status);
    if (command_accepted(&command, address ? CL_SUCCESS : CL_MAP_FAILURE))
        publish_map(&command, COMMAND_KIND_MAP_BUFFER, blocking, flags, address,
                    range_part(memory_range(buffer), offset, bytes));
    return address;
}

static void *on_map_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                          cl_map_flags flags, const size_t *origin, const size_t *region,
                          size_t *row_pitch, size_t *slice_pitch, WAIT_PARAMETERS, cl_int *status)
{
    struct command command;
    void *address = next.clEnqueueMapImage(queue, image, blocking, flags, origin, region, row_pitch,
                                           slice_pitch, WAIT_ARGUMENTS(&command, queue), status);
    if (command_accepted(&command, address ? CL_SUCCESS : CL_MAP_FAILURE))
        publish_map(&command, COMMAND_KIND_MAP_IMAGE, blocking, flags, address,
                    memory_range(image));
    return address;
}

static cl_int on_unmap(cl_command_queue queue, cl_mem memory, void *address, WAIT_PARAMETERS)
{
    struct command command;
    struct mapping *mapping = handle_find(&mappings, address);
    cl_int status =
        next.clEnqueueUnmapMemObject(queue, memory, address, WAIT_ARGUMENTS(&command, queue));
    if (command_accepted(&command, status)) {
        struct range whole = memory_range(memory);
        bool known = mapping && mapping->range.buffer == whole.buffer;
        command_use(&command, 0, known ? mapping->access : ACCESS_MAY_WRITE,
                    known ? mapping->range : whole);
        command_publish(&command, COMMAND_KIND_UNMAP, false);
    }
    if (mapping && status == CL_SUCCESS)
        handle_drop(&mapping->handle);
    return status;
}

void mapping_install(cl_icd_dispatch *table)
{
    table->clEnqueueMapBuffer = on_map_buffer;
    table->clEnqueueMapImage = on_map_image;
    table->clEnqueueUnmapMemObject = on_unmap;
}
