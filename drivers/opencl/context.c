#include "drivers/opencl/context.h"

#include "drivers/opencl/call.h"
#include "drivers/opencl/label.h"
#include "drivers/opencl/objects.h"
#include "drivers/opencl/queue.h"

struct context {
    struct handle handle;
    const struct label *only_device;
};

static struct handle_table contexts, samplers;

uint64_t context_only_device(cl_context handle)
{
    const struct context *context = handle_find(&contexts, handle);
    return context && context->only_device ? context->only_device->number : ABSENT;
}

static void track(cl_context handle)
{
    cl_device_id device = NULL;
    size_t bytes = 0;
    struct context *context = object_claim(&contexts, handle, sizeof *context, OBJECT_KIND_CONTEXT);
    if (!context)
        return;
    /* Asking with too little room would be an error, which some runtimes print. */
    if (next.clGetContextInfo &&
        !next.clGetContextInfo(handle, CL_CONTEXT_DEVICES, 0, NULL, &bytes) &&
        bytes == sizeof(cl_device_id))
        next.clGetContextInfo(handle, CL_CONTEXT_DEVICES, bytes, &device, NULL);
    context->only_device = device ? label_device(device) : NULL;
    object_publish(&context->handle, handle, OBJECT_KIND_CONTEXT);
}

static cl_context created(cl_context handle)
{
    if (handle)
        KEEPING_ERRNO(track(handle));
    return handle;
}

typedef void (*error_callback)(const char *, const void *, size_t, void *);

static cl_context on_create(const cl_context_properties *properties, cl_uint count,
                            const cl_device_id *devices, error_callback notify, void *data,
                            cl_int *status)
{
    return created(
        FORWARD_MAKING(clCreateContext, status, properties, count, devices, notify, data));
}

static cl_context on_create_from_type(const cl_context_properties *properties, cl_device_type type,
                                      error_callback notify, void *data, cl_int *status)
{
    return created(FORWARD_MAKING(clCreateContextFromType, status, properties, type, notify, data));
}

static cl_int on_retain(cl_context handle)
{
    return object_retained(&contexts, handle, FORWARD(clRetainContext, handle));
}

static cl_int on_release(cl_context handle)
{
    object_release(&contexts, handle, OBJECT_KIND_CONTEXT);
    return FORWARD_RELEASE(clReleaseContext, handle);
}

static cl_int on_get_info(cl_context handle, cl_context_info name, size_t room, void *out,
                          size_t *bytes_out)
{
    if (name == CL_CONTEXT_REFERENCE_COUNT)
        queue_release_finished();
    return FORWARD(clGetContextInfo, handle, name, room, out, bytes_out);
}

static cl_sampler sampler_created(cl_sampler handle)
{
    struct handle *entry = NULL;
    if (handle)
        KEEPING_ERRNO(entry = object_claim(&samplers, handle, sizeof *entry, OBJECT_KIND_SAMPLER));
    if (entry)
        object_publish(entry, handle, OBJECT_KIND_SAMPLER);
    return handle;
}

static cl_sampler on_create_sampler(cl_context context, cl_bool normalized,
                                    cl_addressing_mode addressing, cl_filter_mode filter,
                                    cl_int *status)
{
    return sampler_created(
        FORWARD_MAKING(clCreateSampler, status, context, normalized, addressing, filter));
}

static cl_sampler on_create_sampler_with(cl_context context,
                                         const cl_sampler_properties *properties, cl_int *status)
{
    return sampler_created(
        FORWARD_MAKING(clCreateSamplerWithProperties, status, context, properties));
}

static cl_int on_retain_sampler(cl_sampler handle)
{
    return object_retained(&samplers, handle, FORWARD(clRetainSampler, handle));
}

static cl_int on_release_sampler(cl_sampler handle)
{
    object_release(&samplers, handle, OBJECT_KIND_SAMPLER);
    return FORWARD_RELEASE(clReleaseSampler, handle);
}

void context_install(cl_icd_dispatch *table)
{
    table->clCreateContext = on_create;
    table->clCreateContextFromType = on_create_from_type;
    table->clGetContextInfo = on_get_info;
    table->clRetainContext = on_retain;
    table->clReleaseContext = on_release;
    table->clCreateSampler = on_create_sampler;
    table->clCreateSamplerWithProperties = on_create_sampler_with;
    table->clRetainSampler = on_retain_sampler;
    table->clReleaseSampler = on_release_sampler;
}
