/* Sees splits, waits and queued copies through each backend's own function table. The scheduler's
 * calls to ggml's wrappers can be inlined or bound inside the library; the table is always used. */
#pragma once

#include "drivers/ggml/library.h"

/* Patches the backend's table, unless that has been done. The patch stays, and only forwards
 * outside a run. */
void backend_table_patch(const struct library *library, struct backend *backend);
/* For a backend whose scheduler passes no hook. Each of its splits is then a run. */
void backend_table_patch_unscheduled(struct library *library, struct backend *backend);
void backend_table_patch_scheduler(const struct library *library, void *scheduler);
