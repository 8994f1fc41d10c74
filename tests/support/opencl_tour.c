/* The parts of the tests' OpenCL program that go through the API once. */
#include "tests/support/opencl_host.h"

#include <stdio.h>

static void tour_images(const struct setup *setup, cl_command_queue queue, cl_mem buffer)
{
    const cl_image_format format = {CL_RGBA, CL_FLOAT};
    const cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8};
    const size_t origin[3] = {0}, whole[3] = {8, 8, 1}, half[3] = {8, 4, 1};
    float host[ITEMS] = {0};
    cl_mem image = clCreateImage(setup->context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL);
    cl_mem other = clCreateImage(setup->context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL);
    CHECK(clEnqueueCopyBufferToImage(queue, buffer, image, 0, origin, whole, NO_EVENTS));
    CHECK(clEnqueueWriteImage(queue, image, CL_TRUE, origin, half, 0, 0, host, NO_EVENTS));
    CHECK(clEnqueueCopyImage(queue, image, other, origin, origin, whole, NO_EVENTS));
    CHECK(clEnqueueFillImage(queue, image, host, origin, whole, NO_EVENTS));
    CHECK(clEnqueueCopyImageToBuffer(queue, other, buffer, origin, whole, 0, NO_EVENTS));
    CHECK(clEnqueueReadImage(queue, image, CL_TRUE, origin, whole, 0, 0, host, NO_EVENTS));
}

void tour_transfers(const struct setup *setup)
{
    const size_t half = BYTES / 2, origin[3] = {0}, left_columns[3] = {16, 4, 1};
    float host[ITEMS] = {0};
    cl_command_queue queue = queue_new(setup, NULL);
    cl_kernel kernel = clCreateKernel(setup->program, "second", NULL);
    cl_mem a = buffer_new(setup), b = buffer_new(setup), c = buffer_new(setup);
    cl_mem upper = clCreateSubBuffer(a, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                     &(cl_buffer_region){half, half}, NULL);

    CHECK(clEnqueueWriteBuffer(queue, a, CL_TRUE, 0, half, host, NO_EVENTS));
    CHECK(clEnqueueFillBuffer(queue, a, host, sizeof *host, half, half, NO_EVENTS));
    CHECK(launch(queue, kernel, upper, b, 0, ITEMS / 2));
    if (clEnqueueReadBuffer(queue, a, CL_TRUE, BYTES, BYTES, host, NO_EVENTS) == CL_SUCCESS)
        scenario_fail("refusing a read beyond the buffer", 0);
    CHECK(clEnqueueCopyBuffer(queue, a, c, 0, 0, BYTES, NO_EVENTS));
    void *mapped = clEnqueueMapBuffer(queue, c, CL_TRUE, CL_MAP_WRITE, 0, BYTES, NO_EVENTS, NULL);
    CHECK(clEnqueueUnmapMemObject(queue, c, mapped, NO_EVENTS));
    CHECK(clEnqueueWriteBufferRect(queue, c, CL_TRUE, origin, origin, left_columns, 64, 0, 0, 0,
                                   host, NO_EVENTS));
    CHECK(
        clEnqueueCopyBufferRect(queue, c, a, origin, origin, left_columns, 64, 0, 0, 0, NO_EVENTS));
    CHECK(clEnqueueReadBufferRect(queue, a, CL_TRUE, origin, origin, left_columns, 0, 0, 0, 0, host,
                                  NO_EVENTS));
    tour_images(setup, queue, b);
}

static void print_queue(const struct setup *setup, cl_command_queue queue)
{
    cl_command_queue_properties flags = 0;
    cl_ulong stamp;
    cl_event event;
    float host[ITEMS];
    CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
    CHECK(clEnqueueReadBuffer(queue, buffer_new(setup), CL_TRUE, 0, BYTES, host, 0, NULL, &event));
    printf("flags %lu, profiling query %d, list", (unsigned long)flags,
           clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof stamp, &stamp, NULL));

    cl_queue_properties list[8] = {0};
    size_t bytes = 0;
    printf(" %d:",
           clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &bytes));
    for (size_t i = 0; i < bytes / sizeof *list; i++)
        printf(" %lu", (unsigned long)list[i]);
    putchar('\n');
    CHECK(clReleaseEvent(event));
}

void tour_queries(const struct setup *setup)
{
    print_queue(setup, queue_new(setup, NULL));
    print_queue(setup, queue_new(setup, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, 0, 0}));
    print_queue(setup, queue_new(setup, (cl_queue_properties[]){CL_QUEUE_PROPERTIES,
                                                                CL_QUEUE_PROFILING_ENABLE, 0}));
    print_queue(setup, clCreateCommandQueue(setup->context, setup->device, 0, NULL));

    cl_int status = CL_SUCCESS;
    clCreateCommandQueue(setup->context, NULL, 0, &status);
    printf("queue with no device: %d\n", status);

    char options[256] = "";
    size_t bytes = 0;
    CHECK(clGetProgramBuildInfo(setup->program, setup->device, CL_PROGRAM_BUILD_OPTIONS,
                                sizeof options, options, &bytes));
    printf("options \"%s\" of %zu bytes\n", options, bytes);
}

void tour_stuck(const struct setup *setup)
{
    static float host[ITEMS];
    cl_command_queue queue =
        queue_new(setup, (cl_queue_properties[]){CL_QUEUE_PROPERTIES,
                                                 CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0});
    cl_event never = clCreateUserEvent(setup->context, NULL);
    CHECK(
        clEnqueueWriteBuffer(queue, buffer_new(setup), CL_FALSE, 0, BYTES, host, 1, &never, NULL));
    cl_event read;
    CHECK(clEnqueueReadBuffer(queue, buffer_new(setup), CL_FALSE, 0, BYTES, host, 0, NULL, &read));
    CHECK(clWaitForEvents(1, &read));
}

void tour_null(const struct setup *setup)
{
    static float host[ITEMS];
    CHECK(clEnqueueWriteBuffer(queue_new(setup, NULL), buffer_new(setup), CL_TRUE, 0, BYTES, host,
                               0, NULL, NULL));
    clReleaseMemObject(NULL);
    clReleaseKernel(NULL);
}
