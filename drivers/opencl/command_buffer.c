#include "drivers/opencl/command_buffer.h"

#include "drivers/opencl/memory.h"
#include "lib/stage.h"

enum { COMMANDS_MAX = 1 << 16 };

/* Its sizes, arguments and uses follow each other in the buffer's bytes. */
struct recorded {
    enum command_kind kind;
    uint32_t kernel;
    size_t sizes_bytes, arguments_bytes, uses_bytes;
};

/* An entry stays until another command buffer has its address. */
struct command_buffer {
    struct handle handle;
    cl_command_queue queue; /* Not every runtime answers when asked for it. */
    struct lock lock;       /* Threads can record at once; nothing changes after that. */
    ARRAY_OF(struct recorded) commands;
    struct stage rows;
    bool is_opaque; /* It has a command that is not among those. */
};

static struct handle_table buffers;

void command_buffer_created(const void *handle, cl_command_queue queue)
{
    struct command_buffer *buffer = handle_find(&buffers, handle);
    if (!buffer && !(buffer = handle_claim(&buffers, handle, sizeof *buffer)))
        return;
    buffer->queue = queue;
    buffer->commands.count = 0;
    buffer->is_opaque = !layer_is_armed();
    stage_clear(&buffer->rows);
    handle_publish(&buffer->handle, handle);
}

cl_command_queue command_buffer_queue(const void *handle, cl_uint count,
                                      const cl_command_queue *given)
{
    const struct command_buffer *buffer = handle_find(&buffers, handle);
    return count && given ? given[0] : buffer ? buffer->queue : NULL;
}

/* A part of a rectangle or an image counts as an update of the whole object. */
static const struct {
    const char *name;
    enum command_kind kind;
    bool has_source;
} transfers[] = {
    {"clCommandCopyBufferKHR", COMMAND_KIND_COPY_BUFFER, true},
    {"clCommandCopyBufferRectKHR", COMMAND_KIND_COPY_BUFFER_RECT, true},
    {"clCommandCopyBufferToImageKHR", COMMAND_KIND_COPY_BUFFER_TO_IMAGE, true},
    {"clCommandCopyImageKHR", COMMAND_KIND_COPY_IMAGE, true},
    {"clCommandCopyImageToBufferKHR", COMMAND_KIND_COPY_IMAGE_TO_BUFFER, true},
    {"clCommandFillBufferKHR", COMMAND_KIND_FILL_BUFFER, false},
    {"clCommandFillImageKHR", COMMAND_KIND_FILL_IMAGE, false},
};

/* Since version 0.9.5 of the extension, a list of properties comes before the memory. */
static bool describe_transfer(struct command *command, const char *name, const uintptr_t *words)
{
    size_t row = 0;
    while (row < sizeof transfers / sizeof *transfers && strcmp(transfers[row].name, name) != 0)
        row++;
    words += memory_is_known((cl_mem)words[2]) ? 2 : 3;
    if (row == sizeof transfers / sizeof *transfers || !memory_is_known((cl_mem)words[0]))
        return false;
    command->kind = transfers[row].kind;
    if (command->kind == COMMAND_KIND_COPY_BUFFER) {
        command_use(command, 0, ACCESS_READ, extent_in((cl_mem)words[0], words[2], words[4]));
        command_use(command, 1, ACCESS_WRITE, extent_in((cl_mem)words[1], words[3], words[4]));
    } else if (command->kind == COMMAND_KIND_FILL_BUFFER) {
        command_use(command, 1, ACCESS_WRITE, extent_in((cl_mem)words[0], words[3], words[4]));
    } else {
        if (transfers[row].has_source)
            command_use(command, 0, ACCESS_READ, extent_all((cl_mem)*words++));
        command_use(command, 1, ACCESS_UPDATE, extent_all((cl_mem)words[0]));
    }
    return true;
}

static bool describe(struct command *command, uint8_t sizes[SIZES_BYTES], const char *name,
                     const uintptr_t *words)
{
    if (strcmp(name, "clCommandBarrierWithWaitListKHR") == 0) {
        command->kind = COMMAND_KIND_BARRIER;
        return true;
    }
    if (strcmp(name, "clCommandNDRangeKernelKHR") != 0)
        return describe_transfer(command, name, words);
    command->kind = COMMAND_KIND_KERNEL;
    command->sizes = command_list_sizes(sizes, (cl_uint)words[4], (const size_t *)words[6],
                                        (const size_t *)words[7]);
    return command_set_kernel(command, (cl_kernel)words[3]);
}

void command_buffer_record(const char *name, const uintptr_t *words)
{
    struct command_buffer *buffer = handle_find(&buffers, (const void *)words[0]);
    if (!buffer || !layer_is_armed())
        return;
    struct command command = {0};
    uint8_t sizes[SIZES_BYTES];
    command.uses_end = command.uses = command.short_uses;
    bool is_known = describe(&command, sizes, name, words);
    struct span uses = span_between(command.uses, command.uses_end);
    lock_take(&buffer->lock);
    if (is_known && buffer->commands.count < COMMANDS_MAX &&
        ARRAY_PUSH(buffer->commands, (struct recorded){.kind = command.kind,
                                                       .kernel = command.kernel,
                                                       .sizes_bytes = command.sizes.size,
                                                       .arguments_bytes = command.arguments.size,
                                                       .uses_bytes = uses.size})) {
        stage_append(&buffer->rows, command.sizes);
        stage_append(&buffer->rows, command.arguments);
        stage_append(&buffer->rows, uses);
    } else {
        buffer->is_opaque = true;
    }
    lock_release(&buffer->lock);
    if (command.uses != command.short_uses)
        free(command.uses);
}

static struct span take_span(struct span *rows, size_t bytes)
{
    struct span taken = {rows->data, bytes};
    if (bytes)
        span_skip(rows, bytes);
    return taken;
}

static __attribute__((noinline)) void publish_one(const struct recorded *recorded,
                                                  struct span *rows, cl_command_queue queue,
                                                  struct waits waits)
{
    struct command command;
    struct span sizes = take_span(rows, recorded->sizes_bytes),
                arguments = take_span(rows, recorded->arguments_bytes),
                uses = take_span(rows, recorded->uses_bytes);
    command_begin_untimed(&command, recorded->kind, queue, waits);
    if (!command_accepted(&command, CL_SUCCESS))
        return;
    if (uses.size > sizeof command.short_uses && !(command.uses = malloc(uses.size))) {
        command_lose(&command, LOSS_HOST_LIMIT);
        return;
    }
    command.uses_end = uses.size ? mempcpy(command.uses, uses.data, uses.size) : command.uses;
    command.kernel = recorded->kernel;
    command.sizes = sizes;
    command.arguments = arguments;
    command_publish(&command);
}

void command_buffer_publish(const void *handle, struct command *enqueue)
{
    const struct command_buffer *buffer = handle_find(&buffers, handle);
    bool has_commands = buffer && !buffer->rows.failed;
    struct span rows = has_commands ? stage_span(&buffer->rows) : (struct span){0};
    struct waits waits = {.count = enqueue->waits.count, .list = enqueue->waits.list};
    for (size_t i = 0; has_commands && i < buffer->commands.count; i++)
        publish_one(&buffer->commands.items[i], &rows, enqueue->queue_handle,
                    i ? (struct waits){0} : waits);
    const struct label *label = label_function(opencl_call_name(CALL_clEnqueueCommandBufferKHR));
    enqueue->kernel = label ? label->number : 0;
    enqueue->kind =
        has_commands && !buffer->is_opaque ? COMMAND_KIND_COMMAND_BUFFER : COMMAND_KIND_EXTENSION;
    command_publish(enqueue);
}
