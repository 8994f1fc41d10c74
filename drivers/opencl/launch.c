/* Kernel launches. */
#include "drivers/opencl/command.h"
#include "drivers/opencl/kernel.h"

static void publish_launch(struct command *command, cl_kernel handle, cl_uint dimensions,
                           const size_t *global, const size_t *local)
{
    const struct kernel *kernel = kernel_of(handle);
    if (!kernel) {
        command_lose(command, LOSS_HOST_LIMIT);
        return;
    }
    command->kernel = kernel->signature;
    for (size_t i = 0; i < dimensions && i < 3; i++) {
        struct row_opencl_command_sizes row = {global ? global[i] : 0, local ? local[i] : ABSENT};
        command->sizes_end = row_opencl_command_sizes_put(command->sizes_end, &row);
    }
    for (size_t i = 0; i < kernel->arguments.count; i++)
        if (kernel->arguments.items[i].buffer)
            command_use(command, i, kernel->signature->access[i], kernel->arguments.items[i]);
    command_publish(command, COMMAND_KIND_KERNEL, false);
}

static cl_int on_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                       const size_t *offset, const size_t *global, const size_t *local,
                       WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                WAIT_ARGUMENTS(&command, queue));
    if (command_accepted(&command, status))
        publish_launch(&command, kernel, dimensions, global, local);
    return status;
}

static cl_int on_task(cl_command_queue queue, cl_kernel kernel, WAIT_PARAMETERS)
{
    const size_t one = 1;
    struct command command;
    cl_int status = next.clEnqueueTask(queue, kernel, WAIT_ARGUMENTS(&command, queue));
    if (command_accepted(&command, status))
        publish_launch(&command, kernel, 1, &one, &one);
    return status;
}

static cl_int on_native(cl_command_queue queue, void (*function)(void *), void *arguments,
                        size_t bytes, cl_uint count, const cl_mem *memories, const void **places,
                        WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = next.clEnqueueNativeKernel(queue, function, arguments, bytes, count, memories,
                                               places, WAIT_ARGUMENTS(&command, queue));
    if (command_accepted(&command, status)) {
        for (size_t i = 0; i < count; i++)
            command_use(&command, i, ACCESS_MAY_WRITE, memory_range(memories[i]));
        command_publish(&command, COMMAND_KIND_NATIVE_KERNEL, false);
    }
    return status;
}

void launch_install(cl_icd_dispatch *table)
{
    table->clEnqueueNDRangeKernel = on_range;
    table->clEnqueueTask = on_task;
    table->clEnqueueNativeKernel = on_native;
}
