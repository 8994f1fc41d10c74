#include "drivers/opencl/label.h"

#include "drivers/opencl/program.h"
#include "lib/device/inventory.h"

#include <xxhash.h>

enum { NAMES_MAX = 2560, DEVICES_MAX = 64 };

/* What describing takes, which is too much for a stack. It starts as all zeroes. */
struct scratch {
    char name[LABEL_TEXT_MAX], platform_name[LABEL_TEXT_MAX], names[NAMES_MAX], types[NAMES_MAX];
    uint8_t rows[ARGUMENTS_MAX * ROW_OPENCL_KERNEL_ARGUMENTS_COLUMNS], record[WIRE_RECORD_MAX];
    cl_device_id devices[DEVICES_MAX];
    uint64_t declared_arguments[ARGUMENTS_MAX / 64], memory_arguments[ARGUMENTS_MAX / 64];
};

static struct handle_table labels;

/* `encode` writes the record, given its number. Two records that differ only in that, and have one
 * seed, are one label. It frees the scratch. */
static struct label *label_for(struct scratch *scratch,
                               uint8_t *(*encode)(uint8_t *at, void *record, uint32_t number),
                               void *record, uint64_t seed, uint32_t *count)
{
    uint8_t *bytes = scratch->record;
    size_t size = (size_t)(encode(bytes, record, 0) - bytes);
    const void *key = (const void *)(uintptr_t)(XXH3_64bits_withSeed(bytes, size, seed) | 1);
    lock_take(&inventory_lock);
    struct label *label = handle_find(&labels, key);
    if (!label && (label = handle_claim(&labels, key, sizeof *label))) {
        label->number = *count;
        memcpy(label->declared_arguments, scratch->declared_arguments,
               sizeof label->declared_arguments);
        memcpy(label->memory_arguments, scratch->memory_arguments, sizeof label->memory_arguments);
        if (inventory_define(span_between(bytes, encode(bytes, record, *count)))) {
            ++*count;
            handle_publish(&label->handle, key);
        } else {
            handle_drop(&label->handle);
            label = NULL;
        }
    }
    lock_release(&inventory_lock);
    free(scratch);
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

static uint8_t *encode_device(uint8_t *at, void *record, uint32_t number)
{
    ((struct record_opencl_device *)record)->device = number;
    return record_opencl_device_put(at, record);
}

struct label *label_device(cl_device_id handle)
{
    static uint32_t count;
    struct scratch *scratch = calloc(1, sizeof *scratch);
    if (!scratch)
        return NULL;
    char *name = scratch->name, *platform_name = scratch->platform_name;
    cl_platform_id platform = NULL;
    next.clGetDeviceInfo(handle, CL_DEVICE_NAME, LABEL_TEXT_MAX, name, NULL);
    next.clGetDeviceInfo(handle, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    if (platform)
        next.clGetPlatformInfo(platform, CL_PLATFORM_NAME, LABEL_TEXT_MAX, platform_name, NULL);
    struct record_opencl_device record = {.name = span_of_text(name, LABEL_TEXT_MAX),
                                          .description =
                                              span_of_text(platform_name, LABEL_TEXT_MAX),
                                          .kind = kind_of(handle)};
    /* Two devices can have one name, so the handle counts too. */
    return label_for(scratch, encode_device, &record, (uintptr_t)handle, &count);
}

/* Only the kernel's own declaration is believed: programs write to CL_MEM_READ_ONLY buffers. */
static struct row_opencl_kernel_arguments declaration_of(cl_kernel kernel, cl_uint index)
{
    typedef struct row_opencl_kernel_arguments row;
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_access_qualifier image = 0;
    cl_kernel_arg_type_qualifier type = 0;
    if (next.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space,
                                &space, NULL) != CL_SUCCESS)
        return (row){ARGUMENT_SPACE_UNKNOWN, ACCESS_MAY_WRITE};
    next.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof image, &image,
                            NULL);
    next.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof type, &type, NULL);
    if (type & CL_KERNEL_ARG_TYPE_PIPE) /* reading one changes it too */
        return (row){ARGUMENT_SPACE_MEMORY, ACCESS_UPDATE};
    if (image == CL_KERNEL_ARG_ACCESS_READ_ONLY || space == CL_KERNEL_ARG_ADDRESS_CONSTANT)
        return (row){ARGUMENT_SPACE_MEMORY, ACCESS_READ};
    if (image == CL_KERNEL_ARG_ACCESS_WRITE_ONLY)
        return (row){ARGUMENT_SPACE_MEMORY, ACCESS_UPDATE};
    if (image == CL_KERNEL_ARG_ACCESS_READ_WRITE || space == CL_KERNEL_ARG_ADDRESS_GLOBAL)
        return (row){ARGUMENT_SPACE_MEMORY,
                     type & CL_KERNEL_ARG_TYPE_CONST ? ACCESS_READ : ACCESS_MAY_WRITE};
    return (row){space == CL_KERNEL_ARG_ADDRESS_LOCAL ? ARGUMENT_SPACE_LOCAL
                                                      : ARGUMENT_SPACE_PRIVATE};
}

/* Each answer with a newline after it; nothing unless all are known. */
static struct span list_of(cl_kernel kernel, size_t count, cl_kernel_arg_info what,
                           char list[NAMES_MAX])
{
    size_t used = 0;
    for (cl_uint i = 0; i < count; i++) {
        if (used == NAMES_MAX || next.clGetKernelArgInfo(kernel, i, what, NAMES_MAX - used,
                                                         list + used, NULL) != CL_SUCCESS)
            return (struct span){0};
        used += strnlen(list + used, NAMES_MAX - used - 1);
        list[used++] = '\n';
    }
    return (struct span){(const uint8_t *)list, used};
}

/* On the first device that it was built for. */
static uint64_t local_bytes_of(cl_kernel kernel, cl_program program,
                               cl_device_id devices[DEVICES_MAX])
{
    cl_ulong bytes = 0;
    if (!next.clGetKernelWorkGroupInfo || !next.clGetProgramInfo || !program ||
        next.clGetProgramInfo(program, CL_PROGRAM_DEVICES, DEVICES_MAX * sizeof(cl_device_id),
                              devices, NULL))
        return ABSENT;
    for (size_t i = 0; i < DEVICES_MAX && devices[i]; i++)
        if (next.clGetKernelWorkGroupInfo(kernel, devices[i], CL_KERNEL_LOCAL_MEM_SIZE,
                                          sizeof bytes, &bytes, NULL) == CL_SUCCESS)
            return bytes;
    return ABSENT;
}

static uint8_t *encode_kernel(uint8_t *at, void *record, uint32_t number)
{
    ((struct record_opencl_kernel *)record)->kernel = number;
    return record_opencl_kernel_put(at, record);
}

static uint32_t kernel_count = 1;

struct label *label_kernel(cl_kernel handle, size_t argument_count, bool untouched)
{
    struct scratch *scratch = calloc(1, sizeof *scratch);
    if (!scratch)
        return NULL;
    char *name = scratch->name, *names = scratch->names, *types = scratch->types;
    uint8_t *rows = scratch->rows, *end = rows;
    next.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, LABEL_TEXT_MAX, name, NULL);
    cl_program program = NULL;
    next.clGetKernelInfo(handle, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    bool has_info = next.clGetKernelArgInfo != NULL; /* since OpenCL 1.2 */
    for (cl_uint i = 0; i < argument_count; i++) {
        struct row_opencl_kernel_arguments row = {ARGUMENT_SPACE_UNKNOWN, ACCESS_MAY_WRITE};
        row = has_info ? declaration_of(handle, i) : row;
        scratch->declared_arguments[i / 64] |= (uint64_t)(row.space != ARGUMENT_SPACE_UNKNOWN)
                                               << i % 64;
        scratch->memory_arguments[i / 64] |= (uint64_t)(row.space == ARGUMENT_SPACE_MEMORY)
                                             << i % 64;
        end = row_opencl_kernel_arguments_put(end, &row);
    }
    struct record_opencl_kernel record = {
        .name = span_of_text(name, LABEL_TEXT_MAX),
        .names = list_of(handle, has_info ? argument_count : 0, CL_KERNEL_ARG_NAME, names),
        .types = list_of(handle, has_info ? argument_count : 0, CL_KERNEL_ARG_TYPE_NAME, types),
        .arguments = span_between(rows, end),
        .local_bytes = untouched ? local_bytes_of(handle, program, scratch->devices) : ABSENT,
        .program = program_number(program),
    };
    return label_for(scratch, encode_kernel, &record, 0, &kernel_count);
}

struct label *label_function(const char *name)
{
    struct record_opencl_kernel record = {
        .name = span_of_text(name, LABEL_TEXT_MAX), .local_bytes = ABSENT, .program = ABSENT};
    struct scratch *scratch = calloc(1, sizeof *scratch);
    return scratch ? label_for(scratch, encode_kernel, &record, 0, &kernel_count) : NULL;
}
