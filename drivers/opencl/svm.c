/* Shared virtual memory: its allocations and transfers. The daemon tells its addresses from the
 * host's own. */
#include "drivers/opencl/command.h"
#include "drivers/opencl/memory.h"

static void *on_alloc(cl_context context, cl_svm_mem_flags flags, size_t bytes, cl_uint alignment)
{
    void *address = TIMED(CALL_clSVMAlloc, next.clSVMAlloc(context, flags, bytes, alignment));
    if (address)
        memory_svm_created(context, address, bytes);
    return address;
}

static void on_free(cl_context context, void *address)
{
    memory_svm_freed(address);
    uint64_t start_ticks = call_begin();
    next.clSVMFree(context, address);
    call_end(CALL_clSVMFree, start_ticks, __builtin_return_address(0));
}

/* With a callback, freeing is up to that. */
static cl_int on_enqueue_free(cl_command_queue queue, cl_uint count, void **addresses,
                              void (*callback)(cl_command_queue, cl_uint, void **, void *),
                              void *data, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueSVMFree, COMMAND_KIND_SVM_FREE, false, queue, count, addresses,
                            callback, data);
    if (command_accepted(&command, status))
        command_publish(&command);
    for (size_t i = 0; status == CL_SUCCESS && !callback && i < count; i++)
        memory_svm_freed(addresses[i]);
    return status;
}

static cl_int on_copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
                      size_t bytes, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueSVMMemcpy, COMMAND_KIND_SVM_MEMCPY, blocking, queue, blocking,
                            to, from, bytes);
    if (command_accepted(&command, status))
        command_publish_transfer(&command, extent_at(from, bytes), extent_at(to, bytes));
    return status;
}

static cl_int on_fill(cl_command_queue queue, void *address, const void *pattern,
                      size_t pattern_bytes, size_t bytes, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueSVMMemFill, COMMAND_KIND_SVM_MEMFILL, false, queue, address,
                            pattern, pattern_bytes, bytes);
    if (command_accepted(&command, status))
        command_publish_transfer(&command, NO_EXTENT, extent_at(address, bytes));
    return status;
}

static cl_int on_migrate(cl_command_queue queue, cl_uint count, const void **addresses,
                         const size_t *sizes, cl_mem_migration_flags flags, WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueSVMMigrateMem, COMMAND_KIND_SVM_MIGRATE, false, queue, count,
                            addresses, sizes, flags);
    if (command_accepted(&command, status)) {
        for (size_t i = 0; i < count; i++)
            command_use(&command, i, ACCESS_READ,
                        extent_at(addresses[i], sizes && sizes[i] ? sizes[i] : ABSENT));
        command_publish(&command);
    }
    return status;
}

void svm_install(cl_icd_dispatch *table)
{
    table->clSVMAlloc = on_alloc;
    table->clSVMFree = on_free;
    table->clEnqueueSVMFree = on_enqueue_free;
    table->clEnqueueSVMMemcpy = on_copy;
    table->clEnqueueSVMMemFill = on_fill;
    table->clEnqueueSVMMigrateMem = on_migrate;
}
