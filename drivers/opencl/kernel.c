#include "drivers/opencl/kernel.h"

#include "drivers/opencl/call.h"
#include "drivers/opencl/objects.h"
#include "drivers/opencl/program.h"
#include "lib/notice.h"
#include "lib/session.h"

enum { SHORT_NAME_BYTES = 256 };

struct handle_table kernel_table;
static struct kernel no_kernel = {.handle = {&no_kernel}};
THREAD_LOCAL struct kernel *kernel_recent = &no_kernel;

static struct kernel *track(cl_kernel handle)
{
    cl_uint count = 0;
    next.clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    if (count > ARGUMENTS_MAX) {
        notice_add(NOTICE_PROBLEM, "a kernel has more than %d arguments; the rest give no edges",
                   ARGUMENTS_MAX);
        count = ARGUMENTS_MAX;
    }
    struct kernel *kernel = object_claim(&kernel_table, handle, sizeof *kernel, OBJECT_KIND_KERNEL);
    if (!kernel)
        return NULL;
    if (!ARRAY_RESIZE(kernel->arguments, count)) {
        handle_drop(&kernel->handle);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        kernel->arguments.items[i] = (struct argument){ARGUMENT_UNSEEN};
    memset(kernel->ways, 0, sizeof kernel->ways);
    kernel->indirect.count = 0;
    atomic_store(&kernel->label, NULL);
    atomic_store(&kernel->steady_number, 0);
    object_publish(&kernel->handle, handle, OBJECT_KIND_KERNEL);
    return kernel;
}

struct kernel *kernel_adopt(cl_kernel handle)
{
    int kept_errno = errno;
    struct kernel *kernel = handle_find(&kernel_table, handle);
    kernel = kernel ? kernel : track(handle);
    struct label *label = kernel ? label_kernel(handle, kernel->arguments.count, false) : NULL;
    if (label)
        atomic_store(&kernel->label, label);
    errno = kept_errno;
    return label ? kernel : NULL;
}

/* `name` is NULL if it is not at hand. */
static void created(cl_kernel handle, cl_program program, const char *name)
{
    struct kernel *kernel = track(handle);
    if (!kernel || !layer_is_armed())
        return;
    char asked[SHORT_NAME_BYTES];
    size_t bytes = 0;
    if (!name && !next.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &bytes) && bytes &&
        bytes <= sizeof asked &&
        !next.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, bytes, asked, NULL))
        name = asked;
    struct label *label = name ? program_recall(program, name) : NULL;
    if (!label && (label = label_kernel(handle, kernel->arguments.count, true)) && name)
        program_remember(program, name, label);
    atomic_store(&kernel->label, label);
}

static cl_kernel on_create(cl_program program, const char *name, cl_int *status)
{
    cl_kernel handle = FORWARD_MAKING(clCreateKernel, status, program, name);
    if (handle)
        KEEPING_ERRNO(created(handle, program, name));
    return handle;
}

static cl_int on_create_all(cl_program program, cl_uint room, cl_kernel *handles,
                            cl_uint *count_out)
{
    cl_uint own_count = 0;
    count_out = count_out || !handles ? count_out : &own_count;
    cl_int status = FORWARD(clCreateKernelsInProgram, program, room, handles, count_out);
    for (size_t i = 0; status == CL_SUCCESS && handles && i < *count_out && i < room; i++)
        KEEPING_ERRNO(created(handles[i], program, NULL));
    return status;
}

static void copy(const struct kernel *original, cl_kernel handle)
{
    struct kernel *clone = track(handle);
    if (!clone || !original || clone->arguments.count != original->arguments.count)
        return;
    atomic_store(&clone->label, atomic_load(&original->label));
    for (size_t i = 0; i < clone->arguments.count; i++)
        clone->arguments.items[i] = original->arguments.items[i];
    for (size_t i = 0; i < original->indirect.count; i++)
        (void)ARRAY_PUSH(clone->indirect, original->indirect.items[i]);
}

static cl_kernel on_clone(cl_kernel original, cl_int *status)
{
    cl_kernel handle = FORWARD_MAKING(clCloneKernel, status, original);
    if (handle)
        KEEPING_ERRNO(copy(handle_find(&kernel_table, original), handle));
    return handle;
}

static cl_int on_retain(cl_kernel handle)
{
    return object_retained(&kernel_table, handle, FORWARD(clRetainKernel, handle));
}

static cl_int on_release(cl_kernel handle)
{
    object_release(&kernel_table, handle, OBJECT_KIND_KERNEL);
    return FORWARD_RELEASE(clReleaseKernel, handle);
}

void kernel_install(cl_icd_dispatch *table)
{
    table->clCreateKernel = on_create;
    table->clCreateKernelsInProgram = on_create_all;
    table->clCloneKernel = on_clone;
    table->clRetainKernel = on_retain;
    table->clReleaseKernel = on_release;
}
