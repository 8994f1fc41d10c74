/* Holds each run until it is final, and hands it on once.
 *
 * A run is final when its splits have been waited for and its commands have their times, which can
 * be long after its own record. Runs are recorded as they end, so they are also held to be put in
 * the order of their starts. The hold is bounded: a run that comes later than it allows is handed
 * on out of order, and one that is forced out before it is final is marked as unfinished. */
#pragma once

#include "engine/model/model.h"

/* Unless `keeps_order`, each run goes on as soon as it is final. */
struct run_assembler *run_assembler_new(struct model *model, struct run_sink *sink,
                                        bool keeps_order);
/* Hands on all that is held, and frees it. */
void run_assembler_finish(struct run_assembler *assembler);

/* A run of a defined graph with nothing measured. It is to be added or discarded. */
struct run *run_assembler_begin(struct run_assembler *assembler, struct graph_entry *entry,
                                const struct shapes *shapes);
void run_assembler_discard(struct run_assembler *assembler, struct run *run);

/* What belongs to a run, and comes in other records: before or after it through
 * run_assembler_add_command(), or after it through run_assembler_take_span(). */
struct run_parts {
    uint64_t commands, launches, spans;
};

/* Numbers the run and takes it over. `id` is how later records name it, or 0 if none will. */
void run_assembler_add(struct run_assembler *assembler, struct run *run, uint64_t id,
                       struct run_parts parts);
/* The run is not recorded, so its commands are dropped. */
void run_assembler_skip(struct run_assembler *assembler, uint64_t id, uint64_t commands);
void run_assembler_add_command(struct run_assembler *assembler, uint64_t id,
                               const struct command *command);

/* NULL unless the run is held and is not final. Call the second after a change to it. */
struct run *run_assembler_find(struct run_assembler *assembler, uint64_t id);
void run_assembler_update(struct run_assembler *assembler, struct run *run);
/* The same where the change was one of the spans that it waits for. */
void run_assembler_take_span(struct run_assembler *assembler, struct run *run);

/* The capture has reached this time. */
void run_assembler_tick(struct run_assembler *assembler, uint64_t now_ns);

/* While it is true, runs are held for longer, since some that began before them may still come. */
void run_assembler_expect_late_runs(struct run_assembler *assembler, bool expects);

/* The runs and commands that it holds. */
uint64_t run_assembler_held_work(const struct run_assembler *assembler);
