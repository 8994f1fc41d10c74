#include "drivers/opencl/command.h"

#include "drivers/opencl/content.h"
#include "drivers/opencl/event.h"
#include "drivers/opencl/memory.h"
#include "drivers/opencl/site.h"
#include "drivers/opencl/stamps.h"
#include "lib/clock.h"
#include "lib/device/inventory.h"
#include "lib/notice.h"
#include "lib/origin.h"
#include "lib/pause.h"
#include "lib/session.h"

enum { FULL_BACKLOG_POLL_EVERY = 64 };

_Static_assert(USES_BYTES + WAITS_BYTES + ARGUMENTS_MAX * ARGUMENT_BYTES + 256 < WIRE_RECORD_MAX,
               "a command must fit in a record");

static bool can_be_timed(struct queue *queue, unsigned turn)
{
    if (UNLIKELY(!queue->profiled)) {
        if (!turn)
            KEEPING_ERRNO(notice_add(
                NOTICE_PROBLEM,
                "a queue was made without profiling, before a daemon was attached, by "
                "an extension or with a vendor's own properties, so its commands have no times"));
        return false;
    }
    if (LIKELY(backlog_has_room(&queue->backlog)))
        return true;
    if (turn % FULL_BACKLOG_POLL_EVERY == 0)
        KEEPING_ERRNO(backlog_harvest(&queue->backlog, false));
    return false;
}

void command_begin_untimed(struct command *command, enum command_kind kind, cl_command_queue queue,
                           struct waits waits)
{
    command->kind = kind;
    command->blocking = false;
    command->epoch = session_epoch();
    command->queue_handle = queue;
    command->queue = queue_find(queue);
    command->waits = waits;
    command->event = NULL;
    command->own_event = NULL;
    command->called_ns = 0;
    command->is_first_launch = false;
}

void command_begin(struct command *command, enum opencl_call call, enum command_kind kind,
                   bool blocking, cl_command_queue handle, struct waits waits)
{
    command_begin_untimed(command, kind, handle, waits);
    struct queue *queue = command->queue;
    if (!command->epoch || !queue || !session_wants(RUNTIME_OPENCL))
        return;
    pause_end_if_open();
    queue_harvest_if_due();
    unsigned turn = queue_take_turn(queue);
    if (can_be_timed(queue, turn))
        command->event = waits.program_event ? waits.program_event : &command->own_event;
    command->blocking = blocking;
    if (blocking || turn % CLOCK_SAMPLE_EVERY == 0)
        command->called_ns = clock_now_ns();
    if (blocking)
        call_note_waiting(call, command->called_ns);
}

static void note_program_event(const struct command *command, uint64_t sequence, bool is_held)
{
    const cl_event *event = command->waits.program_event;
    if (event && *event && atomic_load_explicit(&session_was_attached, memory_order_relaxed))
        event_created(*event, sequence, command->queue && command->queue->masked, is_held);
}

static void release_own_event(const struct command *command)
{
    if (command->own_event)
        KEEPING_ERRNO(next.clReleaseEvent(command->own_event));
}

void command_lose(struct command *command, enum loss cause)
{
    /* The missing number tells the model that buffer versions are unknown from here. */
    command_take_sequence();
    rings_lose(cause);
    note_program_event(command, ABSENT, false);
    release_own_event(command);
}

static bool writes_to_host(enum command_kind kind)
{
    return kind == COMMAND_KIND_READ_BUFFER || kind == COMMAND_KIND_READ_BUFFER_RECT ||
           kind == COMMAND_KIND_READ_IMAGE || kind == COMMAND_KIND_MAP_BUFFER ||
           kind == COMMAND_KIND_MAP_IMAGE || kind == COMMAND_KIND_NATIVE_KERNEL ||
           kind == COMMAND_KIND_SVM_MEMCPY || kind == COMMAND_KIND_EXTENSION;
}

bool command_accepted(struct command *command, cl_int status)
{
    if (!command->blocking && writes_to_host(command->kind))
        content_note_pending_read(true);
    if (command->blocking)
        rings_note_blocked(0);
    if (UNLIKELY(status != CL_SUCCESS)) {
        release_own_event(command); /* a blocking call whose dependency failed can have made it */
        return false;
    }
    if (!session_wants(RUNTIME_OPENCL)) {
        release_own_event(command);
        return false;
    }
    if (!command->epoch) {
        command_lose(command, LOSS_NO_DAEMON);
        return false;
    }
    command->blocked_ns = command->blocking ? clock_now_ns() - command->called_ns : ABSENT;
    if (command->blocking)
        pause_begin_now(false);
    if (UNLIKELY(!command->queue) && !(command->queue = queue_adopt(command->queue_handle))) {
        command_lose(command, LOSS_HOST_LIMIT);
        return false;
    }
    command->kernel = command->content = 0;
    command->sizes = command->arguments = (struct span){0};
    command->uses_end = command->uses = command->short_uses;
    return true;
}

static bool has_room_for_use(struct command *command)
{
    size_t used = (size_t)(command->uses_end - command->uses),
           needed = used + ROW_OPENCL_COMMAND_USES_MAX;
    if (command->uses != command->short_uses)
        return needed <= USES_BYTES;
    if (needed <= SHORT_ROWS_BYTES)
        return true;
    uint8_t *longer;
    KEEPING_ERRNO(longer = malloc(USES_BYTES));
    if (longer) {
        command->uses = memcpy(longer, command->uses, used);
        command->uses_end = longer + used;
    }
    return longer;
}

void command_use(struct command *command, size_t argument, enum access access, extent memory)
{
    if (!memory.memory)
        return;
    if (UNLIKELY(!has_room_for_use(command))) {
        KEEPING_ERRNO(notice_add(
            NOTICE_PROBLEM, "a command uses too many buffers to record; the rest give no edges"));
        return;
    }
    if (!memory.is_svm)
        memory_adopt((cl_mem)(uintptr_t)memory.memory);
    memory.argument = argument;
    memory.access = access;
    command->uses_end = row_opencl_command_uses_put(command->uses_end, &memory);
}

bool command_set_kernel(struct command *command, cl_kernel handle)
{
    const struct kernel *kernel = kernel_of(handle);
    if (!kernel)
        return false;
    command->kernel = atomic_load(&kernel->label)->number;
    command->arguments = kernel_arguments(kernel);
    for (size_t i = 0; i < kernel->indirect.count; i++)
        command_use(command, kernel->arguments.count + i, ACCESS_MAY_WRITE,
                    extent_at(kernel->indirect.items[i], ABSENT));
    return true;
}

static struct span list_waits(struct waits waits, uint64_t sequence, uint8_t *rows, size_t room)
{
    uint8_t *end = rows;
    for (size_t i = 0; i < waits.count && waits.list; i++) {
        uint64_t earlier = event_sequence(waits.list[i]);
        if (end + ROW_OPENCL_COMMAND_WAITS_MAX > rows + room) {
            KEEPING_ERRNO(
                notice_add(NOTICE_PROBLEM,
                           "a wait list is too long to record; the rest of it gives no edges"));
            break;
        }
        if (earlier < sequence)
            end = row_opencl_command_waits_put(
                end, &(struct row_opencl_command_waits){sequence - earlier});
    }
    return span_between(rows, end);
}

static uint64_t count_user_events(struct waits waits)
{
    uint64_t count = 0;
    for (size_t i = 0; i < waits.count && waits.list; i++)
        count += event_is_users(waits.list[i]);
    return count;
}

static bool publish_record(uint32_t epoch, const struct record_opencl_command *record)
{
    if (!inventory_is_sent(epoch))
        return false;
    struct ring_room room = rings_reserve(epoch, record_opencl_command_bound(record));
    if (!room.lease)
        return RINGS_PUBLISH_LONG(rings_publish_work, epoch, opencl_command, record);
    rings_commit(room, record_opencl_command_put(room.begin, record));
    return true;
}

/* A kernel's first launch is seen to end at once, so that one which never does can be told. */
static void await_times(struct command *command, uint64_t sequence)
{
    struct queue *queue = command->queue;
    cl_event event = *command->event;
    if (command->event != &command->own_event && next.clRetainEvent(event) != CL_SUCCESS)
        return;
    bool is_watched =
        command->is_first_launch && queue->has_callbacks && next.clRetainEvent(event) == CL_SUCCESS;
    backlog_add(&queue->backlog, (struct pending){event, queue->clock, sequence, command->called_ns,
                                                  command->epoch, queue->number});
    if (is_watched)
        KEEPING_ERRNO(stamps_harvest_after(event, &queue->backlog));
}

void command_publish(struct command *command)
{
    struct queue *queue = command->queue;
    bool has_node = origin_has_node();
    if (has_node)
        origin_add_commands(1);
    int kept_errno = errno;
    uint8_t short_waits[SHORT_ROWS_BYTES];
    uint8_t *long_waits = command->waits.count > SHORT_ROWS_BYTES / ROW_OPENCL_COMMAND_WAITS_MAX
                              ? malloc(WAITS_BYTES)
                              : NULL;
    uint32_t site = site_of(call_caller)->number;
    uint64_t sequence = command_take_sequence();
    struct record_opencl_command record = {
        .sequence = sequence,
        .thread = session_thread(),
        .device = queue->device->number,
        .queue = queue->number,
        .kernel = command->kernel,
        .kind = command->kind,
        .timed = command->event && *command->event,
        .sizes = command->sizes,
        .arguments = command->arguments,
        .uses = span_between(command->uses, command->uses_end),
        .waits = list_waits(command->waits, sequence, long_waits ? long_waits : short_waits,
                            long_waits ? WAITS_BYTES : SHORT_ROWS_BYTES),
        .run = has_node ? origin_current.run : 0,
        .node = has_node ? origin_current.node : 0,
        .blocked_ns = command->blocked_ns,
        .site = site,
        .content = command->content,
        .user_events = count_user_events(command->waits),
    };
    bool is_published = publish_record(command->epoch, &record);
    note_program_event(command, sequence, is_published && record.timed);
    if (long_waits)
        free(long_waits);
    if (command->uses != command->short_uses)
        free(command->uses);
    errno = kept_errno;
    if (!is_published) {
        rings_lose(LOSS_RING_FULL);
        release_own_event(command);
        return;
    }
    if (record.timed)
        await_times(command, sequence);
    if (command->blocking)
        queue_note_wait(queue, false);
}

void command_publish_transfer(struct command *command, extent from, extent to)
{
    command_use(command, 0, ACCESS_READ, from);
    command_use(command, 1, ACCESS_WRITE, to);
    command_publish(command);
}
