/* Kernel launches. They are most of all commands, so the commonest kind has a short way of its own.
 */
#include "drivers/opencl/command.h"
#include "drivers/opencl/site.h"
#include "lib/device/inventory.h"
#include "lib/origin.h"
#include "lib/pause.h"

#define RANGE_PARAMETERS                                                                 \
    cl_command_queue handle, cl_kernel kernel, cl_uint dimensions, const size_t *offset, \
        const size_t *global, const size_t *local, WAIT_PARAMETERS
#define RANGE_ARGUMENTS handle, kernel, dimensions, offset, global, local

/* A kernel can crash or hang the program before its call has returned. */
static void note_launch(struct command *command, cl_kernel handle)
{
    struct kernel *kernel = command->event ? handle_find(&kernel_table, handle) : NULL;
    struct label *label = kernel ? atomic_load(&kernel->label) : NULL;
    if (!label)
        return;
    command->is_first_launch = !atomic_load(&label->has_launched);
    if (command->is_first_launch)
        atomic_store(&call_account()->first_launch, label->number);
    else if (!kernel->indirect.count)
        atomic_store_explicit(&kernel->steady_number, label->number, memory_order_relaxed);
}

static void publish_launch(struct command *command, cl_kernel handle, struct span sizes)
{
    if (!command_set_kernel(command, handle)) {
        command_lose(command, LOSS_HOST_LIMIT);
        return;
    }
    if (command->is_first_launch)
        atomic_store(&atomic_load(&kernel_of(handle)->label)->has_launched, true);
    command->sizes = sizes;
    command_publish(command);
}

/* The sizes are read only after an error which shows that the runtime has read them too. */
static __attribute__((cold)) cl_int fail(cl_int status, cl_kernel kernel, cl_uint dimensions,
                                         const size_t *global, const size_t *local)
{
    uint8_t rows[SIZES_BYTES];
    bool has_sizes = status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE ||
                     status == CL_OUT_OF_RESOURCES;
    return call_fail_on("clEnqueueNDRangeKernel", status, kernel,
                        command_list_sizes(rows, has_sizes ? dimensions : 0, global, local));
}

static __attribute__((noinline)) cl_int on_any_range(RANGE_PARAMETERS, const void *caller)
{
    struct command command;
    uint8_t sizes[SIZES_BYTES];
    BEGIN(clEnqueueNDRangeKernel, COMMAND_KIND_KERNEL, false, handle);
    note_launch(&command, kernel);
    uint64_t start_ticks = call_begin();
    cl_int status = next.clEnqueueNDRangeKernel(RANGE_ARGUMENTS, WAIT_ARGUMENTS);
    call_end(CALL_clEnqueueNDRangeKernel, start_ticks, caller);
    if (status != CL_SUCCESS)
        fail(status, kernel, dimensions, global, local);
    if (command_accepted(&command, status))
        publish_launch(&command, kernel, command_list_sizes(sizes, dimensions, global, local));
    if (command.is_first_launch)
        atomic_store(&call_account()->first_launch, 0);
    return status;
}

/* 0 if they do not fit an opencl_launch record. */
static inline uint64_t pack_sizes(const size_t *global, const size_t *local, size_t dimension)
{
    uint64_t items = global[dimension], group = local ? local[dimension] : 0;
    return (items | group) >> 32 || !items ? 0 : group << 32 | items;
}

/* For a launch that the runtime has accepted, but that needs the long record after all. */
static __attribute__((noinline, cold)) void publish_odd(cl_command_queue handle, cl_kernel kernel,
                                                        cl_uint dimensions, const size_t *global,
                                                        const size_t *local, cl_event event)
{
    struct command command;
    uint8_t sizes[SIZES_BYTES];
    command_begin_untimed(&command, COMMAND_KIND_KERNEL, handle, (struct waits){0});
    command.own_event = event;
    command.event = &command.own_event;
    if (command_accepted(&command, CL_SUCCESS))
        publish_launch(&command, kernel, command_list_sizes(sizes, dimensions, global, local));
}

typedef cl_int range_way(RANGE_PARAMETERS);
static range_way on_attached_range, on_detached_range;

/* The last that was right. Each checks that it still is. */
static _Atomic(range_way *) way = on_attached_range;

static cl_int on_range(RANGE_PARAMETERS)
{
    return atomic_load_explicit(&way, memory_order_relaxed)(RANGE_ARGUMENTS, wait_count, wait_list,
                                                            event);
}

static __attribute__((noinline)) cl_int change_way(RANGE_PARAMETERS, const void *caller)
{
    range_way *right = session_epoch() ? on_attached_range : on_detached_range;
    if (atomic_load_explicit(&way, memory_order_relaxed) != right)
        atomic_store_explicit(&way, right, memory_order_relaxed);
    return on_any_range(RANGE_ARGUMENTS, wait_count, wait_list, event, caller);
}

static cl_int on_detached_range(RANGE_PARAMETERS)
{
    if (UNLIKELY(event || session_epoch()))
        return change_way(RANGE_ARGUMENTS, wait_count, wait_list, event,
                          __builtin_return_address(0));
    cl_int status = next.clEnqueueNDRangeKernel(RANGE_ARGUMENTS, wait_count, wait_list, NULL);
    if (LIKELY(status == CL_SUCCESS))
        rings_miss();
    return status;
}

/* The short way is for a kernel that has run before, with no events of the program's and no ggml
 * node behind it. */
static cl_int on_attached_range(RANGE_PARAMETERS)
{
    struct queue *queue = queue_find(handle);
    const struct kernel *known = kernel_find(kernel);
    if (UNLIKELY(((uintptr_t)event | wait_count | (uintptr_t)wait_list | origin_current.run) ||
                 rings_have_news() || !atomic_load_explicit(&rings_epoch, memory_order_relaxed) ||
                 !queue || !known ||
                 !atomic_load_explicit(&known->steady_number, memory_order_relaxed) ||
                 !queue->profiled || !backlog_has_room(&queue->backlog) ||
                 queue_turn(queue) % CLOCK_SAMPLE_EVERY == 0))
        return change_way(RANGE_ARGUMENTS, wait_count, wait_list, event,
                          __builtin_return_address(0));
    pause_end_if_open();
    queue_take_turn(queue);
    cl_event own_event = NULL;
    uint64_t start_ticks = clock_ticks();
    cl_int status = next.clEnqueueNDRangeKernel(RANGE_ARGUMENTS, 0, NULL, &own_event);
    call_count(CALL_clEnqueueNDRangeKernel, start_ticks);
    if (UNLIKELY(status != CL_SUCCESS)) {
        call_caller = __builtin_return_address(0);
        return fail(status, kernel, dimensions, global, local);
    }

    uint32_t site = site_of(__builtin_return_address(0))->number;
    /* Pairs with the store in flush() of inventory.c. rings_reserve() checks that it is current. */
    uint32_t epoch = atomic_load_explicit(&inventory_epoch, memory_order_acquire);
    struct record_opencl_launch record = {.size0 = global ? pack_sizes(global, local, 0) : 0,
                                          .arguments = kernel_arguments(known),
                                          .site = site};
    struct ring_room room;
    if (UNLIKELY(!epoch || !record.size0 ||
                 (dimensions > 1 &&
                  (!(record.size1 = pack_sizes(global, local, 1)) ||
                   (dimensions > 2 && !(record.size2 = pack_sizes(global, local, 2))))) ||
                 !(room = rings_reserve(epoch, record_opencl_launch_bound(&record))).lease)) {
        call_caller = __builtin_return_address(0);
        publish_odd(handle, kernel, dimensions, global, local, own_event);
        return CL_SUCCESS;
    }
    record.thread = session_thread();
    record.sequence = command_take_sequence();
    record.device = queue->device->number;
    record.queue = queue->number;
    record.kernel = atomic_load_explicit(&known->steady_number, memory_order_relaxed);
    rings_commit(room, record_opencl_launch_put(room.begin, &record));
    backlog_add(&queue->backlog, (struct pending){own_event, queue->clock, record.sequence, 0,
                                                  epoch, queue->number});
    return CL_SUCCESS;
}

static cl_int on_task(cl_command_queue queue, cl_kernel kernel, WAIT_PARAMETERS)
{
    const size_t one = 1;
    struct command command;
    uint8_t sizes[SIZES_BYTES];
    cl_int status = ENQUEUE(clEnqueueTask, COMMAND_KIND_KERNEL, false, queue, kernel);
    if (command_accepted(&command, status))
        publish_launch(&command, kernel, command_list_sizes(sizes, 1, &one, &one));
    return status;
}

static cl_int on_native(cl_command_queue queue, void (*function)(void *), void *arguments,
                        size_t bytes, cl_uint count, const cl_mem *memories, const void **places,
                        WAIT_PARAMETERS)
{
    struct command command;
    cl_int status = ENQUEUE(clEnqueueNativeKernel, COMMAND_KIND_NATIVE_KERNEL, false, queue,
                            function, arguments, bytes, count, memories, places);
    if (command_accepted(&command, status)) {
        for (size_t i = 0; i < count; i++)
            command_use(&command, i, ACCESS_MAY_WRITE, extent_all(memories[i]));
        command_publish(&command);
    }
    return status;
}

void launch_install(cl_icd_dispatch *table)
{
    table->clEnqueueNDRangeKernel = on_range;
    table->clEnqueueTask = on_task;
    table->clEnqueueNativeKernel = on_native;
}
