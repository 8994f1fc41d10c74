/* An OpenCL driver that does nothing, so that a benchmark sees only what is above it. It has just
 * what opencl_launch.c and the layer call. With NULL_ICD_NEVER_ENDS set, no command finishes. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { OBJECTS_MAX = 64 };

struct object {
    const cl_icd_dispatch *dispatch;
    cl_ulong detail; /* a queue's flags, or a buffer's size */
};

static cl_icd_dispatch dispatch;
static struct object platform = {&dispatch}, device = {&dispatch}, event = {&dispatch};
static int never_ends;

static void *new_object(cl_ulong detail, cl_int *status)
{
    static struct object objects[OBJECTS_MAX];
    static size_t count;
    struct object *object = &objects[count++ % OBJECTS_MAX];
    *object = (struct object){&dispatch, detail};
    if (status)
        *status = CL_SUCCESS;
    return object;
}

static cl_int answer(const void *value, size_t bytes, size_t room, void *out, size_t *bytes_out)
{
    if (out && room < bytes)
        return CL_INVALID_VALUE;
    if (out)
        memcpy(out, value, bytes);
    if (bytes_out)
        *bytes_out = bytes;
    return CL_SUCCESS;
}

#define QUERY cl_uint name, size_t room, void *out, size_t *bytes_out
#define ANSWER(type, value) answer(&(type){value}, sizeof(type), room, out, bytes_out)
#define ANSWER_TEXT(text) answer(text, sizeof(text), room, out, bytes_out)

static cl_int platform_info(cl_platform_id id, QUERY)
{
    if (name == CL_PLATFORM_VERSION)
        return ANSWER_TEXT("OpenCL 3.0 null");
    return name == CL_PLATFORM_EXTENSIONS ? ANSWER_TEXT("cl_khr_icd") : ANSWER_TEXT("null");
}

static cl_int list_one(void *object, void *out, cl_uint *count)
{
    if (out)
        memcpy(out, &object, sizeof object);
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

static cl_int list_platforms(cl_uint room, cl_platform_id *out, cl_uint *count)
{
    return list_one(&platform, out, count);
}

static cl_int list_devices(cl_platform_id id, cl_device_type type, cl_uint room, cl_device_id *out,
                           cl_uint *count)
{
    return list_one(&device, out, count);
}

static cl_int device_info(cl_device_id id, QUERY)
{
    return name == CL_DEVICE_NAME ? ANSWER_TEXT("null") : CL_INVALID_VALUE;
}

static cl_context new_context(const cl_context_properties *properties, cl_uint count,
                              const cl_device_id *devices,
                              void (*notify)(const char *, const void *, size_t, void *),
                              void *data, cl_int *status)
{
    never_ends = getenv("NULL_ICD_NEVER_ENDS") != NULL;
    return new_object(0, status);
}

static cl_program new_program(cl_context context, cl_uint count, const char **texts,
                              const size_t *lengths, cl_int *status)
{
    return new_object(0, status);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options, void (*notify)(cl_program, void *), void *data)
{
    return CL_SUCCESS;
}

static cl_ulong last_queue_bits;

/* For a test to see what the layer has asked for. */
cl_ulong null_icd_queue_bits(void);
cl_ulong null_icd_queue_bits(void)
{
    return last_queue_bits;
}

static cl_command_queue new_queue(cl_context context, cl_device_id id,
                                  const cl_queue_properties *properties, cl_int *status)
{
    return new_object(last_queue_bits = properties && *properties ? properties[1] : 0, status);
}

static cl_int queue_info(cl_command_queue queue, QUERY)
{
    return name == CL_QUEUE_DEVICE ? ANSWER(void *, &device)
                                   : ANSWER(cl_ulong, ((struct object *)queue)->detail);
}

static cl_kernel new_kernel(cl_program program, const char *name, cl_int *status)
{
    return new_object(0, status);
}

static cl_int kernel_info(cl_kernel kernel, QUERY)
{
    if (name == CL_KERNEL_NUM_ARGS)
        return ANSWER(cl_uint, 3);
    return name == CL_KERNEL_FUNCTION_NAME ? ANSWER_TEXT("first") : CL_INVALID_VALUE;
}

static cl_int argument_info(cl_kernel kernel, cl_uint index, QUERY)
{
    if (name == CL_KERNEL_ARG_ADDRESS_QUALIFIER)
        return ANSWER(cl_uint,
                      index < 2 ? CL_KERNEL_ARG_ADDRESS_GLOBAL : CL_KERNEL_ARG_ADDRESS_PRIVATE);
    return name == CL_KERNEL_ARG_TYPE_QUALIFIER
               ? ANSWER(cl_ulong, index ? 0 : CL_KERNEL_ARG_TYPE_CONST)
               : CL_INVALID_VALUE;
}

static cl_mem new_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                         cl_int *status)
{
    return new_object(bytes, status);
}

static cl_int buffer_info(cl_mem buffer, QUERY)
{
    return ANSWER(size_t, name == CL_MEM_SIZE ? ((struct object *)buffer)->detail : 0);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t bytes, const void *value)
{
    return CL_SUCCESS;
}

static cl_int enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                      const size_t *offset, const size_t *global, const size_t *local,
                      cl_uint wait_count, const cl_event *wait_list, cl_event *out)
{
    if (out)
        *out = (cl_event)&event;
    return CL_SUCCESS;
}

/* Each event's stamps are a microsecond after those of the one released before it. */
static cl_int profiling_info(cl_event id, QUERY)
{
    if (never_ends)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    *(cl_ulong *)out = event.detail + (cl_ulong)(name - CL_PROFILING_COMMAND_QUEUED + 1) * 100;
    return CL_SUCCESS;
}

static cl_int event_info(cl_event id, QUERY)
{
    return ANSWER(cl_int, never_ends ? CL_QUEUED : CL_COMPLETE);
}

static cl_int release_event(cl_event id)
{
    event.detail += 1000;
    return CL_SUCCESS;
}

static cl_int finish(cl_command_queue queue)
{
    return CL_SUCCESS;
}

static cl_int unanswered(void)
{
    return CL_INVALID_VALUE;
}

static cl_icd_dispatch dispatch = {
    .clGetPlatformInfo = platform_info,
    .clGetDeviceIDs = list_devices,
    .clGetDeviceInfo = device_info,
    .clCreateContext = new_context,
    .clCreateProgramWithSource = new_program,
    .clBuildProgram = build,
    .clCreateCommandQueueWithProperties = new_queue,
    .clGetCommandQueueInfo = queue_info,
    .clCreateKernel = new_kernel,
    .clGetKernelInfo = kernel_info,
    .clGetKernelArgInfo = argument_info,
    .clCreateBuffer = new_buffer,
    .clGetMemObjectInfo = buffer_info,
    .clSetKernelArg = set_argument,
    .clEnqueueNDRangeKernel = enqueue,
    .clGetEventProfilingInfo = profiling_info,
    .clReleaseEvent = release_event,
    .clFinish = finish,
    .clGetEventInfo = event_info,
    .clGetContextInfo = (void *)unanswered,
    .clGetProgramInfo = (void *)unanswered,
    .clGetProgramBuildInfo = (void *)unanswered,
    .clGetKernelWorkGroupInfo = (void *)unanswered,
    .clRetainEvent = (void *)finish,
};

void *clGetExtensionFunctionAddress(const char *name)
{
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
        return (void *)list_platforms;
    return strcmp(name, "clGetPlatformInfo") == 0 ? (void *)platform_info : NULL;
}
