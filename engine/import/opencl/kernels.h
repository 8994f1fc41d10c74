/* Kernels: what their declarations and the profile say of each argument, and the values shown. */
#pragma once

#include "engine/import/opencl/command.h"

struct kernel *kernel_new(struct model *model, struct record_opencl_kernel record);
void kernel_free(struct kernel *kernel);

/* One of a command's arguments, as its record has it. */
struct raw_argument {
    uint8_t tag;
    uint64_t value;
};

static inline size_t command_argument_count(const struct command *command)
{
    return command->arguments.count / ARGUMENT_BYTES;
}

static inline struct raw_argument command_argument(const struct command *command, size_t index)
{
    struct raw_argument raw = {command->arguments.items[index * ARGUMENT_BYTES]};
    memcpy(&raw.value, command->arguments.items + index * ARGUMENT_BYTES + 1, sizeof raw.value);
    return raw;
}

/* Sets the node's arguments and local memory to the command's. */
void kernel_show_arguments(struct node *node, const struct command *command);
/* Marks those whose value in this command is not the one shown. */
void kernel_compare_arguments(struct node *node, const struct command *command);
