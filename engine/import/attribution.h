/* Gives OpenCL commands to the ggml nodes that enqueued them. A run's record comes after its
 * commands, and their times can come later still, so each waits for the other here. */
#pragma once

#include "engine/model/model.h"

struct attribution *attribution_new(struct model *model);
/* Counts what is still waiting, and frees it. */
void attribution_finish(struct attribution *attribution);

void attribution_add_command(struct attribution *attribution, uint64_t run_start_ns,
                             const struct node_command *command);
/* `graph` is NULL for a run that the profile skips. */
void attribution_add_run(struct attribution *attribution, uint64_t run_start_ns, uint64_t commands,
                         struct graph *graph);
