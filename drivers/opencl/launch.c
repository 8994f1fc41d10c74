/* Kernel launches. They are most of all commands, so the commonest kind has a short way of its own.
 */
#include "drivers/opencl/command.h"
#include "drivers/opencl/inventory.h"
#include "lib/clock.h"
#include "lib/origin.h"
#include "lib/session.h"

enum { DIMENSIONS_MAX = 3, SIZES_BYTES = DIMENSIONS_MAX * ROW_OPENCL_COMMAND_SIZES_MAX };

#define RANGE_PARAMETERS                                                                 \
    cl_command_queue handle, cl_kernel kernel, cl_uint dimensions, const size_t *offset, \
        const size_t *global, const size_t *local, WAIT_PARAMETERS
#define RANGE_ARGUMENTS handle, kernel, dimensions, offset, global, local

static inline struct span list_sizes(uint8_t rows[SIZES_BYTES], cl_uint dimensions,
                                     const size_t *global, const size_t *local)
{
    uint8_t *end = rows;
    for (size_t i = 0; i < dimensions && i < DIMENSIONS_MAX; i++) {
        struct row_opencl_command_sizes row = {global ? global[i] : 0, local ? local[i] : ABSENT};
        end = row_opencl_command_sizes_put(end, &row);
    }
    return span_between(rows, end);
}

static inline struct span arguments_of(const struct kernel *kernel)
{
    return (struct span){(const uint8_t *)kernel->arguments.items,
                         kernel->arguments.count * ARGUMENT_BYTES};
}

static void publish_launch(struct command *command, cl_kernel handle, struct span sizes)
{
    const struct kernel *kernel = kernel_of(handle);
    if (!kernel) {
        command_lose(command, LOSS_HOST_LIMIT);
        return;
    }
    command->kernel = atomic_load(&kernel->label)->number;
    command->sizes = sizes;
    command->arguments = arguments_of(kernel);
    for (size_t i = 0; i < kernel->indirect.count; i++)
        command_use(command, kernel->arguments.count + i, ACCESS_MAY_WRITE,
                    extent_at(kernel->indirect.items[i], ABSENT));
    command_publish(command);
}

static __attribute__((noinline)) cl_int on_any_range(RANGE_PARAMETERS)
{
    struct command command;
    uint8_t sizes[SIZES_BYTES];
    cl_int status = FORWARD(clEnqueueNDRangeKernel, RANGE_ARGUMENTS,
                            WAIT_ARGUMENTS(COMMAND_KIND_KERNEL, false, handle));
    if (command_accepted(&command, status))
        publish_launch(&command, kernel, list_sizes(sizes, dimensions, global, local));
    return status;
}

/* With no daemon, and no event for the program. */
static __attribute__((noinline)) cl_int on_unrecorded_range(RANGE_PARAMETERS)
{
    cl_int status = next.clEnqueueNDRangeKernel(RANGE_ARGUMENTS, wait_count, wait_list, event);
    if (LIKELY(status == CL_SUCCESS))
        rings_miss();
    return status;
}

/* With no events of the program's, and no ggml node behind it. It does what on_any_range() would.
 */
static __attribute__((noinline)) cl_int on_plain_range(RANGE_PARAMETERS)
{
    uint32_t epoch = atomic_load_explicit(&rings_epoch, memory_order_acquire);
    struct queue *queue = queue_find(handle);
    const struct kernel *known = handle_find(&kernel_table, kernel);
    const struct label *label =
        known ? atomic_load_explicit(&known->label, memory_order_relaxed) : NULL;
    if (UNLIKELY(!queue || !label || known->indirect.count || !queue->profiled || !epoch ||
                 !backlog_has_room(&queue->backlog) || queue_turn(queue) % CLOCK_SAMPLE_EVERY == 0))
        return on_any_range(RANGE_ARGUMENTS, wait_count, wait_list, event);
    queue_take_turn(queue);

    cl_event own_event = NULL;
    cl_int status = next.clEnqueueNDRangeKernel(RANGE_ARGUMENTS, 0, NULL, &own_event);
    if (UNLIKELY(status != CL_SUCCESS))
        return failure_note("clEnqueueNDRangeKernel", status);

    uint8_t sizes[SIZES_BYTES];
#define RECORD                                                                               \
    (&(struct record_opencl_command){sequence, thread, queue->device->number, queue->number, \
                                     label->number, COMMAND_KIND_KERNEL, true, listed,       \
                                     arguments_of(known), .blocked_ns = ABSENT})
    struct span listed = list_sizes(sizes, dimensions, global, local);
    uint32_t thread = session_thread();
    uint64_t sequence = command_take_sequence();
    struct ring_room room = inventory_is_sent(epoch)
                                ? rings_reserve(epoch, record_opencl_command_bound(RECORD))
                                : (struct ring_room){0};
    if (LIKELY(room.lease)) {
        rings_commit(room, record_opencl_command_put(room.begin, RECORD));
    } else if (!command_publish_record(epoch, RECORD)) {
        rings_lose(LOSS_RING_FULL);
        KEEPING_ERRNO(next.clReleaseEvent(own_event));
        return CL_SUCCESS;
    }
    backlog_add(&queue->backlog, (struct pending){own_event, queue->device, sequence, 0, epoch});
    return CL_SUCCESS;
}

static cl_int on_range(RANGE_PARAMETERS)
{
    if (LIKELY(!event)) {
        if (!atomic_load_explicit(&rings_epoch, memory_order_relaxed)) {
            if (LIKELY(session_has_started()))
                return on_unrecorded_range(RANGE_ARGUMENTS, wait_count, wait_list, event);
        } else if (LIKELY(!wait_count && !wait_list && !origin_current.run_start_ns)) {
            return on_plain_range(RANGE_ARGUMENTS, wait_count, wait_list, event);
        }
    }
    return on_any_range(RANGE_ARGUMENTS, wait_count, wait_list, event);
}

static cl_int on_task(cl_command_queue queue, cl_kernel kernel, WAIT_PARAMETERS)
{
    const size_t one = 1;
    struct command command;
    uint8_t sizes[SIZES_BYTES];
    cl_int status = ENQUEUE(clEnqueueTask, COMMAND_KIND_KERNEL, false, queue, kernel);
    if (command_accepted(&command, status))
        publish_launch(&command, kernel, list_sizes(sizes, 1, &one, &one));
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
