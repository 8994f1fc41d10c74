/* The stages that a command passes, last first. opencl.h says what each is for. */
#pragma once

#include "engine/import/attribution.h"
#include "engine/import/opencl/activity.h"

enum { LOOSE_MAX = 256 /* commands in a run that is no round of a loop */ };

struct graphs *graphs_new(struct model *model);
void graphs_finish(struct graphs *graphs);
/* Takes over the commands. `follows_round` says that as many commands before these were a round of
 * the same loop. `name` is NULL unless the program has marked the run. */
void graphs_count_run(struct graphs *graphs, struct command *const *commands, size_t count,
                      bool follows_round, const char *name);

struct loose *loose_new(struct graphs *graphs);
/* Takes over consecutive commands of one thread that are in no loop. */
void loose_add(struct loose *loose, struct command *const *commands, size_t count);
void loose_finish(struct loose *loose);

struct loops *loops_new(struct graphs *graphs);
/* The place that the thread's next command will have. */
struct place loops_next_place(struct loops *loops, uint64_t thread);
/* Takes over the command, which must be the one that was just given a place. */
void loops_add(struct loops *loops, struct command *command);
/* Ends the thread's marked run, if it is in one; and with a name, begins one. */
void loops_mark(struct loops *loops, uint64_t thread, const char *name);
/* The thread's latest command, if it is still held. */
struct command *loops_latest(struct loops *loops, uint64_t thread);
/* Cuts what is left into runs, and frees it all. */
void loops_finish(struct loops *loops);

struct versions *versions_new(void);
void versions_free(struct versions *versions);
/* Gives the command its links. */
void versions_link(struct versions *versions, struct command *command, struct place place);
/* Makes it the writer of what it writes. */
void versions_write(struct versions *versions, const struct command *command, struct place place);
/* A command is missing or cannot be seen into, and may have written anything. */
void versions_forget(struct versions *versions);

struct sequencer *order_new(struct loops *loops, struct attribution *attribution,
                            struct activities *activities);
void order_add(struct sequencer *order, struct command *command);
/* NULL if the command is not held any more, or never came. */
struct command *order_find(struct sequencer *order, uint64_t sequence);
/* Passes on the commands that wait for nothing more. */
void order_advance(struct sequencer *order);
/* Passes on all that is held, and frees it. */
void order_finish(struct sequencer *order);
