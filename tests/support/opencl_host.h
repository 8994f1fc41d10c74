/* What the parts of the tests' OpenCL program share. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "tests/support/scenario.h"

#include <CL/cl.h>
#include <stdlib.h>

enum { ITEMS = 256, BYTES = ITEMS * sizeof(float), GROUP_ITEMS = 32 };

struct setup {
    cl_device_id device;
    cl_context context;
    cl_program program;
};

#define CHECK(call)                             \
    do {                                        \
        cl_int check_status = (call);           \
        if (check_status != CL_SUCCESS)         \
            scenario_fail(#call, check_status); \
    } while (0)

static inline void on_built(cl_program program, void *data)
{
    (void)program, (void)data;
    scenario_in_callback();
}

/* The first device, with the kernels `first`, `second` and `third`: each maps `in` to `out`. */
static inline struct setup setup_new(const char *options)
{
    const char *source =
        "#define KERNEL(name, value) kernel void name(global const float *in, global float *out, "
        "long seed)"
        " { size_t i = get_global_id(0); out[i] = value; }\n"
        "KERNEL(first, in[i] + seed % 7) KERNEL(second, in[i] * 0.5f) KERNEL(third, in[i] - 1)";
    struct setup setup = {0};
    cl_platform_id platform;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &setup.device, NULL));
    setup.context = clCreateContext(NULL, 1, &setup.device, NULL, NULL, NULL);
    setup.program = clCreateProgramWithSource(setup.context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(setup.program, 1, &setup.device, options,
                         scenario_is("callback", "eval") ? on_built : NULL, NULL));
    return setup;
}

#define NO_EVENTS 0, NULL, NULL

static inline cl_command_queue queue_new(const struct setup *setup,
                                         const cl_queue_properties *properties)
{
    return clCreateCommandQueueWithProperties(setup->context, setup->device, properties, NULL);
}

static inline cl_mem buffer_new(const struct setup *setup)
{
    float zeroes[ITEMS] = {0};
    return clCreateBuffer(setup->context, CL_MEM_COPY_HOST_PTR, BYTES, zeroes, NULL);
}

static inline cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_mem in, cl_mem out,
                            cl_long seed, size_t items)
{
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &in));
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &out));
    CHECK(clSetKernelArg(kernel, 2, sizeof seed, &seed));
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &(size_t){GROUP_ITEMS}, 0, NULL,
                                  NULL);
}

/* Each kind of transfer once, in an order that the test knows. */
void tour_transfers(const struct setup *setup);
/* Prints the answers that profiling could change. */
void tour_queries(const struct setup *setup);
/* Leaves a command waiting for an event that never comes, with finished ones behind it. */
void tour_stuck(const struct setup *setup);
/* Releases handles that are NULL. */
void tour_null(const struct setup *setup);
void tour_svm(const struct setup *setup);
/* Wait lists, a user event, a marker and a barrier, over two queues. */
void tour_events(const struct setup *setup);
/* One launch of a clone with each kind of argument. Prints the clock around it, and its local
 * memory. */
void tour_arguments(const struct setup *setup);
/* Calls that fail, and objects that are never released. */
void tour_mistakes(const struct setup *setup);
void tour_command_buffer(const struct setup *setup);
void tour_fork(const struct setup *setup);
/* Builds and links with callbacks that release the program. */
void tour_callbacks(const struct setup *setup);
/* Launches one kernel from two functions in turn. */
void tour_sites(const struct setup *setup);
/* Releases all that it has while six buffers and some SVM are still in use. */
void tour_lifetimes(const struct setup *setup);
/* Prints reference counts, and whether arguments have names. */
void tour_references(const struct setup *setup);
