#include "drivers/opencl/command.h"

#include "lib/clock.h"
#include "lib/notice.h"
#include "lib/session.h"

enum { CLOCK_SAMPLE_EVERY = 32, FULL_BACKLOG_POLL_EVERY = 64 };

static _Atomic uint64_t sequence;

void command_restart_sequence(void)
{
    atomic_store(&sequence, 0);
}

static bool has_room(struct queue *queue, unsigned turn)
{
    if (LIKELY(atomic_load_explicit(&queue->backlog.count, memory_order_relaxed) < BACKLOG_MAX))
        return true;
    if (turn % FULL_BACKLOG_POLL_EVERY == 0)
        KEEPING_ERRNO(backlog_harvest(&queue->backlog, false));
    return false;
}

cl_event *command_begin(struct command *command, cl_command_queue handle, cl_event *program_event)
{
    command->epoch = session_epoch();
    command->event = NULL;
    if (!command->epoch)
        return program_event;
    struct queue *queue = command->queue = queue_find(handle);
    command->queue_handle = handle;
    if (queue && !queue->profiled && !atomic_exchange(&queue->commands, 1))
        KEEPING_ERRNO(notice_add(NOTICE_PROBLEM,
                                 "a queue was made without profiling before a daemon was "
                                 "attached, so its commands have no times"));
    if (!queue || !queue->profiled)
        return program_event;

    /* Threads that race here only shift the sampling. */
    unsigned turn = atomic_load_explicit(&queue->commands, memory_order_relaxed);
    atomic_store_explicit(&queue->commands, turn + 1, memory_order_relaxed);
    if (!has_room(queue, turn))
        return program_event;
    command->called_ns = turn % CLOCK_SAMPLE_EVERY == 0 ? clock_now_ns() : 0;
    command->own_event = NULL;
    return command->event = program_event ? program_event : &command->own_event;
}

void command_lose(struct command *command, enum loss cause)
{
    /* The missing number tells the model that buffer versions are unknown from here. */
    atomic_fetch_add_explicit(&sequence, 1, memory_order_relaxed);
    rings_lose(cause);
    if (command->event && command->own_event)
        next.clReleaseEvent(command->own_event);
}

bool command_accepted(struct command *command, cl_int status)
{
    if (UNLIKELY(status != CL_SUCCESS)) {
        /* A blocking call whose dependency failed can still have made the event. */
        if (command->event && command->own_event)
            next.clReleaseEvent(command->own_event);
        return false;
    }
    if (!command->epoch) {
        rings_lose(LOSS_NO_DAEMON);
        return false;
    }
    if (UNLIKELY(!command->queue) && !(command->queue = queue_of(command->queue_handle))) {
        command_lose(command, LOSS_HOST_LIMIT);
        return false;
    }
    command->kernel = NULL;
    command->sizes_end = command->sizes;
    command->uses_end = command->uses;
    return true;
}

void command_use(struct command *command, size_t argument, enum access access, struct range range)
{
    if (!range.buffer)
        return;
    if (UNLIKELY(command->uses_end + ROW_OPENCL_COMMAND_USES_MAX >
                 command->uses + sizeof command->uses)) {
        KEEPING_ERRNO(notice_add(
            NOTICE_PROBLEM, "a command uses too many buffers to record; the rest give no edges"));
        return;
    }
    struct row_opencl_command_uses row = {argument,           access,       range.buffer,
                                          range.buffer_bytes, range.offset, range.bytes};
    command->uses_end = row_opencl_command_uses_put(command->uses_end, &row);
}

static void await_times(struct command *command, uint64_t number)
{
    struct pending pending = {*command->event, command->queue->device, number, command->called_ns,
                              command->epoch};
    if (command->event != &command->own_event && next.clRetainEvent(pending.event) != CL_SUCCESS)
        return;
    if (!backlog_add(&command->queue->backlog, &pending))
        next.clReleaseEvent(pending.event);
}

void command_publish(struct command *command, enum command_kind kind, bool blocking)
{
    struct queue *queue = command->queue;
    if (!label_ensure(&queue->device->label, command->epoch) ||
        (command->kernel && !label_ensure(&command->kernel->label, command->epoch))) {
        command_lose(command, LOSS_RING_FULL);
        return;
    }
    uint8_t bytes[WIRE_RECORD_MAX];
    struct record_opencl_command record = {
        .sequence = atomic_fetch_add_explicit(&sequence, 1, memory_order_relaxed),
        .kind = kind,
        .thread = session_thread(),
        .device = queue->device->label.number,
        .queue = queue->number,
        .kernel = command->kernel ? command->kernel->label.number : ABSENT,
        .timed = command->event && *command->event,
        .sizes = span_between(command->sizes, command->sizes_end),
        .uses = span_between(command->uses, command->uses_end),
    };
    if (!rings_publish(command->epoch,
                       span_between(bytes, record_opencl_command_put(bytes, &record)))) {
        command_lose(command, LOSS_RING_FULL);
        return;
    }
    if (record.timed)
        await_times(command, record.sequence);
    if (blocking)
        KEEPING_ERRNO(backlog_harvest(&queue->backlog, false));
}

void command_publish_transfer(struct command *command, enum command_kind kind, bool blocking,
                              struct range from, struct target to)
{
    command_use(command, 0, ACCESS_READ, from);
    command_use(command, 1, to.partial ? ACCESS_UPDATE : ACCESS_WRITE, to.range);
    command_publish(command, kind, blocking);
}

void command_note_release(uint64_t buffer)
{
    uint8_t bytes[64];
    struct record_opencl_release record = {buffer, atomic_load(&sequence)};
    if (record.sequence)
        rings_publish(session_epoch(),
                      span_between(bytes, record_opencl_release_put(bytes, &record)));
}
