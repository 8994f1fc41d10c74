/* The program's memory objects as its records come: which allocation each handle or address lies
 * in, how long that lives, and the most that each device holds. */
#pragma once

#include "engine/import/opencl/command.h"

struct allocations *allocations_new(struct import *import);
/* The bytes of the live allocations that are objects of this kind; ABSENT if there are none. Unless
 * `site` is NULL, only those that it made count. */
uint64_t allocations_live_bytes(const struct allocations *table, enum object_kind kind,
                                const struct site *site);
void allocations_tick(struct allocations *table, uint64_t now_ns);
/* Hands on the buffers that no graph may show, and frees the rest. */
void allocations_finish(struct allocations *table);

/* `device` is the model's, or ABSENT. */
void allocations_add(struct allocations *table, const struct record_opencl_memory *record,
                     uint64_t device, const struct site *site);
void allocations_release(struct allocations *table, const struct record_opencl_release *record);
void allocations_forget(struct allocations *table);

/* Appends a use to the command, unless the row names no live memory. */
bool allocations_use(struct allocations *table, struct opencl_command *command,
                     const struct row_opencl_command_uses *row);
