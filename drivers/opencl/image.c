/* Transfers of images. */
#include "drivers/opencl/image.h"

static size_t measure(cl_mem image, cl_image_info what)
{
    size_t value = 0;
    KEEPING_ERRNO(next.clGetImageInfo(image, what, sizeof value, &value, NULL));
    return value;
}

static size_t bytes_in(cl_mem image, const size_t *region)
{
    return measure(image, CL_IMAGE_ELEMENT_SIZE) * region[0] * region[1] * region[2];
}

static size_t or_else(size_t value, size_t fallback)
{
    return value ? value : fallback;
}

extent image_region(cl_mem image, const size_t *origin, const size_t *region)
{
    size_t pixel_bytes = measure(image, CL_IMAGE_ELEMENT_SIZE),
           width = measure(image, CL_IMAGE_WIDTH);
    size_t height = measure(image, CL_IMAGE_HEIGHT);
    size_t layers =
        or_else(measure(image, CL_IMAGE_DEPTH), or_else(measure(image, CL_IMAGE_ARRAY_SIZE), 1));
    if (!pixel_bytes || region[0] * region[1] * region[2] == width * or_else(height, 1) * layers)
        return extent_all(image); /* with any padding */
    size_t row_pitch = or_else(measure(image, CL_IMAGE_ROW_PITCH), width * pixel_bytes);
    size_t slice_pitch =
        or_else(measure(image, CL_IMAGE_SLICE_PITCH), row_pitch * or_else(height, 1));
    row_pitch = height ? row_pitch : slice_pitch; /* an array of 1D images has its layers second */
    return (extent){.memory = (uintptr_t)image,
                    .offset =
                        origin[2] * slice_pitch + origin[1] * row_pitch + origin[0] * pixel_bytes,
                    .bytes = region[0] * pixel_bytes,
                    .rows = region[1],
                    .row_pitch = row_pitch,
                    .slices = region[2],
                    .slice_pitch = slice_pitch};
}

static cl_int on_read(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                      const size_t *region, size_t row_pitch, size_t slice_pitch, void *host,
                      WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueReadImage, COMMAND_KIND_READ_IMAGE, blocking, queue, image,
                            blocking, origin, region, row_pitch, slice_pitch, host);
    if (command_accepted(&command, status))
        command_publish_transfer(&command, image_region(image, origin, region), NO_EXTENT);
    return status;
}

static cl_int on_write(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                       const size_t *region, size_t row_pitch, size_t slice_pitch, const void *host,
                       WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueWriteImage, COMMAND_KIND_WRITE_IMAGE, blocking, queue, image,
                            blocking, origin, region, row_pitch, slice_pitch, host);
    if (command_accepted(&command, status))
        command_publish_transfer(&command, NO_EXTENT, image_region(image, origin, region));
    return status;
}

static cl_int on_copy(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                      const size_t *to_origin, const size_t *region, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueCopyImage, COMMAND_KIND_COPY_IMAGE, false, queue, from, to,
                            from_origin, to_origin, region);
    if (command_accepted(&command, status))
        command_publish_transfer(&command, image_region(from, from_origin, region),
                                 image_region(to, to_origin, region));
    return status;
}

static cl_int on_fill(cl_command_queue queue, cl_mem image, const void *colour,
                      const size_t origin[3], const size_t region[3], WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueFillImage, COMMAND_KIND_FILL_IMAGE, false, queue, image,
                            colour, origin, region);
    if (command_accepted(&command, status))
        command_publish_transfer(&command, NO_EXTENT, image_region(image, origin, region));
    return status;
}

static cl_int on_copy_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                const size_t *origin, const size_t *region, size_t offset,
                                WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueCopyImageToBuffer, COMMAND_KIND_COPY_IMAGE_TO_BUFFER, false,
                            queue, image, buffer, origin, region, offset);
    if (command_accepted(&command, status))
        command_publish_transfer(&command, image_region(image, origin, region),
                                 extent_in(buffer, offset, bytes_in(image, region)));
    return status;
}

static cl_int on_copy_from_buffer(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                  size_t offset, const size_t *origin, const size_t *region,
                                  WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueCopyBufferToImage, COMMAND_KIND_COPY_BUFFER_TO_IMAGE, false,
                            queue, buffer, image, offset, origin, region);
    if (command_accepted(&command, status))
        command_publish_transfer(&command, extent_in(buffer, offset, bytes_in(image, region)),
                                 image_region(image, origin, region));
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
