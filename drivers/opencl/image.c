/* Transfers of images. An image's layout is the device's own, so a command uses all of it. */
#include "drivers/opencl/command.h"

static size_t bytes_in(cl_mem image, const size_t *region)
{
    size_t pixel_bytes = 0;
    next.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel_bytes, &pixel_bytes, NULL);
    return pixel_bytes * region[0] * region[1] * region[2];
}

static struct target region_of(cl_mem image, const size_t *region)
{
    struct range whole = memory_range(image);
    return (struct target){whole, bytes_in(image, region) < whole.bytes};
}

static cl_int on_read(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                      const size_t *region, size_t row_pitch, size_t slice_pitch, void *host,
                      WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = next.clEnqueueReadImage(queue, image, blocking, origin, region, row_pitch,
                                            slice_pitch, host, WAIT_ARGUMENTS(&command, queue));
    if (command_accepted(&command, status))
        command_publish_transfer(&command, COMMAND_KIND_READ_IMAGE, blocking, memory_range(image),
                                 NO_TARGET);
    return status;
}

static cl_int on_write(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                       const size_t *region, size_t row_pitch, size_t slice_pitch, const void *host,
                       WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = next.clEnqueueWriteImage(queue, image, blocking, origin, region, row_pitch,
                                             slice_pitch, host, WAIT_ARGUMENTS(&command, queue));
    if (command_accepted(&command, status))
        command_publish_transfer(&command, COMMAND_KIND_WRITE_IMAGE, blocking, NO_SOURCE,
                                 region_of(image, region));
    return status;
}

static cl_int on_copy(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                      const size_t *to_origin, const size_t *region, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = next.clEnqueueCopyImage(queue, from, to, from_origin, to_origin, region,
                                            WAIT_ARGUMENTS(&command, queue));
    if (command_accepted(&command, status))
        command_publish_transfer(&command, COMMAND_KIND_COPY_IMAGE, false, memory_range(from),
                                 region_of(to, region));
    return status;
}

static cl_int on_fill(cl_command_queue queue, cl_mem image, const void *colour,
                      const size_t origin[3], const size_t region[3], WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = next.clEnqueueFillImage(queue, image, colour, origin, region,
                                            WAIT_ARGUMENTS(&command, queue));
    if (command_accepted(&command, status))
        command_publish_transfer(&command, COMMAND_KIND_FILL_IMAGE, false, NO_SOURCE,
                                 region_of(image, region));
    return status;
}

static cl_int on_copy_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                const size_t *origin, const size_t *region, size_t offset,
                                WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = next.clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, offset,
                                                    WAIT_ARGUMENTS(&command, queue));
    if (command_accepted(&command, status))
        command_publish_transfer(
            &command, COMMAND_KIND_COPY_IMAGE_TO_BUFFER, false, memory_range(image),
            (struct target){range_part(memory_range(buffer), offset, bytes_in(image, region))});
    return status;
}

static cl_int on_copy_from_buffer(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                  size_t offset, const size_t *origin, const size_t *region,
                                  WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = next.clEnqueueCopyBufferToImage(queue, buffer, image, offset, origin, region,
                                                    WAIT_ARGUMENTS(&command, queue));
    if (command_accepted(&command, status))
        command_publish_transfer(&command, COMMAND_KIND_COPY_BUFFER_TO_IMAGE, false,
                                 range_part(memory_range(buffer), offset, bytes_in(image, region)),
                                 region_of(image, region));
    return status;
}

void image_install(cl_icd_dispatch *table)
{
    table->clEnqueueReadImage = on_read;
    table->clEnqueueWriteImage = on_write;
    table->clEnqueueCopyImage = on_copy;
    table->clEnqueueFillImage = on_fill;
    table->clEnqueueCopyImageToBuffer = on_copy_to_buffer;
    table->clEnqueueCopyBufferToImage = on_copy_from_buffer;
}
