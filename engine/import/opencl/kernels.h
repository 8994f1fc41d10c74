/* Kernels: what their declarations and the profile say of each argument. */
#pragma once

#include "engine/import/opencl/command.h"

struct kernel *kernel_new(const struct import *import, struct record_opencl_kernel record);
void kernel_free(struct kernel *kernel);

/* Whether the kernel is launched with this size of work-group for the first time. */
bool kernel_note_group_size(struct kernel *kernel, const struct work_size *size);

/* One of a command's arguments, as its record has it. */
struct raw_argument {
    uint8_t tag;
    uint64_t value;
};

static inline size_t command_argument_count(const struct opencl_command *command)
{
    return command->arguments.count / ARGUMENT_BYTES;
}

static inline struct raw_argument command_argument(const struct opencl_command *command,
                                                   size_t index)
{
    struct raw_argument raw = {command->arguments.items[index * ARGUMENT_BYTES]};
    memcpy(&raw.value, command->arguments.items + index * ARGUMENT_BYTES + 1, sizeof raw.value);
    return raw;
}

/* Appends a launch's arguments to the run's, and gives them and its local memory to `kept`. */
void kernel_add_arguments(struct run *run, struct command *kept,
                          const struct opencl_command *command);
