#include "drivers/opencl/label.h"

#include "lib/rings.h"

#include <xxhash.h>

enum { TEXT_MAX = 1024, NAMES_MAX = 4096 };

static struct handle_table labels;

bool label_publish(struct label *label, uint32_t epoch)
{
    if (!rings_publish(epoch, stage_span(&label->definition)))
        return false;
    atomic_store_explicit(&label->epoch, epoch, memory_order_release);
    return true;
}

static const void *key_of(struct span first, struct span second, uint64_t seed)
{
    uint64_t hash = XXH3_64bits_withSeed(first.data, first.size, seed);
    return (const void *)(uintptr_t)(XXH3_64bits_withSeed(second.data, second.size, hash) | 1);
}

static void *finish(struct label *label, const void *key)
{
    if (label->definition.failed)
        return NULL; /* the entry stays claimed: it may be of either size */
    handle_publish(&label->handle, key);
    return label;
}

static enum device_kind kind_of(cl_device_id handle)
{
    cl_device_type type = 0;
    next.clGetDeviceInfo(handle, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    if (type & CL_DEVICE_TYPE_CPU)
        return DEVICE_KIND_CPU;
    if (type & CL_DEVICE_TYPE_GPU)
        return DEVICE_KIND_GPU;
    return type ? DEVICE_KIND_ACCELERATOR : DEVICE_KIND_UNKNOWN;
}

struct device *label_device(cl_device_id handle)
{
    static _Atomic uint64_t count;
    char name_text[TEXT_MAX] = "", platform_text[TEXT_MAX] = "";
    cl_platform_id platform = NULL;
    next.clGetDeviceInfo(handle, CL_DEVICE_NAME, sizeof name_text, name_text, NULL);
    next.clGetDeviceInfo(handle, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    if (platform)
        next.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_text, platform_text,
                               NULL);
    struct span name = span_of_text(name_text, TEXT_MAX);
    struct span description = span_of_text(platform_text, TEXT_MAX);

    /* Two devices can have one name, so the handle counts too. */
    const void *key = key_of(name, description, (uintptr_t)handle);
    struct device *device = handle_find(&labels, key);
    if (device || !(device = handle_claim(&labels, key, sizeof *device)))
        return device;
    device->label.number = atomic_fetch_add(&count, 1);
    STAGE_RECORD(&device->label.definition, opencl_device, .device = device->label.number,
                 .name = name, .description = description, .kind = kind_of(handle),
                 .key = (uintptr_t)key);
    return finish(&device->label, key);
}

/* Only the kernel's own declaration is believed: programs write to CL_MEM_READ_ONLY buffers. */
static enum access access_of(cl_kernel kernel, cl_uint index)
{
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_access_qualifier image = 0;
    cl_kernel_arg_type_qualifier type = 0;
    if (next.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space,
                                &space, NULL) != CL_SUCCESS)
        return ACCESS_MAY_WRITE;
    next.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof image, &image,
                            NULL);
    next.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof type, &type, NULL);
    if (image == CL_KERNEL_ARG_ACCESS_READ_ONLY || space == CL_KERNEL_ARG_ADDRESS_CONSTANT)
        return ACCESS_READ;
    if (image == CL_KERNEL_ARG_ACCESS_WRITE_ONLY)
        return ACCESS_UPDATE;
    if (image != CL_KERNEL_ARG_ACCESS_READ_WRITE && space != CL_KERNEL_ARG_ADDRESS_GLOBAL)
        return ACCESS_UNKNOWN;
    return type & CL_KERNEL_ARG_TYPE_CONST ? ACCESS_READ : ACCESS_MAY_WRITE;
}

/* Each name with a comma after it; nothing unless all are known. */
static struct span argument_names(cl_kernel kernel, size_t count, char names[NAMES_MAX])
{
    size_t used = 0;
    for (cl_uint i = 0; i < count; i++) {
        if (used == NAMES_MAX ||
            next.clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_NAME, NAMES_MAX - used, names + used,
                                    NULL) != CL_SUCCESS)
            return (struct span){0};
        used += strnlen(names + used, NAMES_MAX - used - 1);
        names[used++] = ',';
    }
    return (struct span){(const uint8_t *)names, used};
}

struct signature *label_kernel(cl_kernel handle, size_t argument_count)
{
    static _Atomic uint64_t count;
    char name_text[TEXT_MAX] = "", names[NAMES_MAX] = "";
    uint8_t access[ARGUMENTS_MAX] = {0};
    next.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, sizeof name_text, name_text, NULL);
    for (cl_uint i = 0; i < argument_count; i++)
        access[i] = access_of(handle, i);
    struct span name = span_of_text(name_text, TEXT_MAX);
    struct span arguments = argument_names(handle, argument_count, names);

    const void *key = key_of(name, arguments, XXH3_64bits(access, argument_count));
    struct signature *signature = handle_find(&labels, key);
    if (signature || !(signature = handle_claim(&labels, key, sizeof *signature)))
        return signature;
    memcpy(signature->access, access, sizeof access);
    signature->label.number = atomic_fetch_add(&count, 1);
    STAGE_RECORD(&signature->label.definition, opencl_kernel, .kernel = signature->label.number,
                 .name = name, .arguments = arguments);
    return finish(&signature->label, key);
}
