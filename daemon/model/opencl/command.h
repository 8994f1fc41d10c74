/* A command on its way from its record to a graph, and the stages that it passes. */
#pragma once

#include "daemon/model/build.h"

#include <stdlib.h>

struct kernel {
    const char *name;
    LIST_OF(const char *) arguments;
};

struct use {
    struct row_opencl_command_uses range;
    uint64_t output; /* scratch: the operand that it writes, while a run is described */
};

/* A use reads what an earlier command of the same thread wrote. */
struct link {
    uint32_t use, writer_use;
    uint64_t distance; /* in that thread's commands */
    uint64_t bytes;    /* for which this is the latest version; 0 for the last certain writer */
};

struct command {
    enum command_kind kind;
    const struct kernel *kernel;
    uint64_t token; /* equal for commands that can stand in one place of a loop */
    uint64_t thread, device, queue;
    size_t dimensions;
    uint64_t global_size[WORK_DIMENSIONS], local_size[WORK_DIMENSIONS];
    bool awaits_times;
    uint64_t start_ns, time_ns; /* on the device's clock; the time is ABSENT if none came */
    int64_t to_host_ns;
    LIST_OF(struct link) links; /* ordered by use */
    size_t use_count;
    struct use uses[];
};

static inline bool command_is_kernel(const struct command *command)
{
    return command->kind == COMMAND_KIND_KERNEL || command->kind == COMMAND_KIND_NATIVE_KERNEL;
}

static inline bool use_reads(const struct use *use)
{
    return use->range.access != ACCESS_WRITE;
}

static inline bool use_writes(const struct use *use)
{
    return use->range.access != ACCESS_READ;
}

static inline bool use_writes_for_certain(const struct use *use)
{
    return use->range.access == ACCESS_WRITE || use->range.access == ACCESS_UPDATE;
}

static inline void command_free(struct command *command)
{
    free(command->links.items);
    free(command);
}

/* Where a command stands: which stream, and how many of that stream's commands came before it. */
struct place {
    uint64_t stream, position;
};

struct versions *versions_new(void);
void versions_free(struct versions *versions);
/* Gives the command its links, and makes it the writer of what it writes. */
void versions_link(struct versions *versions, struct command *command, struct place place);
void versions_release(struct versions *versions, uint64_t buffer);
/* A command is missing, and may have written anything. */
void versions_forget(struct versions *versions);

struct graphs *graphs_new(struct model *model);
void graphs_free(struct graphs *graphs);
/* `follows_round` says that as many commands before these were a round of the same loop. */
void graphs_count_run(struct graphs *graphs, struct command *const *commands, size_t count,
                      bool follows_round);

struct loops *loops_new(struct graphs *graphs);
/* The place that the thread's next command will have. */
struct place loops_next_place(struct loops *loops, uint64_t thread);
/* Takes over the command, which must be the one that was just given a place. */
void loops_add(struct loops *loops, struct command *command);
/* Cuts what is left into runs, and frees it all. */
void loops_finish(struct loops *loops);

struct order *order_new(struct versions *versions, struct loops *loops);
void order_add(struct order *order, uint64_t sequence, struct command *command);
/* NULL if the command is not held any more, or never came. */
struct command *order_find(struct order *order, uint64_t sequence);
/* The buffer is dead from the command with this number on. */
void order_release(struct order *order, const struct record_opencl_release *release);
/* Passes on the commands that wait for nothing more. */
void order_advance(struct order *order);
/* Passes on all that is held, and frees it. */
void order_finish(struct order *order);
