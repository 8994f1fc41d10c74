/* Someone else's layer. It counts launches, and says how many at exit.
 *
 * With DISGUISE set, it also makes Intel's CPU runtime acceptable to ggml's OpenCL backend: that
 * wants "Intel" in the device's name, and its kernels compile there only with other options. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static cl_icd_dispatch below, table;
static struct {
    char name[128];
    unsigned long launches;
} kernels[256];

static cl_int on_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                        const size_t *offset, const size_t *global, const size_t *local,
                        cl_uint count, const cl_event *list, cl_event *event)
{
    char name[sizeof kernels->name] = "";
    below.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    size_t i = 0;
    while (i + 1 < sizeof kernels / sizeof *kernels && kernels[i].launches &&
           strcmp(kernels[i].name, name) != 0)
        i++;
    memcpy(kernels[i].name, name, sizeof name);
    kernels[i].launches++;
    return below.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count,
                                        list, event);
}

static cl_int on_device_info(cl_device_id device, cl_device_info name, size_t room, void *out,
                             size_t *bytes_out)
{
    static const char disguise[] = "Intel CPU";
    if (name != CL_DEVICE_NAME)
        return below.clGetDeviceInfo(device, name, room, out, bytes_out);
    if (out)
        snprintf(out, room, "%s", disguise);
    if (bytes_out)
        *bytes_out = sizeof disguise;
    return CL_SUCCESS;
}

static cl_int on_build(cl_program program, cl_uint count, const cl_device_id *devices,
                       const char *options, void (*notify)(cl_program, void *), void *data)
{
    static const char unwanted[] = "-cl-fast-relaxed-math";
    char changed[4096];
    snprintf(changed, sizeof changed, "%s -cl-opt-disable", options ? options : "");
    char *found = strstr(changed, unwanted);
    if (found)
        memset(found, ' ', strlen(unwanted));
    return below.clBuildProgram(program, count, devices, changed, notify, data);
}

static cl_program on_source(cl_context context, cl_uint count, const char **texts,
                            const size_t *lengths, cl_int *status)
{
    if (count != 1)
        return below.clCreateProgramWithSource(context, count, texts, lengths, status);
    const char *both[] = {"#pragma clang diagnostic ignored \"-Wincompatible-pointer-types\"\n",
                          texts[0]};
    return below.clCreateProgramWithSource(context, 2, both,
                                           (size_t[]){0, lengths ? lengths[0] : 0}, status);
}

__attribute__((destructor)) static void report(void)
{
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels && kernels[i].launches; i++)
        fprintf(stderr, "the other layer saw %lu of %s\n", kernels[i].launches, kernels[i].name);
}

cl_int clGetLayerInfo(cl_uint name, size_t room, void *out, size_t *bytes_out)
{
    const cl_uint api_version_query = 0x4240, version = 100;
    if (name != api_version_query || (out && room < sizeof version))
        return CL_INVALID_VALUE;
    if (out)
        memcpy(out, &version, sizeof version);
    if (bytes_out)
        *bytes_out = sizeof version;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *given, cl_uint *count_out,
                   const cl_icd_dispatch **table_out)
{
    const cl_uint known = sizeof table / sizeof(void *);
    *count_out = count < known ? count : known;
    memcpy(&below, given, *count_out * sizeof(void *));
    table.clEnqueueNDRangeKernel = on_launch;
    if (getenv("DISGUISE")) {
        table.clGetDeviceInfo = on_device_info;
        table.clBuildProgram = on_build;
        table.clCreateProgramWithSource = on_source;
    }
    *table_out = &table;
    return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *given, cl_uint *count_out,
                                 const cl_icd_dispatch **table_out, const cl_ulong *properties)
{
    (void)properties;
    return clInitLayer(count, given, count_out, table_out);
}

cl_int clDeinitLayer(void)
{
    return CL_SUCCESS;
}
