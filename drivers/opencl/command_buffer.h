/* cl_khr_command_buffer. What is recorded into a buffer is kept, and published at each enqueue as
 * commands with no time. The enqueue follows them as a command of its own, with the time of all. */
#pragma once

#include "drivers/opencl/command.h"

/* All of these are for calls that have succeeded. */
void command_buffer_created(const void *handle, cl_command_queue queue);
/* `words` are the arguments of a function whose name starts with "clCommand". */
void command_buffer_record(const char *name, const uintptr_t *words);

/* The queue that an enqueue goes to, given the program's list; NULL if it is not known. */
cl_command_queue command_buffer_queue(const void *handle, cl_uint count,
                                      const cl_command_queue *given);
/* Publishes the buffer's commands, and then `enqueue`, which has been accepted. */
void command_buffer_publish(const void *handle, struct command *enqueue);
