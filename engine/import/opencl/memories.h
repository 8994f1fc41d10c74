/* The program's memory objects as its records come: which allocation each handle or address lies
 * in, how long that lives, and the most that each device holds. */
#pragma once

#include "engine/import/opencl/command.h"

struct memories *memories_new(struct model *model);
/* Adds the buffers that no graph may show to the model, and frees the rest. */
void memories_finish(struct memories *memories);

/* `device` is the model's, or ABSENT. */
void memories_add(struct memories *memories, const struct record_opencl_memory *record,
                  uint64_t device);
void memories_release(struct memories *memories, const struct record_opencl_release *record);
void memories_forget(struct memories *memories);

/* Appends a use to the command, unless the row names no live memory. */
bool memories_use(struct memories *memories, struct command *command,
                  const struct row_opencl_command_uses *row);
