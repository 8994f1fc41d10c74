/* Recovers graphs from a stream of OpenCL commands. A command passes these stages:
 *
 *     allocations.c     turns handles and addresses into ranges of allocations
 *     sequencer.c       puts commands in sequence, gives them their times, and places them on their
 *                       devices' timelines
 *     versions.c        finds which earlier command wrote what each one reads
 *     uploads.c         finds the uploads that repeat, return or are never read
 *     loops.c           cuts each thread's commands into the steps of loops, and the stretches
 * between step_joiner.c     joins the steps that feed each other across threads stretch_joiner.c
 * does the same for the stretches graph.c           finds or defines the graph of each run, and
 * hands the run on
 *
 * They are declared last first. */
#pragma once

#include "engine/import/opencl/command.h"

/* A stretch between loops is one run up to the second size. A longer one is cut to the first. */
enum { LOOSE_MAX = 256, LOOSE_WHOLE_MAX = 2048 };

struct pattern;
struct step_graph;
struct joint;

enum run_kind {
    RUN_LOOSE,
    RUN_MARKED,
    RUN_MARKED_AGAIN, /* The commands before it were a run of the same name. */
    RUN_STEP,
};

struct graphs *graphs_new(struct import *import);
void graphs_finish(struct graphs *graphs);
/* Takes over the commands. `name` is NULL unless the program has marked the run. */
void graphs_add_run(struct graphs *graphs, struct opencl_command *const *commands, size_t count,
                    enum run_kind kind, const char *name);
/* Takes over one command for each of the pattern's examples. All but one can be NULL. */
void graphs_add_step(struct graphs *graphs, struct pattern *pattern,
                     struct opencl_command *const *nodes);
void step_graph_free(struct step_graph *graph);
/* Runs may yet come that began before those that are being handed on. */
void graphs_expect_late_runs(struct graphs *graphs, bool expects);

struct step_joiner *step_joiner_new(struct graphs *graphs);
/* As graphs_add_step(). */
void step_joiner_add(struct step_joiner *joiner, struct pattern *pattern,
                     struct opencl_command *const *nodes);
/* No step will come that has a command before `horizon`. */
void step_joiner_advance(struct step_joiner *joiner, uint64_t horizon);
/* Hands on all, or those that it held at the last flush already. */
void step_joiner_flush(struct step_joiner *joiner, bool is_all);
void step_joiner_finish(struct step_joiner *joiner);
void joint_release(struct joint *joint);

struct stretch_joiner *stretch_joiner_new(struct graphs *graphs);
/* Takes over consecutive commands of one thread that are in no loop. */
void stretch_joiner_add(struct stretch_joiner *joiner, struct opencl_command *const *commands,
                        size_t count);
/* Hands on all that it holds. */
void stretch_joiner_flush(struct stretch_joiner *joiner);
void stretch_joiner_finish(struct stretch_joiner *joiner);

struct loops *loops_new(struct graphs *graphs, struct command_pool *pool);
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

struct uploads *uploads_new(struct import *import);
/* The command has its links. NULL stands for one that is missing or cannot be seen into. */
void uploads_take(struct uploads *uploads, struct opencl_command *command);
/* Reports those whose buffers have been released unread. */
void uploads_sweep(struct uploads *uploads);
void uploads_finish(struct uploads *uploads);

struct sequencer *sequencer_new(struct loops *loops, struct import *import);
void sequencer_add(struct sequencer *sequencer, struct opencl_command *command);
/* NULL if the command is in no stage any more, or never came. */
struct opencl_command *sequencer_find(struct sequencer *sequencer, uint64_t sequence);
/* Passes on the commands that wait for nothing more. */
void sequencer_advance(struct sequencer *sequencer);
/* Passes on the commands that have waited since the last tick for others that will not come. */
void sequencer_tick(struct sequencer *sequencer, uint64_t now_ns);
/* The first command from that number on that is waiting for its times; or NULL. */
const struct opencl_command *sequencer_next_unfinished(const struct sequencer *sequencer,
                                                       uint64_t sequence);
/* Whether a command is waiting for its times. */
bool sequencer_awaits_times(const struct sequencer *sequencer);
/* Passes on all that is held, and frees it. */
void sequencer_finish(struct sequencer *sequencer);
