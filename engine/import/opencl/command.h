/* A command on its way from its record to a graph. */
#pragma once

#include "engine/import/device_timeline.h"
#include "engine/import/importer.h"

struct kernel_parameter {
    const char *name, *type;
    enum argument_space space;
    enum access access;
};

struct kernel {
    const char *name;
    uint64_t hash; /* Of its name and its program. */
    uint64_t program, local_bytes;
    uint64_t launches;
    struct timed time; /* Of the launches whose times have come. */
    LIST_OF(struct kernel_parameter) parameters;
    struct numbers group_sizes; /* Hashes of the first few that it was launched with. */
};

struct allocation {
    UT_hash_handle hh;
    uint64_t key;
    struct buffer *buffer;
    size_t handles;       /* the program's objects in it */
    size_t references;    /* those together, and each use and operand that names it */
    uint64_t devices;     /* one bit for each whose memory it counts in */
    uint64_t made_before; /* The sequence number of the first command after its creation. */
    uint64_t unfinished_uses, last_end_ns; /* The second is ABSENT if a use never ends. */
    size_t unread_uploads;
    const struct site *site;
    uint64_t era; /* of the versions that `pieces` tell */
    LIST_OF(struct piece) pieces;
};

static inline struct allocation *allocation_keep(struct allocation *allocation)
{
    allocation->references++;
    return allocation;
}

static inline void allocation_drop(struct allocation *allocation)
{
    if (allocation && !--allocation->references) {
        buffer_release(allocation->buffer);
        free(allocation->pieces.items);
        free(allocation);
    }
}

struct use {
    struct allocation *allocation;
    uint32_t argument;
    enum access access;
    uint64_t offset, bytes; /* of a rectangle: its first byte, and those of all its rows */
    uint64_t rows, row_pitch, slices, slice_pitch; /* no rows for a plain range */
    uint64_t output; /* scratch: the operand that it writes, while a run is described */
};

/* Stands for a use in a link that only orders two commands. */
#define ORDERING UINT32_MAX

/* A use reads what an earlier command wrote. */
struct link {
    uint32_t use, writer_use;
    uint64_t distance; /* in this thread's commands; ABSENT if the writer is another's */
    uint64_t bytes;    /* for which this is the latest version; 0 for the last certain writer */
    uint64_t sequence; /* the writer's */
    const char *op;    /* likewise */
};

struct opencl_command {
    enum command_kind kind;
    struct kernel *kernel;
    const struct site *site;
    bool is_inner_loop; /* It is no command, but stands for a burst of steps. */
    uint32_t slot;      /* In the pattern that it was last matched to. */
    uint64_t position;  /* Among its thread's commands. */
    bool is_mark;       /* no command, but the program's mark: it begins a run if it has a name */
    const char *run_name;
    uint64_t token; /* equal for commands that can stand in one place of a loop */
    uint64_t sequence, thread, device, queue;
    uint64_t run, node; /* Those of the runtime that it serves, unless the first is 0. */
    struct work_size work_size;
    bool awaits_times, is_unfinished, opaque, aligned, is_first_launch, awaits_user_event;
    bool has_new_group_size; /* Its kernel has not been launched with this one before. */
    uint64_t content;        /* As the record has it. */
    struct upload_sample upload;
    struct timeline_entry on_device; /* Its time is ABSENT if none came. */
    uint64_t submit_delay_ns;
    int64_t to_host_ns;
    uint64_t blocked_ns; /* of the program, in this call or after it */

    LIST_OF(struct use) uses;
    LIST_OF(struct link) links; /* ordered by use */
    struct numbers waits;       /* sequence numbers */
    LIST_OF(uint8_t) arguments; /* as the record has them */
    struct command_pool *pool;
    struct opencl_command *next_spare;
};

/* Commands are used again with their lists, so a replay's steady state allocates nothing. */
struct command_pool {
    struct opencl_command *spare;
    uint64_t in_use;
};

/* Its lists are empty; all else is left as it was. */
struct opencl_command *command_new(struct command_pool *pool);
void command_free(struct opencl_command *command);
void command_pool_fini(struct command_pool *pool);
/* One that stands for an inner loop, and does not count as in use. */
struct opencl_command *command_new_stand_in(struct command_pool *pool);

/* A copy outside any pool, with no links. */
struct opencl_command *command_copy(const struct opencl_command *command);
void command_free_copy(struct opencl_command *copy);

/* Takes rows with a global and a local size. */
void work_size_read(struct work_size *size, struct span *rows);

/* Tells its allocations that it has ended, or never will. */
void command_end_uses(const struct opencl_command *command);

/* The index of the command with that sequence number, among some in their order; else `count`. */
size_t commands_find(struct opencl_command *const *commands, size_t count, uint64_t sequence);

struct commands {
    struct opencl_command **items;
    size_t count, capacity;
};

static inline bool command_is_kernel(const struct opencl_command *command)
{
    return command->kind == COMMAND_KIND_KERNEL || command->kind == COMMAND_KIND_NATIVE_KERNEL ||
           command->kind == COMMAND_KIND_EXTENSION || command->kind == COMMAND_KIND_COMMAND_BUFFER;
}

static inline bool command_is_download(const struct opencl_command *command)
{
    return command->kind == COMMAND_KIND_READ_BUFFER ||
           command->kind == COMMAND_KIND_READ_BUFFER_RECT ||
           command->kind == COMMAND_KIND_READ_IMAGE || command->kind == COMMAND_KIND_MAP_BUFFER ||
           command->kind == COMMAND_KIND_MAP_IMAGE || command->kind == COMMAND_KIND_SVM_MAP ||
           command->kind == COMMAND_KIND_SVM_MEMCPY;
}

static inline const char *command_op(const struct opencl_command *command)
{
    return command->kernel ? command->kernel->name : command_kind_names[command->kind];
}

static inline enum node_kind command_node_kind(const struct opencl_command *command)
{
    if (command->kind == COMMAND_KIND_MARKER || command->kind == COMMAND_KIND_BARRIER ||
        command->kind == COMMAND_KIND_SVM_FREE)
        return NODE_SYNC;
    return command_is_kernel(command) ? NODE_COMPUTE : NODE_COPY;
}

/* On the host's clock; ABSENT if that is not known. */
static inline uint64_t command_start_ns(const struct opencl_command *command)
{
    return command->on_device.time_ns != ABSENT && command->aligned
               ? command->on_device.start_ns + (uint64_t)command->to_host_ns
               : ABSENT;
}

/* What a run keeps of it, but for its arguments. It fills `out` member by member, since copying a
 * struct so soon after its stores would stall. */
static inline void command_for_run(const struct opencl_command *command, uint64_t node,
                                   struct command *out)
{
    const struct timeline_entry *entry = &command->on_device;
    enum node_kind kind = command_node_kind(command);
    out->node = node;
    out->name = command_op(command);
    out->site = command->site;
    out->program = command->kernel && command->kernel->program < UINT32_MAX
                       ? (uint32_t)command->kernel->program + 1
                       : 0;
    out->upload = command->upload;
    out->device = command->device;
    out->queue = command->queue;
    out->thread = command->thread;
    out->at.start_ns = command_start_ns(command);
    out->at.time_ns = entry->time_ns;
    out->queue_delay_ns = entry->queue_delay_ns;
    out->submit_delay_ns = command->submit_delay_ns;
    out->blocked_ns = command->blocked_ns;
    out->bytes = kind == NODE_COPY && command->uses.count ? command->uses.items[0].bytes : ABSENT;
    out->local_bytes = ABSENT;
    out->busy_ns = entry->busy_ns;
    out->gap_ns = entry->gap_ns;
    out->kind = kind;
    out->gap = entry->gap;
    out->opaque = command->opaque;
    out->is_launch = out->is_unordered = false;
    out->first_argument = out->argument_count = out->split = 0;
}

static inline bool use_reads(const struct use *use)
{
    return use->access != ACCESS_WRITE;
}

static inline bool use_writes(const struct use *use)
{
    return use->access != ACCESS_READ;
}

static inline bool use_writes_for_certain(const struct use *use)
{
    return use->access == ACCESS_WRITE || use->access == ACCESS_UPDATE;
}

/* Where a command stands: which stream, and how many of that stream's commands came before it. */
struct place {
    uint64_t stream, position;
};

struct writer {
    struct place place; /* stream 0 means none */
    uint64_t sequence;
    const char *op;
    uint32_t use;
};

/* Bytes of an allocation that have one history. Pieces are ordered, and apart. */
struct piece {
    uint64_t begin, end;
    struct writer last, certain;
};
