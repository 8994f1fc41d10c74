/* Turns OpenCL records into commands. */
#include "engine/import/opencl/calls.h"
#include "engine/import/opencl/kernels.h"
#include "engine/import/opencl/memories.h"
#include "engine/import/opencl/opencl.h"
#include "engine/import/opencl/stages.h"

enum { KERNELS_MAX = 1 << 20 };

struct known_kernel {
    UT_hash_handle hh;
    uint64_t number;
    struct kernel *kernel;
};

struct opencl_replay {
    struct model *model;
    uint64_t devices[MODEL_DEVICES_MAX]; /* by the host's number: the model's, plus one */
    struct known_kernel *kernels;
    struct command_pool pool;
    struct memories *memories;
    struct graphs *graphs;
    struct loops *loops;
    struct sequencer *order;
    struct activities *activities;
    bool has_waited; /* since the last command that does work */
};

struct opencl_replay *opencl_replay_new(struct model *model, struct attribution *attribution)
{
    struct opencl_replay *replay = heap_new(1, sizeof *replay);
    replay->model = model;
    replay->memories = memories_new(model);
    replay->graphs = graphs_new(model);
    replay->loops = loops_new(replay->graphs);
    replay->activities = activities_new(model);
    replay->order = order_new(replay->loops, attribution, replay->activities);
    return replay;
}

static void known_kernel_fini(struct known_kernel *known)
{
    kernel_free(known->kernel);
}

void opencl_replay_finish(struct opencl_replay *replay)
{
    order_finish(replay->order);
    activities_finish(replay->activities);
    loops_finish(replay->loops);
    graphs_finish(replay->graphs);
    memories_finish(replay->memories);
    command_pool_fini(&replay->pool);
    TABLE_FREE(replay->kernels, known_kernel_fini);
    free(replay);
}

static uint64_t device_of(const struct opencl_replay *replay, uint64_t number)
{
    return number < MODEL_DEVICES_MAX ? replay->devices[number] - 1 : ABSENT;
}

/* Definitions come again with each inventory. */
static void take_device(struct opencl_replay *replay, const struct record_opencl_device *record)
{
    struct model *model = replay->model;
    if (record->device >= MODEL_DEVICES_MAX || replay->devices[record->device] ||
        model->devices.count >= MODEL_DEVICES_MAX)
        return;
    LIST_APPEND(
        model->devices,
        (struct device){"opencl", model_text(model, record->name),
                        record->description.size ? model_text(model, record->description) : NULL,
                        record->kind});
    replay->devices[record->device] = model->devices.count;
}

static const struct kernel *kernel_of(const struct opencl_replay *replay, uint64_t number)
{
    const struct known_kernel *known;
    HASH_FIND(hh, replay->kernels, &number, sizeof number, known);
    return known ? known->kernel : NULL;
}

static void take_kernel(struct opencl_replay *replay, const struct record_opencl_kernel *record)
{
    if (!record->kernel || HASH_COUNT(replay->kernels) == KERNELS_MAX ||
        kernel_of(replay, record->kernel))
        return;
    struct known_kernel *known = heap_new(1, sizeof *known);
    known->number = record->kernel;
    known->kernel = kernel_new(replay->model, *record);
    HASH_ADD(hh, replay->kernels, number, sizeof known->number, known);
}

/* Handles, scalars and sizes are no part of it. */
static uint64_t token_of(const struct command *command)
{
    uint64_t token =
        hash_step(command->kernel ? command->kernel->name_hash : 0,
                  command->device << 16 | (uint64_t)command->opaque << 8 | command->kind);
    EACH_ITEM (use, command->uses)
        token = hash_step(token, (uint64_t)use->argument << 8 | use->access);
    return token;
}

/* Eight bytes that are a live handle are taken for one, unless the declaration says otherwise. */
static void take_arguments(struct opencl_replay *replay, struct command *command,
                           struct span arguments)
{
    while (command->arguments.capacity < arguments.size)
        command->arguments.items =
            heap_grow(command->arguments.items, &command->arguments.capacity, 1);
    if (arguments.size)
        memcpy(command->arguments.items, arguments.data, command->arguments.count = arguments.size);
    for (size_t i = 0; i < command_argument_count(command) && i < command->kernel->parameters.count;
         i++) {
        const struct parameter *parameter = &command->kernel->parameters.items[i];
        struct raw_argument raw = command_argument(command, i);
        if (parameter->access == ACCESS_UNKNOWN)
            continue;
        bool is_svm = raw.tag == ARGUMENT_SVM,
             may_be_memory = raw.value && (is_svm || raw.tag == sizeof raw.value);
        bool found = may_be_memory &&
                     memories_use(replay->memories, command,
                                  &(struct row_opencl_command_uses){i, parameter->access, raw.value,
                                                                    is_svm, 0, ABSENT});
        command->opaque |=
            raw.tag == ARGUMENT_UNSEEN ||
            (may_be_memory && !found && (is_svm || parameter->space == ARGUMENT_SPACE_MEMORY));
    }
}

static void take_rows(struct opencl_replay *replay, struct command *command,
                      struct record_opencl_command *record)
{
    for (struct row_opencl_command_sizes row;
         command->dimensions < WORK_DIMENSIONS &&
         row_opencl_command_sizes_next(&record->sizes, &row);) {
        command->global_size[command->dimensions] = row.global;
        command->local_size[command->dimensions++] = row.local;
    }
    if (command->kernel)
        take_arguments(replay, command, record->arguments);
    /* An address that is no SVM's is the host's own memory. */
    for (struct row_opencl_command_uses row; row_opencl_command_uses_next(&record->uses, &row);)
        command->opaque |= !memories_use(replay->memories, command, &row) && !row.is_svm;
    for (struct row_opencl_command_waits row; row_opencl_command_waits_next(&record->waits, &row);)
        LIST_APPEND(command->waits, record->sequence - row.earlier);
}

/* `packed` is NULL, or has the sizes as an opencl_launch record has them. */
static void take_command(struct opencl_replay *replay, struct record_opencl_command record,
                         const uint64_t *packed)
{
    uint64_t device = device_of(replay, record.device);
    const struct kernel *kernel = kernel_of(replay, record.kernel);
    if (device == ABSENT || (record.kernel && !kernel)) {
        replay->model->lost[LOSS_UNREADABLE]++;
        return;
    }
    struct command *command = command_new(&replay->pool);
    command->kind = record.kind;
    command->kernel = kernel;
    command->sequence = record.sequence;
    command->thread = record.thread;
    command->device = device;
    command->queue = record.queue;
    command->run_start_ns = record.run_start_ns;
    command->node = record.node;
    command->awaits_times = record.timed;
    command->opaque = record.kind == COMMAND_KIND_EXTENSION;
    command->time_ns = ABSENT;
    command->blocked_ns = record.blocked_ns == ABSENT ? 0 : record.blocked_ns;
    if (record.blocked_ns != ABSENT)
        calls_add_blocked(replay->model, WAIT_KIND_TRANSFER, record.blocked_ns);
    command->follows_wait = replay->has_waited;
    replay->has_waited = record.blocked_ns != ABSENT ||
                         (replay->has_waited && command_node_kind(command) == NODE_SYNC);
    command->dimensions = 0;
    for (; packed && command->dimensions < WORK_DIMENSIONS && *packed; packed++) {
        command->global_size[command->dimensions] = (uint32_t)*packed;
        command->local_size[command->dimensions++] = *packed >> 32 ? *packed >> 32 : ABSENT;
    }
    take_rows(replay, command, &record);
    command->token = token_of(command);
    replay->model->opaque_commands += command->opaque;
    order_add(replay->order, command);
}

static void take_launch(struct opencl_replay *replay, const struct record_opencl_launch *launch)
{
    take_command(replay,
                 (struct record_opencl_command){launch->sequence, launch->thread, launch->device,
                                                launch->queue, launch->kernel, COMMAND_KIND_KERNEL,
                                                true, .arguments = launch->arguments,
                                                .blocked_ns = ABSENT},
                 (const uint64_t[]){launch->size0, launch->size1, launch->size2});
}

static void take_times(struct opencl_replay *replay, struct record_opencl_times record)
{
    uint64_t sequence = 0, start_ns = 0;
    for (struct row_opencl_times_commands row;
         row_opencl_times_commands_next(&record.commands, &row);) {
        sequence += (uint64_t)row.sequence;
        start_ns += (uint64_t)row.start_ns;
        struct command *command = order_find(replay->order, sequence);
        if (command) {
            command->awaits_times = false;
            command->start_ns = start_ns;
            command->time_ns = row.time_ns;
            command->queued_ns = row.queued_ns;
            command->submitted_ns = row.submitted_ns;
            command->to_host_ns = record.to_host_ns;
            command->aligned = record.aligned;
            model_note_start(
                replay->model,
                command_earlier_ns(command, row.queued_ns == ABSENT ? 0 : row.queued_ns));
        }
    }
    order_advance(replay->order);
}

/* A wait counts for the last command that its thread had enqueued. */
static void take_wait(struct opencl_replay *replay, const struct record_opencl_wait *wait)
{
    const char *call = calls_add_blocked(replay->model, wait->kind, wait->time_ns);
    struct watcher *watcher = replay->model->watcher;
    model_note_start(replay->model, wait->start_ns);
    replay->has_waited = true;
    if (watcher && watcher->wait)
        watcher->wait(watcher, wait->thread, call,
                      (struct interval){wait->start_ns, wait->time_ns});
    struct command *command = order_find(replay->order, wait->sequence);
    command = command ? command : loops_latest(replay->loops, wait->thread);
    if (command && !command->is_mark && command->sequence == wait->sequence)
        command->blocked_ns += wait->time_ns;
}

static void take_mark(struct opencl_replay *replay, const struct record_opencl_mark *record)
{
    struct command *mark = command_new(&replay->pool);
    mark->is_mark = true;
    mark->awaits_times = false;
    mark->sequence = record->sequence;
    mark->thread = record->thread;
    mark->run_name = record->begins ? model_text(replay->model, record->name) : NULL;
    order_add(replay->order, mark);
}

bool opencl_replay_take(struct opencl_replay *replay, const struct record *record)
{
    switch (record->type) {
    case RECORD_OPENCL_DEVICE:
        take_device(replay, &record->opencl_device);
        break;
    case RECORD_OPENCL_KERNEL:
        take_kernel(replay, &record->opencl_kernel);
        break;
    case RECORD_OPENCL_COMMAND:
        take_command(replay, record->opencl_command, NULL);
        break;
    case RECORD_OPENCL_LAUNCH:
        take_launch(replay, &record->opencl_launch);
        break;
    case RECORD_OPENCL_MARK:
        take_mark(replay, &record->opencl_mark);
        break;
    case RECORD_OPENCL_TIMES:
        take_times(replay, record->opencl_times);
        break;
    case RECORD_OPENCL_MEMORY:
        memories_add(replay->memories, &record->opencl_memory,
                     device_of(replay, record->opencl_memory.device));
        break;
    case RECORD_OPENCL_RELEASE:
        memories_release(replay->memories, &record->opencl_release);
        break;
    case RECORD_OPENCL_INVENTORY:
        memories_forget(replay->memories);
        break;
    case RECORD_OPENCL_WAIT:
        take_wait(replay, &record->opencl_wait);
        break;
    case RECORD_OPENCL_BUILD:
        calls_take_build(replay->model, &record->opencl_build);
        break;
    case RECORD_OPENCL_FAILURE:
        calls_take_failure(replay->model, &record->opencl_failure);
        break;
    case RECORD_OPENCL_ALIVE:
        calls_take_alive(replay->model, record->opencl_alive);
        break;
    default:
        return false;
    }
    return true;
}
