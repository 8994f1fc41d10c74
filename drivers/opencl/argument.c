/* The setters of a kernel's arguments. */
#include "drivers/opencl/call.h"
#include "drivers/opencl/kernel.h"
#include "drivers/opencl/memory.h"
#include "lib/consent.h"

/* It counts this thread's calls down to the next one that is timed. */
static THREAD_LOCAL int untimed_left;

static inline void store(cl_kernel handle, cl_uint index, uint8_t tag, uint64_t value)
{
    struct kernel *kernel = kernel_find(handle);
    if (LIKELY(kernel && index < kernel->arguments.count)) {
        kernel->arguments.items[index].tag = tag;
        wire_put_u64(kernel->arguments.items[index].value, value);
    }
}

static inline uint64_t read_value(const void *value, size_t bytes)
{
    uint64_t number = 0;
    memcpy(&number, value, bytes);
    return number;
}

static bool is_declared_as_memory(const struct kernel *kernel, cl_uint index)
{
    const struct label *label = atomic_load_explicit(&kernel->label, memory_order_relaxed);
    return label && label->memory_arguments[index / 64] >> index % 64 & 1;
}

/* A scalar can be a key. The handles of memory are kept all the same, since they give the edges. */
static inline void store_withheld(cl_kernel handle, cl_uint index, size_t bytes, const void *value)
{
    struct kernel *kernel = kernel_find(handle);
    if (UNLIKELY(!kernel || index >= kernel->arguments.count))
        return;
    uint64_t number = bytes == sizeof(cl_mem) ? read_value(value, sizeof(cl_mem)) : 0;
    bool is_memory = bytes == sizeof(cl_mem) && (is_declared_as_memory(kernel, index) ||
                                                 memory_is_known((cl_mem)(uintptr_t)number));
    kernel->arguments.items[index].tag = is_memory ? sizeof(cl_mem) : ARGUMENT_WITHHELD;
    wire_put_u64(kernel->arguments.items[index].value, is_memory ? number : 0);
}

static void store_any(cl_kernel handle, cl_uint index, size_t bytes, const void *value)
{
    if (!value || bytes - 1 >= 8)
        store(handle, index, value ? ARGUMENT_LONG : ARGUMENT_SIZE_ONLY, bytes);
    else if (!consent_allows(CONSENT_ARGUMENTS))
        store_withheld(handle, index, bytes, value);
    else
        store(handle, index, (uint8_t)bytes, read_value(value, bytes));
}

static __attribute__((cold)) cl_int fail(cl_int status, cl_kernel handle, const void *caller)
{
    call_caller = caller;
    return call_fail_on("clSetKernelArg", status, handle, (struct span){0});
}

/* One for each common kind of value, so that each keeps few registers across the real call. */
#define DEFINE_SETTER(name, keep)                                                               \
    static __attribute__((noinline)) cl_int name(cl_kernel handle, cl_uint index, size_t bytes, \
                                                 const void *value)                             \
    {                                                                                           \
        cl_int status = next.clSetKernelArg(handle, index, bytes, value);                       \
        if (UNLIKELY(status != CL_SUCCESS))                                                     \
            return fail(status, handle, __builtin_return_address(0));                           \
        keep;                                                                                   \
        return CL_SUCCESS;                                                                      \
    }

DEFINE_SETTER(set_eight_bytes, store(handle, index, 8, read_value(value, 8)))
DEFINE_SETTER(set_four_bytes, store(handle, index, 4, read_value(value, 4)))
DEFINE_SETTER(set_withheld, store_withheld(handle, index, bytes, value))
DEFINE_SETTER(set_any, store_any(handle, index, bytes, value))

static __attribute__((noinline)) cl_int set_timed(cl_kernel handle, cl_uint index, size_t bytes,
                                                  const void *value)
{
    untimed_left = SET_ARGUMENT_TIMED_EVERY - 1;
    uint64_t start_ticks = call_begin();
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

/* Until a daemon has been there, arguments stay unseen. */
static cl_int on_set(cl_kernel handle, cl_uint index, size_t bytes, const void *value)
{
    if (!atomic_load_explicit(&session_was_attached, memory_order_relaxed))
        return next.clSetKernelArg(handle, index, bytes, value);
    if (UNLIKELY(--untimed_left < 0))
        return set_timed(handle, index, bytes, value);
    atomic_fetch_add_explicit(&call_counts()[CALL_clSetKernelArg].count, 1, memory_order_relaxed);
    if (UNLIKELY(!value))
        return set_any(handle, index, bytes, value);
    if (!consent_allows(CONSENT_ARGUMENTS) && bytes - 1 < 8)
        return set_withheld(handle, index, bytes, value);
    if (LIKELY(bytes == 8))
        return set_eight_bytes(handle, index, bytes, value);
    return (bytes == 4 ? set_four_bytes : set_any)(handle, index, bytes, value);
}

static cl_int on_set_svm(cl_kernel handle, cl_uint index, const void *address)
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
