/* The setters of a kernel's arguments. */
#include "drivers/opencl/call.h"
#include "drivers/opencl/kernel.h"
#include "drivers/opencl/memory.h"
#include "lib/consent.h"

static inline uint64_t read_value(const void *value, size_t bytes)
{
    uint64_t number = 0;
    memcpy(&number, value, bytes);
    return number;
}

/* `way` is how the next value of this argument can be taken, or 0. */
static void store(cl_kernel handle, cl_uint index, uint8_t tag, uint64_t value, size_t way)
{
    struct kernel *kernel = kernel_find(handle);
    if (!kernel || index >= kernel->arguments.count)
        return;
    kernel->arguments.items[index].tag = tag;
    wire_put_u64(kernel->arguments.items[index].value, value);
    kernel->ways[index] = way <= UINT8_MAX ? (uint8_t)way : 0;
}

static bool has_bit(const uint64_t *bits, cl_uint index)
{
    return bits[index / 64] >> index % 64 & 1;
}

/* A scalar can be a key. The handles of memory are kept all the same, since they give the edges. */
static void store_withheld(cl_kernel handle, cl_uint index, size_t bytes, const void *value)
{
    const struct kernel *kernel = kernel_find(handle);
    const struct label *label =
        kernel && index < kernel->arguments.count ? atomic_load(&kernel->label) : NULL;
    bool is_declared = label && has_bit(label->declared_arguments, index);
    uint64_t number = bytes == sizeof(cl_mem) ? read_value(value, sizeof(cl_mem)) : 0;
    if (bytes != sizeof(cl_mem) || (is_declared && !has_bit(label->memory_arguments, index)))
        store(handle, index, ARGUMENT_WITHHELD, 0, WAY_OF(bytes, false));
    else if (is_declared || memory_is_known((cl_mem)(uintptr_t)number))
        store(handle, index, sizeof(cl_mem), number, is_declared ? WAY_OF(bytes, true) : 0);
    else
        store(handle, index, ARGUMENT_WITHHELD, 0, 0);
}

static void store_any(cl_kernel handle, cl_uint index, size_t bytes, const void *value)
{
    if (!value)
        store(handle, index, ARGUMENT_SIZE_ONLY, bytes, 0);
    else if (bytes - 1 >= 8)
        store(handle, index, ARGUMENT_LONG, bytes, WAY_OF(bytes, false));
    else if (!consent_allows(CONSENT_ARGUMENTS))
        store_withheld(handle, index, bytes, value);
    else
        store(handle, index, (uint8_t)bytes, read_value(value, bytes),
              bytes == 4 || bytes == 8 ? WAY_OF(bytes, true) : 0);
}

static __attribute__((cold)) cl_int fail(cl_int status, cl_kernel handle, const void *caller)
{
    call_caller = caller;
    return call_fail_on("clSetKernelArg", status, handle, (struct span){0});
}

/* One for each way, so that each keeps few registers across the real call. */
#define DEFINE_SETTER(name, kept_bytes)                                                         \
    static __attribute__((noinline)) cl_int name(cl_kernel handle, cl_uint index, size_t bytes, \
                                                 const void *value, uint8_t *place)             \
    {                                                                                           \
        cl_int status = next.clSetKernelArg(handle, index, bytes, value);                       \
        if (UNLIKELY(status != CL_SUCCESS))                                                     \
            return fail(status, (cl_kernel)atomic_load(&kernel_recent->handle.key),             \
                        __builtin_return_address(0));                                           \
        if (kept_bytes)                                                                         \
            memcpy(place, value, kept_bytes);                                                   \
        return CL_SUCCESS;                                                                      \
    }

DEFINE_SETTER(set_eight_bytes, 8)
DEFINE_SETTER(set_four_bytes, 4)
DEFINE_SETTER(set_unkept, 0)

static __attribute__((noinline)) cl_int set_any(cl_kernel handle, cl_uint index, size_t bytes,
                                                const void *value)
{
    uint64_t start_ticks = 0;
    if (call_untimed_arguments_left < 0) {
        call_untimed_arguments_left++; /* This one is counted with its time. */
        start_ticks = call_begin();
        call_restart_argument_sample();
    }
    cl_int status = next.clSetKernelArg(handle, index, bytes, value);
    if (start_ticks) {
        call_count(CALL_clSetKernelArg, start_ticks);
        atomic_fetch_add_explicit(&call_account()->timed_arguments, 1, memory_order_relaxed);
    }
    if (status != CL_SUCCESS)
        return fail(status, handle, __builtin_return_address(0));
    store_any(handle, index, bytes, value);
    return CL_SUCCESS;
}

static inline __attribute__((always_inline)) cl_int set_on(const struct kernel *kernel,
                                                           cl_kernel handle, cl_uint index,
                                                           size_t bytes, const void *value)
{
    if (UNLIKELY(--call_untimed_arguments_left < 0 || index >= ARGUMENTS_MAX || !value))
        return set_any(handle, index, bytes, value);
    size_t way = kernel->ways[index];
    if (LIKELY(bytes == 8 && way == WAY_OF(8, true)))
        return set_eight_bytes(handle, index, bytes, value, kernel->arguments.items[index].value);
    if (bytes == 4 && way == WAY_OF(4, true))
        return set_four_bytes(handle, index, bytes, value, kernel->arguments.items[index].value);
    return way >> 1 == bytes && way ? set_unkept(handle, index, bytes, value, NULL)
                                    : set_any(handle, index, bytes, value);
}

static __attribute__((noinline)) cl_int set_on_other_kernel(cl_kernel handle, cl_uint index,
                                                            size_t bytes, const void *value)
{
    static const struct kernel unknown;
    const struct kernel *kernel = kernel_find(handle);
    return set_on(kernel ? kernel : &unknown, handle, index, bytes, value);
}

/* Until a daemon has been there, arguments stay unseen. */
static cl_int on_set(cl_kernel handle, cl_uint index, size_t bytes, const void *value)
{
    if (!atomic_load_explicit(&session_was_attached, memory_order_relaxed))
        return next.clSetKernelArg(handle, index, bytes, value);
    const struct kernel *kernel = kernel_recent;
    if (UNLIKELY(atomic_load_explicit(&kernel->handle.key, memory_order_acquire) != handle))
        return set_on_other_kernel(handle, index, bytes, value);
    return set_on(kernel, handle, index, bytes, value);
}

static cl_int on_set_svm(cl_kernel handle, cl_uint index, const void *address)
{
    cl_int status = FORWARD(clSetKernelArgSVMPointer, handle, index, address);
    if (status == CL_SUCCESS && atomic_load_explicit(&session_was_attached, memory_order_relaxed))
        store(handle, index, ARGUMENT_SVM, (uintptr_t)address, 0);
    return status;
}

void kernel_forget_argument(cl_kernel handle, cl_uint index)
{
    store(handle, index, ARGUMENT_UNSEEN, 0, 0);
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
    atomic_store(&kernel->steady_number, 0);
    KEEPING_ERRNO(if (count && ARRAY_RESIZE(kernel->indirect, count))
                      memcpy(kernel->indirect.items, value, count * sizeof(void *)));
    return status;
}

void argument_install(cl_icd_dispatch *table)
{
    table->clSetKernelArg = on_set;
    table->clSetKernelArgSVMPointer = on_set_svm;
    table->clSetKernelExecInfo = on_set_exec_info;
}
