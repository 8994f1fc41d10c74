/* The events that the program holds: which command each stands for. */
#pragma once

#include "drivers/opencl/layer.h"

#include <stdint.h>

/* `sequence` is ABSENT if its command was not recorded. `masked` says that it has times only
 * because of us, and `is_held` that we keep a reference until it ends. Keeps errno. */
void event_created(cl_event handle, uint64_t sequence, bool masked, bool is_held);
bool event_is_users(cl_event handle);
/* ABSENT for a user event, or one that is not known. */
uint64_t event_sequence(cl_event handle);
