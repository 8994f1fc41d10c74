/* Maps and unmaps. A map reads the range; if it was for writing, its unmap writes it. */
#include "drivers/opencl/image.h"

struct mapping {
    struct handle handle; /* keyed by the mapped address; one entry for each map of it */
    extent range;
    enum access access; /* of the unmap */
};

static struct handle_table mappings;

static void publish_map(struct command *command, cl_map_flags flags, const void *address,
                        extent range)
{
    struct mapping *mapping;
    bool discards = flags & CL_MAP_WRITE_INVALIDATE_REGION;
    KEEPING_ERRNO(mapping = handle_claim(&mappings, address, sizeof *mapping));
    if (mapping) {
        mapping->range = range;
        mapping->access = discards               ? ACCESS_WRITE
                          : flags & CL_MAP_WRITE ? ACCESS_UPDATE
                                                 : ACCESS_READ;
        handle_publish(&mapping->handle, address);
    }
    command_publish_transfer(command, range, NO_EXTENT);
}

/* `whole` stands in if the map was not seen. */
static cl_int finish_unmap(struct command *command, cl_int status, struct mapping *mapping,
                           extent whole)
{
    if (command_accepted(command, status)) {
        bool known = mapping && mapping->range.memory == whole.memory;
        command_use(command, 0, known ? mapping->access : ACCESS_MAY_WRITE,
                    known ? mapping->range : whole);
        command_publish(command);
    }
    if (mapping && status == CL_SUCCESS)
        handle_drop(&mapping->handle);
    return status;
}

static void *on_map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                           cl_map_flags flags, size_t offset, size_t bytes, WAIT_PARAMETERS,
                           cl_int *status)
{
    struct command command;
    BEGIN(clEnqueueMapBuffer, COMMAND_KIND_MAP_BUFFER, blocking, queue);
    void *address = FORWARD_MAKING(clEnqueueMapBuffer, status, queue, buffer, blocking, flags,
                                   offset, bytes, WAIT_ARGUMENTS);
    if (command_accepted(&command, address ? CL_SUCCESS : CL_MAP_FAILURE))
        publish_map(&command, flags, address, extent_in(buffer, offset, bytes));
    return address;
}

static void *on_map_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                          cl_map_flags flags, const size_t *origin, const size_t *region,
                          size_t *row_pitch, size_t *slice_pitch, WAIT_PARAMETERS, cl_int *status)
{
    struct command command;
    BEGIN(clEnqueueMapImage, COMMAND_KIND_MAP_IMAGE, blocking, queue);
    void *address = FORWARD_MAKING(clEnqueueMapImage, status, queue, image, blocking, flags, origin,
                                   region, row_pitch, slice_pitch, WAIT_ARGUMENTS);
    if (command_accepted(&command, address ? CL_SUCCESS : CL_MAP_FAILURE))
        publish_map(&command, flags, address, image_region(image, origin, region));
    return address;
}

static cl_int on_unmap(cl_command_queue queue, cl_mem memory, void *address, WAIT_PARAMETERS)
{
    struct command command;
    struct mapping *mapping = handle_find(&mappings, address);
    cl_int status =
        ENQUEUE(clEnqueueUnmapMemObject, COMMAND_KIND_UNMAP, false, queue, memory, address);
    return finish_unmap(&command, status, mapping, extent_all(memory));
}

static cl_int on_map_svm(cl_command_queue queue, cl_bool blocking, cl_map_flags flags,
                         void *address, size_t bytes, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueSVMMap, COMMAND_KIND_SVM_MAP, blocking, queue, blocking, flags,
                            address, bytes);
    if (command_accepted(&command, status))
        publish_map(&command, flags, address, extent_at(address, bytes));
    return status;
}

static cl_int on_unmap_svm(cl_command_queue queue, void *address, WAIT_PARAMETERS)
{
    struct command command;
    struct mapping *mapping = handle_find(&mappings, address);
    cl_int status = ENQUEUE(clEnqueueSVMUnmap, COMMAND_KIND_SVM_UNMAP, false, queue, address);
    return finish_unmap(&command, status, mapping, extent_at(address, ABSENT));
}

void mapping_install(cl_icd_dispatch *table)
{
    table->clEnqueueMapBuffer = on_map_buffer;
    table->clEnqueueMapImage = on_map_image;
    table->clEnqueueUnmapMemObject = on_unmap;
    table->clEnqueueSVMMap = on_map_svm;
    table->clEnqueueSVMUnmap = on_unmap_svm;
}
