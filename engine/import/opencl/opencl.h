/* Recovers graphs from a stream of OpenCL commands:
 *
 *     memories.c  turns handles and addresses into ranges of allocations
 *     order.c     puts commands in sequence and gives them their times
 *     versions.c  finds which earlier command wrote what each one reads
 *     loops.c     cuts each thread's commands into runs
 *     loose.c     joins the stretches between loops that feed each other across threads
 *     graph.c     counts each run in the graph of its structure
 *     calls.c     sums up builds, failures, waits and what was never released
 */
#pragma once

#include "engine/import/attribution.h"

struct opencl_replay *opencl_replay_new(struct model *model, struct attribution *attribution);
/* False for a record of another kind. */
bool opencl_replay_take(struct opencl_replay *replay, const struct record *record);
/* Counts the commands that are still held back, and frees the replay. */
void opencl_replay_finish(struct opencl_replay *replay);
