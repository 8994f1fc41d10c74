/* Tours of the tests' OpenCL program that are about who calls, and how long objects live. */
#include "tests/support/opencl_host.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { SETTLE_US = 300000 };

#define CALLER(name)                                                                           \
    static __attribute__((noinline)) void name(cl_command_queue queue, cl_kernel kernel)       \
    {                                                                                          \
        cl_int status =                                                                        \
            clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, NULL, NO_EVENTS); \
        if (status != CL_SUCCESS)                                                              \
            scenario_fail(#name, status);                                                      \
    }
CALLER(go_forth)
CALLER(go_back)

static cl_kernel bound_kernel(cl_program program, cl_mem in, cl_mem out)
{
    cl_kernel kernel = clCreateKernel(program, "first", NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &in));
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &out));
    CHECK(clSetKernelArg(kernel, 2, sizeof(cl_long), &(cl_long){1}));
    return kernel;
}

void tour_sites(const struct setup *setup)
{
    cl_command_queue queue = queue_new(setup, NULL);
    cl_kernel kernel = bound_kernel(setup->program, buffer_new(setup), buffer_new(setup));
    for (int i = 0; i < 50; i++) {
        go_forth(queue, kernel);
        go_back(queue, kernel);
    }
    CHECK(clFinish(queue));
}

static void note_destroyed(cl_context context, void *flag)
{
    (void)context;
    atomic_store((atomic_int *)flag, 1);
}

void tour_lifetimes(const struct setup *setup)
{
    static atomic_int is_destroyed;
    CHECK(clSetContextDestructorCallback(setup->context, note_destroyed, &is_destroyed));
    cl_command_queue queue = queue_new(setup, NULL);
    void *shared = clSVMAlloc(setup->context, CL_MEM_READ_WRITE, BYTES, 0);
    cl_mem view = clCreateBuffer(setup->context, CL_MEM_USE_HOST_PTR, BYTES, shared, NULL);
    cl_event gate = clCreateUserEvent(setup->context, NULL);
    CHECK(clEnqueueFillBuffer(queue, view, &(float){1}, sizeof(float), 0, BYTES, 1, &gate, NULL));
    for (int i = 0; i < 6; i++) {
        cl_mem passing = buffer_new(setup);
        CHECK(clEnqueueCopyBuffer(queue, view, passing, 0, 0, BYTES, NO_EVENTS));
        CHECK(clReleaseMemObject(passing));
    }
    CHECK(clReleaseMemObject(view));
    CHECK(clEnqueueSVMFree(queue, 1, &shared, NULL, NULL, NO_EVENTS));
    CHECK(clReleaseCommandQueue(queue));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clReleaseEvent(gate));
    CHECK(clReleaseProgram(setup->program));
    CHECK(clReleaseContext(setup->context));
    for (int i = 0; i < 5000 && !atomic_load(&is_destroyed); i++)
        usleep(1000);
    printf("destroyed %d\n", atomic_load(&is_destroyed));
}

static void print_argument_name(cl_kernel kernel)
{
    char name[64];
    printf("argument name %d\n",
           clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, sizeof name, name, NULL));
}

void tour_references(const struct setup *setup)
{
    cl_command_queue queue = queue_new(setup, NULL);
    cl_kernel kernel = bound_kernel(setup->program, buffer_new(setup), buffer_new(setup));
    cl_event event;
    cl_uint of_event = 0, of_queue = 0;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL, &event));
    CHECK(clFinish(queue));
    for (int i = 0; i < 10; i++)
        go_forth(queue, kernel);
    CHECK(clFlush(queue));
    usleep(SETTLE_US);
    CHECK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof of_event, &of_event, NULL));
    CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof of_queue, &of_queue, NULL));
    printf("references %u %u\n", of_event, of_queue);
    print_argument_name(kernel);
    print_argument_name(clCreateKernel(setup_new("-cl-kernel-arg-info").program, "first", NULL));
}
