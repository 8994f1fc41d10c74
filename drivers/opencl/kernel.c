#include "drivers/opencl/kernel.h"

#include "drivers/opencl/failure.h"
#include "drivers/opencl/memory.h"
#include "drivers/opencl/objects.h"
#include "drivers/opencl/program.h"
#include "lib/consent.h"
#include "lib/notice.h"
#include "lib/session.h"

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
    kernel->indirect.count = 0;
    atomic_store(&kernel->label, NULL);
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

static inline void store(cl_kernel handle, cl_uint index, uint8_t tag, uint64_t value)
{
    struct kernel *kernel = kernel_find(handle);
    if (LIKELY(kernel && index < kernel->arguments.count)) {
        kernel->arguments.items[index].tag = tag;
        wire_put_u64(kernel->arguments.items[index].value, value);
    }
}

/* One for each kind of value, so that each keeps few registers across the real call. */
#define DEFINE_SETTER(name, tag, read)                                                          \
    static __attribute__((noinline)) cl_int name(cl_kernel handle, cl_uint index, size_t bytes, \
                                                 const void *value)                             \
    {                                                                                           \
        cl_int status = next.clSetKernelArg(handle, index, bytes, value);                       \
        if (UNLIKELY(status != CL_SUCCESS))                                                     \
            return failure_note("clSetKernelArg", status);                                      \
        store(handle, index, tag, read);                                                        \
        return CL_SUCCESS;                                                                      \
    }

static inline uint64_t read_value(const void *value, size_t bytes)
{
    uint64_t number = 0;
    memcpy(&number, value, bytes);
    return number;
}

DEFINE_SETTER(set_eight_bytes, 8, read_value(value, 8))
DEFINE_SETTER(set_four_bytes, 4, read_value(value, 4))
DEFINE_SETTER(set_few_bytes, (uint8_t)bytes, read_value(value, bytes))
DEFINE_SETTER(set_size, value ? ARGUMENT_LONG : ARGUMENT_SIZE_ONLY, bytes)

static bool is_declared_as_memory(const struct kernel *kernel, cl_uint index)
{
    const struct label *label = atomic_load_explicit(&kernel->label, memory_order_relaxed);
    return label && label->memory_arguments[index / 64] >> index % 64 & 1;
}

/* A scalar can be a key. The handles of memory are kept all the same, since they give the edges. */
static __attribute__((noinline)) cl_int set_withheld(cl_kernel handle, cl_uint index, size_t bytes,
                                                     const void *value)
{
    cl_int status = next.clSetKernelArg(handle, index, bytes, value);
    if (UNLIKELY(status != CL_SUCCESS))
        return failure_note("clSetKernelArg", status);
    struct kernel *kernel = kernel_find(handle);
    if (UNLIKELY(!kernel || index >= kernel->arguments.count))
        return CL_SUCCESS;
    uint64_t number = bytes == sizeof(cl_mem) ? read_value(value, sizeof(cl_mem)) : 0;
    bool is_memory = bytes == sizeof(cl_mem) && (is_declared_as_memory(kernel, index) ||
                                                 memory_is_known((cl_mem)(uintptr_t)number));
    kernel->arguments.items[index].tag = is_memory ? sizeof(cl_mem) : ARGUMENT_WITHHELD;
    wire_put_u64(kernel->arguments.items[index].value, is_memory ? number : 0);
    return CL_SUCCESS;
}

/* Until a daemon has been there, arguments stay unseen. */
static cl_int on_set_argument(cl_kernel handle, cl_uint index, size_t bytes, const void *value)
{
    if (!atomic_load_explicit(&session_was_attached, memory_order_relaxed))
        return next.clSetKernelArg(handle, index, bytes, value);
    if (UNLIKELY(!value))
        return set_size(handle, index, bytes, value);
    if (!consent_allows(CONSENT_ARGUMENTS) && bytes - 1 < 8)
        return set_withheld(handle, index, bytes, value);
    if (LIKELY(bytes == 8))
        return set_eight_bytes(handle, index, bytes, value);
    return (bytes == 4      ? set_four_bytes
            : bytes - 1 < 7 ? set_few_bytes
                            : set_size)(handle, index, bytes, value);
}

static cl_int on_set_svm_argument(cl_kernel handle, cl_uint index, const void *address)
{
    cl_int status = FORWARD(clSetKernelArgSVMPointer, handle, index, address);
    if (status == CL_SUCCESS && atomic_load_explicit(&session_was_attached, memory_order_relaxed))
        store(handle, index, ARGUMENT_SVM, (uintptr_t)address);
    return status;
}

void kernel_forget_argument(cl_kernel handle, cl_uint index)
{
    store(handle, index, ARGUMENT_UNSEEN, 0);
}

static cl_int on_set_exec_info(cl_kernel handle, cl_kernel_exec_info name, size_t bytes,
                               const void *value)
{
    cl_int status = FORWARD(clSetKernelExecInfo, handle, name, bytes, value);
    struct kernel *kernel = handle_find(&kernel_table, handle);
    if (status != CL_SUCCESS || !kernel || name != CL_KERNEL_EXEC_INFO_SVM_PTRS)
        return status;
    size_t count = value ? bytes / sizeof(void *) : 0;
    kernel->indirect.count = 0;
    KEEPING_ERRNO(if (count && ARRAY_RESIZE(kernel->indirect, count))
                      memcpy(kernel->indirect.items, value, count * sizeof(void *)));
    return status;
}

static cl_int on_retain(cl_kernel handle)
{
    return object_retained(&kernel_table, handle, FORWARD(clRetainKernel, handle));
}

static cl_int on_release(cl_kernel handle)
{
    object_release(&kernel_table, handle, OBJECT_KIND_KERNEL);
    return FORWARD(clReleaseKernel, handle);
}

void kernel_install(cl_icd_dispatch *table)
{
    table->clCreateKernel = on_create;
    table->clCreateKernelsInProgram = on_create_all;
    table->clCloneKernel = on_clone;
    table->clSetKernelArg = on_set_argument;
    table->clSetKernelArgSVMPointer = on_set_svm_argument;
    table->clSetKernelExecInfo = on_set_exec_info;
    table->clRetainKernel = on_retain;
    table->clReleaseKernel = on_release;
}
