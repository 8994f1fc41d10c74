/* An untrained classifier on CLBlast: its hidden layer on one OpenCL device, and its output layer
 * on another. It knows nothing of graphtap. */
#define CL_TARGET_OPENCL_VERSION 120
#include "examples/wave.h"

#include <clblast_c.h>
#include <stdio.h>
#include <stdlib.h>

enum { INPUTS = 784, HIDDEN = 512, CLASSES = 10, IMAGES = 200, DEVICES = 2, PLATFORMS_MAX = 8 };

static const char *source =
    "kernel void bias_relu(global const float *sums, global const float *bias,"
    "                      global float *activations) {"
    "    size_t i = get_global_id(0);"
    "    activations[i] = max(sums[i] + bias[i], 0.0f);"
    "}";

static void check(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "clblast_network: %s failed (%d)\n", what, status);
        exit(1);
    }
}

static void find_devices(cl_device_id devices[DEVICES])
{
    cl_platform_id platforms[PLATFORMS_MAX];
    cl_uint count = 0;
    check(clGetPlatformIDs(PLATFORMS_MAX, platforms, &count), "finding an OpenCL platform");
    for (cl_uint i = 0, found; i < count && i < PLATFORMS_MAX; i++)
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, DEVICES, devices, &found) ==
                CL_SUCCESS &&
            found >= DEVICES)
            return;
    check(CL_DEVICE_NOT_FOUND, "finding two devices (set POCL_DEVICES=\"pthread basic\")");
}

static cl_mem new_buffer(cl_context context, size_t count)
{
    static float values[INPUTS * HIDDEN];
    cl_int status;
    wave_fill(values, count, count, 0.1F);
    cl_mem buffer =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof *values, values, &status);
    check(status, "making a buffer");
    return buffer;
}

static void multiply(cl_command_queue queue, cl_mem matrix, size_t rows, size_t columns, cl_mem in,
                     cl_mem out)
{
    check(CLBlastSgemv(CLBlastLayoutColMajor, CLBlastTransposeNo, rows, columns, 1, matrix, 0, rows,
                       in, 0, 1, 0, out, 0, 1, &queue, NULL),
          "a matrix product");
}

int main(void)
{
    cl_device_id devices[DEVICES] = {0};
    cl_command_queue queues[DEVICES];
    cl_int status;
    find_devices(devices);
    cl_context context = clCreateContext(NULL, DEVICES, devices, NULL, NULL, &status);
    check(status, "making a context");
    for (size_t i = 0; i < DEVICES; i++) {
        queues[i] = clCreateCommandQueue(context, devices[i], 0, &status);
        check(status, "making a queue");
    }
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 1, devices, "", NULL, NULL), "building the kernel");
    cl_kernel bias_relu = clCreateKernel(program, "bias_relu", NULL);

    cl_mem image = new_buffer(context, INPUTS),
           hidden_weights = new_buffer(context, (size_t)INPUTS * HIDDEN);
    cl_mem sums = new_buffer(context, HIDDEN), bias = new_buffer(context, HIDDEN);
    cl_mem activations = new_buffer(context, HIDDEN),
           output_weights = new_buffer(context, (size_t)HIDDEN * CLASSES);
    cl_mem logits = new_buffer(context, CLASSES);
    const cl_mem arguments[] = {sums, bias, activations};
    for (cl_uint i = 0; i < 3; i++)
        check(clSetKernelArg(bias_relu, i, sizeof(cl_mem), &arguments[i]), "setting an argument");

    float pixels[INPUTS], scores[CLASSES] = {0};
    for (size_t i = 0; i < IMAGES; i++) {
        wave_fill(pixels, INPUTS, i, 1);
        check(clEnqueueWriteBuffer(queues[0], image, CL_FALSE, 0, sizeof pixels, pixels, 0, NULL,
                                   NULL),
              "an upload");
        multiply(queues[0], hidden_weights, HIDDEN, INPUTS, image, sums);
        check(clEnqueueNDRangeKernel(queues[0], bias_relu, 1, NULL, &(size_t){HIDDEN},
                                     &(size_t){64}, 0, NULL, NULL),
              "a launch");
        check(clFinish(queues[0]), "the hidden layer");
        multiply(queues[1], output_weights, CLASSES, HIDDEN, activations, logits);
        check(clEnqueueReadBuffer(queues[1], logits, CL_TRUE, 0, sizeof scores, scores, 0, NULL,
                                  NULL),
              "a download");
    }
    printf("classified %d images; the last is of class %zu\n", IMAGES,
           index_of_greatest(scores, CLASSES));
    return 0;
}
