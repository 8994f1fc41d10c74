#include "drivers/opencl/queue.h"

#include "drivers/opencl/command.h"
#include "drivers/opencl/objects.h"
#include "drivers/opencl/stamps.h"
#include "lib/session.h"

#include <pthread.h>

struct handle_table queue_table;
static _Atomic(struct queue *) made; /* every entry of the table */
static _Atomic uint32_t queue_count;
static atomic_bool has_unordered;

static void harvest_all(bool sweep)
{
    for (struct queue *queue = atomic_load(&made); queue; queue = queue->next_made)
        backlog_harvest(&queue->backlog, sweep);
}

static void note_wait(struct queue *queue, bool sweep)
{
    unsigned flush_pulse = atomic_load_explicit(&queue->flush_pulse, memory_order_relaxed);
    if (flush_pulse) {
        atomic_store(&queue->waits_after_flush, atomic_load(&session_pulses) <= flush_pulse);
        atomic_store(&queue->flush_pulse, 0);
    }
    backlog_harvest(&queue->backlog, sweep);
}

void queue_note_wait(struct queue *only, bool sweep)
{
    int kept_errno = errno;
    for (struct queue *queue = only ? only : atomic_load(&made); queue;
         queue = only ? NULL : queue->next_made)
        note_wait(queue, sweep);
    errno = kept_errno;
}

/* A program that is about to wait needs no callback. */
void queue_note_flush(struct queue *queue)
{
    unsigned pulse = atomic_load(&session_pulses) + 1, unawaited = 0;
    if (!atomic_compare_exchange_strong(&queue->flush_pulse, &unawaited, pulse) &&
        unawaited + 1 < pulse)
        atomic_store(&queue->waits_after_flush, false);
    if (!atomic_load(&queue->waits_after_flush))
        KEEPING_ERRNO(backlog_watch(&queue->backlog));
}

void queue_harvest_if_due(void)
{
    static atomic_uint harvested_pulse;
    unsigned pulse = atomic_load_explicit(&session_pulses, memory_order_relaxed);
    if (atomic_load_explicit(&harvested_pulse, memory_order_relaxed) != pulse &&
        atomic_exchange(&harvested_pulse, pulse) != pulse)
        KEEPING_ERRNO(harvest_all(false));
}

void queue_release_finished(void)
{
    KEEPING_ERRNO(harvest_all(true));
}

bool queue_is_only_one(void)
{
    return atomic_load(&queue_count) == 1;
}

bool queue_is_only_order(void)
{
    return queue_is_only_one() && !atomic_load(&has_unordered);
}

void queue_harvest_last(void)
{
    static atomic_flag done = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&done))
        return;
    backlog_stop_watching();
    harvest_all(true);
}

static void forget_in_child(void)
{
    for (struct queue *queue = atomic_load(&made); queue; queue = queue->next_made)
        backlog_forget(&queue->backlog);
    command_last = 0;
}

/* Registered after the runtime has started, the exit handler runs before the runtime's own. */
static void watch_process(void)
{
    atexit(queue_harvest_last);
    pthread_atfork(NULL, NULL, forget_in_child);
}

/* A loader calls a driver's function without looking whether it has one. */
static bool has_callbacks(cl_device_id device)
{
    char version[256] = "";
    return next.clSetEventCallback &&
           next.clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof version - 1, version, NULL) ==
               CL_SUCCESS &&
           strncmp(version, "OpenCL 1.0", strlen("OpenCL 1.0")) != 0;
}

/* `given` is the program's list with its terminator, if profiling was added to it. */
static struct queue *track(cl_command_queue handle, bool masked, const cl_queue_properties *given,
                           size_t given_count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    cl_device_id device_handle = NULL;
    cl_command_queue_properties flags = 0;

    if (next.clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device_handle,
                                   NULL))
        return NULL;
    next.clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL);
    struct label *device = label_device(device_handle);
    struct queue *queue =
        device ? object_claim(&queue_table, handle, sizeof *queue, OBJECT_KIND_QUEUE) : NULL;
    if (!queue)
        return NULL;

    pthread_once(&once, watch_process);
    queue->number = atomic_fetch_add(&queue_count, 1);
    if (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        atomic_store(&has_unordered, true);
    queue->device = device;
    queue->clock = &device->clock;
    queue->profiled = flags & CL_QUEUE_PROFILING_ENABLE && session_wants(RUNTIME_OPENCL);
    queue->has_callbacks = has_callbacks(device_handle);
    queue->masked = masked;
    queue->property_count = given_count;
    for (size_t i = 0; i < given_count; i++)
        queue->properties[i] = given[i];
    atomic_store(&queue->commands, 0);
    if (!queue->listed) {
        queue->listed = true;
        queue->backlog.api = &opencl_api;
        queue->next_made = atomic_load(&made);
        while (!atomic_compare_exchange_weak(&made, &queue->next_made, queue))
            continue;
    }
    object_publish(&queue->handle, handle, OBJECT_KIND_QUEUE);
    return queue;
}

struct queue *queue_adopt(cl_command_queue handle)
{
    struct queue *queue;
    KEEPING_ERRNO(queue = track(handle, false, NULL, 0));
    return queue;
}

static cl_command_queue created(cl_command_queue handle, bool masked,
                                const cl_queue_properties *given, size_t given_count)
{
    if (handle)
        KEEPING_ERRNO(track(handle, masked, given, given_count));
    return handle;
}

/* A vendor's own bit may have to stand alone, as Qualcomm's for recordable queues does. */
static bool can_add_profiling(cl_command_queue_properties flags)
{
    return !(flags & ~(cl_command_queue_properties)CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

/* In both ways of creating, a refusal may be due to our flag, so the program's own call follows. */
static cl_command_queue on_create(cl_context context, cl_device_id device,
                                  cl_command_queue_properties flags, cl_int *status)
{
    if (layer_is_armed() && can_add_profiling(flags)) {
        cl_command_queue handle = TIMED(
            CALL_clCreateCommandQueue,
            next.clCreateCommandQueue(context, device, flags | CL_QUEUE_PROFILING_ENABLE, status));
        if (handle)
            return created(handle, true, NULL, 0);
    }
    return created(FORWARD_MAKING(clCreateCommandQueue, status, context, device, flags), false,
                   NULL, 0);
}

/* Copies the list with profiling on. False if it had that, or is a list that we leave alone. */
static bool add_profiling(const cl_queue_properties *given, size_t *given_count,
                          cl_queue_properties extended[QUEUE_PROPERTIES_MAX + 2])
{
    size_t count = 0;
    bool has_flags = false;
    for (; given && given[count]; count += 2) {
        if (count + 3 > QUEUE_PROPERTIES_MAX)
            return false;
        extended[count] = given[count];
        extended[count + 1] = given[count + 1];
        if (given[count] != CL_QUEUE_PROPERTIES)
            continue;
        if (!can_add_profiling(given[count + 1]))
            return false;
        extended[count + 1] |= CL_QUEUE_PROFILING_ENABLE;
        has_flags = true;
    }
    *given_count = given ? count + 1 : 0;
    if (!has_flags) {
        extended[count++] = CL_QUEUE_PROPERTIES;
        extended[count++] = CL_QUEUE_PROFILING_ENABLE;
    }
    extended[count] = 0;
    return true;
}

static cl_command_queue on_create_with(cl_context context, cl_device_id device,
                                       const cl_queue_properties *given, cl_int *status)
{
    cl_queue_properties extended[QUEUE_PROPERTIES_MAX + 2];
    size_t given_count;
    if (layer_is_armed() && add_profiling(given, &given_count, extended)) {
        cl_command_queue handle =
            TIMED(CALL_clCreateCommandQueueWithProperties,
                  next.clCreateCommandQueueWithProperties(context, device, extended, status));
        if (handle)
            return created(handle, true, given, given_count);
    }
    return created(
        FORWARD_MAKING(clCreateCommandQueueWithProperties, status, context, device, given), false,
        NULL, 0);
}

static cl_int on_get_info(cl_command_queue handle, cl_command_queue_info name, size_t room,
                          void *out, size_t *bytes_out)
{
    const struct queue *queue = queue_find(handle);
    bool masked = queue && queue->masked;
    if (masked && name == CL_QUEUE_PROPERTIES_ARRAY &&
        next.clGetCommandQueueInfo(handle, name, 0, NULL, &(size_t){0}) == CL_SUCCESS)
        return layer_answer(queue->properties, queue->property_count * sizeof *queue->properties,
                            room, out, bytes_out);
    if (name == CL_QUEUE_REFERENCE_COUNT)
        queue_release_finished();
    cl_int status = FORWARD(clGetCommandQueueInfo, handle, name, room, out, bytes_out);
    if (masked && name == CL_QUEUE_PROPERTIES && status == CL_SUCCESS && out) {
        cl_command_queue_properties flags;
        memcpy(&flags, out, sizeof flags);
        flags &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
        memcpy(out, &flags, sizeof flags);
    }
    return status;
}

static cl_int on_retain(cl_command_queue handle)
{
    return object_retained(&queue_table, handle, FORWARD(clRetainCommandQueue, handle));
}

/* The events that are left keep the queue and its context, so each is given up as it ends. */
static cl_int on_release(cl_command_queue handle)
{
    struct handle *entry = handle_find(&queue_table, handle);
    if (handle_release(entry)) {
        KEEPING_ERRNO(backlog_harvest(&((struct queue *)entry)->backlog, true));
        KEEPING_ERRNO(backlog_watch(&((struct queue *)entry)->backlog));
        object_drop(entry, OBJECT_KIND_QUEUE);
    }
    return FORWARD_RELEASE(clReleaseCommandQueue, handle);
}

void queue_install(cl_icd_dispatch *table)
{
    table->clCreateCommandQueue = on_create;
    table->clCreateCommandQueueWithProperties = on_create_with;
    table->clGetCommandQueueInfo = on_get_info;

    table->clRetainCommandQueue = on_retain;
    table->clReleaseCommandQueue = on_release;
}
