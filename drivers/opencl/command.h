/* What every enqueue hook does around the real call:
 *
 *     struct command command;
 *     cl_int status = ENQUEUE(clEnqueue..., COMMAND_KIND_..., blocking, queue, ...);
 *     if (command_accepted(&command, status)) {
 *         command_use(&command, ...);
 *         command_publish(&command);
 *     }
 *     return status;
 */
#pragma once

#include "drivers/opencl/call.h"
#include "drivers/opencl/kernel.h"
#include "drivers/opencl/queue.h"
#include "lib/rings.h"

/* A range or a rectangle of memory, but for its argument and its access. */
typedef struct row_opencl_command_uses extent;

static inline extent extent_in(cl_mem handle, uint64_t offset, uint64_t bytes)
{
    return (extent){.memory = (uintptr_t)handle, .offset = offset, .bytes = bytes};
}

static inline extent extent_all(cl_mem handle)
{
    return extent_in(handle, 0, ABSENT);
}

static inline extent extent_at(const void *svm_address, uint64_t bytes)
{
    return (extent){.memory = (uintptr_t)svm_address, .is_svm = true, .bytes = bytes};
}

#define NO_EXTENT ((extent){0})

enum { DIMENSIONS_MAX = 3, SIZES_BYTES = DIMENSIONS_MAX * ROW_OPENCL_COMMAND_SIZES_MAX };
/* Rows that may not fit in the first go to the heap, since the stack can be small. */
enum { SHORT_ROWS_BYTES = 192, USES_BYTES = 3072, WAITS_BYTES = 2048 };

struct waits {
    cl_uint count;
    const cl_event *list;
    cl_event *program_event; /* NULL if the program wants none */
};

struct command {
    enum command_kind kind;
    bool blocking;
    uint32_t epoch;
    cl_command_queue queue_handle;
    struct queue *queue;
    struct waits waits;
    cl_event *event; /* where the runtime puts the event that times it; NULL if it is not timed */
    cl_event own_event;
    bool is_first_launch; /* Of its kernel. */
    uint64_t called_ns, blocked_ns;
    uint32_t kernel, content;
    struct span sizes, arguments;
    uint8_t *uses, *uses_end;
    uint8_t short_uses[SHORT_ROWS_BYTES];
};

/* The three arguments that end every enqueue. */
#define WAIT_PARAMETERS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define WAIT_ARGUMENTS wait_count, wait_list, command_event(&command)
#define BEGIN(name, kind, blocking, queue)                      \
    command_begin(&command, CALL_##name, kind, blocking, queue, \
                  (struct waits){wait_count, wait_list, event})
#define ENQUEUE(name, kind, blocking, queue, ...) \
    (BEGIN(name, kind, blocking, queue), FORWARD(name, queue, __VA_ARGS__, WAIT_ARGUMENTS))

void command_begin(struct command *command, enum opencl_call call, enum command_kind kind,
                   bool blocking, cl_command_queue queue, struct waits waits);

/* The `event` argument for the real call. */
static inline cl_event *command_event(const struct command *command)
{
    return command->event ? command->event : command->waits.program_event;
}

/* For a call that has been made already, and whose event, if any, is not to be believed. */
void command_begin_untimed(struct command *command, enum command_kind kind, cl_command_queue queue,
                           struct waits waits);
/* True if the command is to be recorded. A failed enqueue is no command. */
bool command_accepted(struct command *command, cl_int status);
void command_use(struct command *command, size_t argument, enum access access, extent memory);
void command_publish(struct command *command);
/* Gives a launch its kernel, with the arguments that it has now. False if memory is short. */
bool command_set_kernel(struct command *command, cl_kernel handle);
/* Publishes a transfer that reads one extent and writes another. Either may be none. */
void command_publish_transfer(struct command *command, extent from, extent to);
/* Instead of publishing: counts an accepted command as lost. */
void command_lose(struct command *command, enum loss cause);

static inline struct span command_list_sizes(uint8_t rows[SIZES_BYTES], cl_uint dimensions,
                                             const size_t *global, const size_t *local)
{
    uint8_t *end = rows;
    for (size_t i = 0; i < dimensions && i < DIMENSIONS_MAX; i++) {
        struct row_opencl_command_sizes row = {global ? global[i] : 0, local ? local[i] : ABSENT};
        end = row_opencl_command_sizes_put(end, &row);
    }
    return span_between(rows, end);
}
