/* What every enqueue hook does around the real call:
 *
 *     struct command command;
 *     cl_int status = next.clEnqueue...(queue, ..., WAIT_ARGUMENTS(&command, queue));
 *     if (command_accepted(&command, status)) {
 *         command_use(&command, ...);
 *         command_publish(&command, COMMAND_KIND_..., blocking);
 *     }
 *     return status;
 */
#pragma once

#include "drivers/opencl/memory.h"
#include "drivers/opencl/queue.h"

/* A written range. A partial write leaves some of it as it was. */
struct target {
    struct range range;
    bool partial;
};

#define NO_SOURCE ((struct range){0})
#define NO_TARGET ((struct target){0})

struct command {
    uint32_t epoch;
    cl_command_queue queue_handle;
    struct queue *queue;
    cl_event *event; /* where the runtime puts the event that times it; NULL if it is not timed */
    cl_event own_event;
    uint64_t called_ns;
    struct signature *kernel;
    uint8_t *sizes_end, *uses_end;
    uint8_t sizes[3 * ROW_OPENCL_COMMAND_SIZES_MAX];
    uint8_t uses[WIRE_RECORD_MAX - 256];
};

/* The three arguments that end every enqueue. */
#define WAIT_PARAMETERS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define WAIT_ARGUMENTS(command, queue) wait_count, wait_list, command_begin(command, queue, event)

/* Returns the `event` argument for the real call. */
cl_event *command_begin(struct command *command, cl_command_queue queue, cl_event *program_event);
/* True if the command is to be recorded. A failed enqueue is no command. */
bool command_accepted(struct command *command, cl_int status);
void command_use(struct command *command, size_t argument, enum access access, struct range range);
void command_publish(struct command *command, enum command_kind kind, bool blocking);
/* Publishes a transfer that reads one range and writes another. Either may be no memory. */
void command_publish_transfer(struct command *command, enum command_kind kind, bool blocking,
                              struct range from, struct target to);
/* Instead of publishing: counts an accepted command as lost. */
void command_lose(struct command *command, enum loss cause);

/* No later command can use this allocation. */
void command_note_release(uint64_t buffer);
void command_restart_sequence(void);
