/* The parts of the tests' OpenCL program that use the API's less trodden calls. */
#include "tests/support/opencl_host.h"

#include <CL/cl_ext.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static cl_kernel kernel_from(const struct setup *setup, const char *source, const char *name)
{
    cl_program program = clCreateProgramWithSource(setup->context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    CHECK(clReleaseProgram(program));
    return kernel;
}

static void launch_svm(cl_command_queue queue, cl_kernel kernel, const float *in, float *out)
{
    CHECK(clSetKernelArgSVMPointer(kernel, 0, in));
    CHECK(clSetKernelArgSVMPointer(kernel, 1, out));
    CHECK(clSetKernelArg(kernel, 2, sizeof(cl_long), &(cl_long){0}));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS / 2}, NULL, NO_EVENTS));
}

void tour_svm(const struct setup *setup)
{
    float host[ITEMS] = {0};
    cl_command_queue queue = queue_new(setup, NULL);
    float *a = clSVMAlloc(setup->context, CL_MEM_READ_WRITE, BYTES, 0);
    float *b = clSVMAlloc(setup->context, CL_MEM_READ_WRITE, BYTES, 0);
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, a, host, BYTES / 2, NO_EVENTS));
    CHECK(clEnqueueSVMMemFill(queue, a + ITEMS / 2, host, sizeof *host, BYTES / 2, NO_EVENTS));
    launch_svm(queue, clCreateKernel(setup->program, "second", NULL), a + ITEMS / 2, b);
    CHECK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, b, BYTES, NO_EVENTS));
    CHECK(clEnqueueSVMUnmap(queue, b, NO_EVENTS));
    CHECK(clEnqueueSVMMigrateMem(queue, 1, (const void *[]){b}, NULL, 0, NO_EVENTS));
    CHECK(clEnqueueSVMFree(queue, 1, (void *[]){a}, NULL, NULL, NO_EVENTS));
    CHECK(clFinish(queue));
}

void tour_events(const struct setup *setup)
{
    cl_command_queue queue = queue_new(setup, NULL);
    cl_command_queue loose =
        queue_new(setup, (cl_queue_properties[]){CL_QUEUE_PROPERTIES,
                                                 CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0});
    cl_event user = clCreateUserEvent(setup->context, NULL), filled, marked, barred;
    CHECK(clEnqueueFillBuffer(loose, buffer_new(setup), &(float){1}, sizeof(float), 0, BYTES, 1,
                              &user, &filled));
    CHECK(clEnqueueMarkerWithWaitList(queue, 1, &filled, &marked));
    CHECK(clEnqueueBarrierWithWaitList(loose, 2, (cl_event[]){filled, marked}, &barred));
    CHECK(clEnqueueMigrateMemObjects(queue, 1, (cl_mem[]){buffer_new(setup)}, 0, 1, &barred, NULL));
    CHECK(clSetUserEventStatus(user, CL_COMPLETE));
    CHECK(clWaitForEvents(1, &barred));
    CHECK(clFinish(queue));
}

void tour_arguments(const struct setup *setup)
{
    cl_kernel kernel = kernel_from(
        setup,
        "kernel void mixed(global float *out, local float *room, int count, uchar tiny, float "
        "scale, float4 wide)"
        " { local float own[16]; own[count & 15] = room[0] = scale; barrier(CLK_LOCAL_MEM_FENCE);"
        " out[0] = own[tiny & 15] + room[1] + wide.x; }",
        "mixed");
    cl_command_queue queue = queue_new(setup, NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), (cl_mem[]){buffer_new(setup)}));
    CHECK(clSetKernelArg(kernel, 1, 512, NULL));
    CHECK(clSetKernelArg(kernel, 2, sizeof(cl_int), &(cl_int){-7}));
    CHECK(clSetKernelArg(kernel, 3, sizeof(cl_uchar), &(cl_uchar){200}));
    CHECK(clSetKernelArg(kernel, 4, sizeof(cl_float), &(cl_float){0.1F}));
    CHECK(clSetKernelArg(kernel, 5, sizeof(cl_float4), &(cl_float4){{0}}));
    cl_kernel clone = clCloneKernel(kernel, NULL);
    CHECK(clSetKernelArg(kernel, 2, sizeof(cl_int), &(cl_int){9}));
    uint64_t before_ns = scenario_now_ns();
    CHECK(clEnqueueTask(queue, clone, NO_EVENTS));
    CHECK(clFinish(queue));
    cl_ulong local_bytes = 0;
    CHECK(clGetKernelWorkGroupInfo(kernel, setup->device, CL_KERNEL_LOCAL_MEM_SIZE,
                                   sizeof local_bytes, &local_bytes, NULL));
    printf("%lu %lu %lu\n", (unsigned long)before_ns, (unsigned long)scenario_now_ns(),
           (unsigned long)local_bytes);
}

void tour_mistakes(const struct setup *setup)
{
    float host[ITEMS];
    cl_int status;
    cl_command_queue queue = queue_new(setup, NULL);
    cl_program broken = clCreateProgramWithSource(
        setup->context, 1, (const char *[]){"kernel void k() { no_such_name = 1; }"}, NULL, NULL);
    printf("%d", clBuildProgram(broken, 0, NULL, "", NULL, NULL));
    clCreateKernel(setup->program, "missing", &status);
    printf(" %d", status);
    cl_kernel kernel = clCreateKernel(setup->program, "first", NULL);
    for (int i = 0; i < 2; i++)
        printf(" %d",
               clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, NO_EVENTS));
    printf(" %d\n", clSetKernelArg(kernel, 9, sizeof(cl_int), &status));

    cl_mem parent = buffer_new(setup), passing = buffer_new(setup);
    cl_mem part = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){0, 128}, NULL);
    CHECK(clReleaseMemObject(parent));
    CHECK(clEnqueueCopyBuffer(queue, passing, part, 0, 0, 128, NO_EVENTS));
    CHECK(clFinish(queue));
    CHECK(clReleaseMemObject(passing));
    cl_event event;
    CHECK(clEnqueueReadBuffer(queue, buffer_new(setup), CL_TRUE, 0, BYTES, host, 0, NULL, &event));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(broken));
    CHECK(clReleaseCommandQueue(queue));
    printf("%d\n",
           clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(cl_ulong), host, NULL));
}

#define EXTENSION(platform, name) \
    ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))

void tour_command_buffer(const struct setup *setup)
{
    float host[ITEMS] = {0};
    cl_platform_id platform;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    cl_command_queue queue = queue_new(setup, NULL);
    cl_mem memory = buffer_new(setup);
    cl_command_buffer_khr commands =
        EXTENSION(platform, clCreateCommandBufferKHR)(1, &queue, NULL, NULL);
    CHECK(EXTENSION(platform, clCommandFillBufferKHR)(
        commands, NULL, memory, &(float){5}, sizeof(float), 0, BYTES, 0, NULL, NULL, NULL));
    CHECK(EXTENSION(platform, clFinalizeCommandBufferKHR)(commands));
    cl_event written;
    CHECK(clEnqueueWriteBuffer(queue, memory, CL_TRUE, 0, BYTES, host, 0, NULL, &written));
    CHECK(EXTENSION(platform, clEnqueueCommandBufferKHR)(0, NULL, commands, 1, &written, NULL));
    CHECK(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, BYTES, host, NO_EVENTS));
    printf("%g\n", host[0]);
}

void tour_fork(const struct setup *setup)
{
    cl_command_queue queue = queue_new(setup, NULL);
    cl_kernel kernel = clCreateKernel(setup->program, "first", NULL);
    cl_mem in = buffer_new(setup), out = buffer_new(setup);
    for (long i = 0; i < 20; i++) {
        CHECK(launch(queue, kernel, in, out, i, ITEMS));
        int status = 0;
        pid_t child = i == 10 ? fork() : -1;
        if (child == 0)
            exit(0); /* through the exit handlers, with the parent's events */
        if (child > 0 && (waitpid(child, &status, 0) < 0 || status))
            scenario_fail("the child", status);
    }
    CHECK(clFinish(queue));
}

static void release_program(cl_program program, void *calls)
{
    CHECK(clReleaseProgram(program));
    ++*(int *)calls;
}

void tour_callbacks(const struct setup *setup)
{
    int calls = 0;
    const char *source = "kernel void k(global int *out) { *out = 1; }";
    cl_program part = clCreateProgramWithSource(setup->context, 1, &source, NULL, NULL);
    CHECK(clCompileProgram(part, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    clLinkProgram(setup->context, 0, NULL, NULL, 1, &part, release_program, &calls, NULL);
    printf("%d callbacks\n", calls);
    CHECK(clEnqueueMarkerWithWaitList(queue_new(setup, NULL), NO_EVENTS));
}
