/* A kernel is first met when it is used or retained, so its creation needs no hook. */
#include "drivers/opencl/kernel.h"

#include "lib/host.h"
#include "lib/notice.h"

static struct handle_table kernels;

static struct kernel *adopt(cl_kernel handle)
{
    cl_uint count = 0;
    next.clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    if (count > ARGUMENTS_MAX) {
        notice_add(NOTICE_PROBLEM, "a kernel has more than %d arguments; the rest give no edges",
                   ARGUMENTS_MAX);
        count = ARGUMENTS_MAX;
    }
    struct kernel *kernel = handle_claim(&kernels, handle, sizeof *kernel);
    if (!kernel)
        return NULL;
    kernel->signature = label_kernel(handle, count);
    if (!kernel->signature || !ARRAY_RESIZE(kernel->arguments, count)) {
        handle_drop(&kernel->handle);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        kernel->arguments.items[i] = (struct range){0};
    handle_publish(&kernel->handle, handle);
    return kernel;
}

struct kernel *kernel_of(cl_kernel handle)
{
    struct kernel *kernel = handle_find(&kernels, handle);
    if (UNLIKELY(!kernel))
        KEEPING_ERRNO(kernel = adopt(handle));
    return kernel;
}

static void set_argument(cl_kernel handle, cl_uint index, cl_mem memory)
{
    struct kernel *kernel = kernel_of(handle);
    if (kernel && index < kernel->arguments.count && kernel->signature->access[index])
        kernel->arguments.items[index] = memory_lookup(memory);
}

/* A pointer-sized value that is a live handle is taken for one. Arguments are kept with no daemon
 * too: a program may set them once, long before one comes. */
static cl_int on_set_argument(cl_kernel handle, cl_uint index, size_t bytes, const void *value)
{
    if (bytes != sizeof(cl_mem))
        return next.clSetKernelArg(handle, index, bytes, value);
    cl_int status = next.clSetKernelArg(handle, index, bytes, value);
    if (status == CL_SUCCESS) {
        cl_mem memory = NULL;
        if (value)
            memcpy(&memory, value, sizeof(cl_mem));
        set_argument(handle, index, memory);
    }
    return status;
}

static cl_int on_set_svm_argument(cl_kernel handle, cl_uint index, const void *pointer)
{
    cl_int status = next.clSetKernelArgSVMPointer(handle, index, pointer);
    if (status == CL_SUCCESS)
        set_argument(handle, index, NULL);
    return status;
}

static cl_kernel on_clone(cl_kernel handle, cl_int *status)
{
    cl_kernel clone_handle = next.clCloneKernel(handle, status);
    const struct kernel *original = handle_find(&kernels, handle);
    struct kernel *clone = original && clone_handle ? kernel_of(clone_handle) : NULL;
    for (size_t i = 0; clone && i < clone->arguments.count && i < original->arguments.count; i++)
        clone->arguments.items[i] = original->arguments.items[i];
    return clone_handle;
}

static cl_int on_retain(cl_kernel handle)
{
    cl_int status = next.clRetainKernel(handle);
    if (status == CL_SUCCESS)
        handle_retain((struct handle *)kernel_of(handle));
    return status;
}

static cl_int on_release(cl_kernel handle)
{
    struct handle *entry = handle_find(&kernels, handle);
    /* Threads that met the kernel at the same moment have each made an entry. */
    for (bool dead = handle_release(entry); dead && entry; entry = handle_find(&kernels, handle))
        handle_drop(entry);
    return next.clReleaseKernel(handle);
}

void kernel_install(cl_icd_dispatch *table)
{
    table->clSetKernelArg = on_set_argument;
    table->clSetKernelArgSVMPointer = on_set_svm_argument;
    table->clCloneKernel = on_clone;
    table->clRetainKernel = on_retain;
    table->clReleaseKernel = on_release;
}
