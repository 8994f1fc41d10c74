/* Recovers graphs from a stream of OpenCL commands. A command passes these stages:
 *
 *     allocations.c     turns handles and addresses into ranges of allocations
 *     sequencer.c       puts commands in sequence, gives them their times, and places them on their
 *                       devices' timelines
 *     versions.c        finds which earlier command wrote what each one reads
 *     loops.c           cuts each thread's commands into runs
 *     stretch_joiner.c  joins the stretches between loops that feed each other across threads
 *     graph.c           finds or defines the graph of each run, and hands the run on
 *
 * They are declared last first. */
#pragma once

#include "engine/import/opencl/command.h"

enum { LOOSE_MAX = 256 /* commands in a run that is no round of a loop */ };

struct graphs *graphs_new(struct import *import);
void graphs_finish(struct graphs *graphs);
/* Takes over the commands. `follows_round` says that as many commands before these were a round of
 * the same loop. `name` is NULL unless the program has marked the run. */
void graphs_add_run(struct graphs *graphs, struct opencl_command *const *commands, size_t count,
                    bool follows_round, const char *name);

struct stretch_joiner *stretch_joiner_new(struct graphs *graphs);
/* Takes over consecutive commands of one thread that are in no loop. */
void stretch_joiner_add(struct stretch_joiner *joiner, struct opencl_command *const *commands,
                        size_t count);
/* Hands on all that it holds. */
void stretch_joiner_flush(struct stretch_joiner *joiner);
void stretch_joiner_finish(struct stretch_joiner *joiner);

struct loops *loops_new(struct graphs *graphs);
/* The place that the thread's next command will have. */
struct place loops_next_place(struct loops *loops, uint64_t thread);
/* Takes over the command, which must be the one that was just given a place. */
void loops_add(struct loops *loops, struct opencl_command *command);
/* Ends the thread's marked run, if it is in one; and with a name, begins one. */
void loops_mark(struct loops *loops, uint64_t thread, const char *name);
/* Cuts the runs that have been held for seconds, as far as they are known. */
void loops_tick(struct loops *loops, uint64_t now_ns, bool is_device_busy);
/* Cuts what is left into runs, and frees it all. */
void loops_finish(struct loops *loops);

struct versions *versions_new(void);
void versions_free(struct versions *versions);
/* Gives the command its links. */
void versions_link(struct versions *versions, struct opencl_command *command, struct place place);
/* Makes it the writer of what it writes. */
void versions_write(struct versions *versions, const struct opencl_command *command,
                    struct place place);
/* A command is missing or cannot be seen into, and may have written anything. */
void versions_forget(struct versions *versions);

struct sequencer *sequencer_new(struct loops *loops, struct run_assembler *assembler);
void sequencer_add(struct sequencer *sequencer, struct opencl_command *command);
/* NULL if the command is in no stage any more, or never came. */
struct opencl_command *sequencer_find(struct sequencer *sequencer, uint64_t sequence);
/* Passes on the commands that wait for nothing more. */
void sequencer_advance(struct sequencer *sequencer);
/* Passes on the commands that have waited since the last tick for others that will not come. */
void sequencer_tick(struct sequencer *sequencer, uint64_t now_ns);
/* Whether a command is waiting for its times. */
bool sequencer_awaits_times(const struct sequencer *sequencer);
/* Passes on all that is held, and frees it. */
void sequencer_finish(struct sequencer *sequencer);
