/* Turns OpenCL records into commands. */
#include "daemon/model/opencl/command.h"
#include "daemon/model/opencl/opencl.h"

#include <uthash.h>
#include <xxhash.h>

/* What the host means by a number: a device or a kernel. */
struct label {
    UT_hash_handle hh;
    uint64_t number;
    uint64_t device, device_key;
    struct kernel kernel;
};

struct opencl_replay {
    struct model *model;
    struct label *devices, *kernels;
    struct versions *versions;
    struct graphs *graphs;
    struct loops *loops;
    struct order *order;
};

struct opencl_replay *opencl_replay_new(struct model *model)
{
    struct opencl_replay *replay = heap_new(1, sizeof *replay);
    replay->model = model;
    replay->versions = versions_new();
    replay->graphs = graphs_new(model);
    replay->loops = loops_new(replay->graphs);
    replay->order = order_new(replay->versions, replay->loops);
    return replay;
}

static void label_fini(struct label *label)
{
    free(label->kernel.arguments.items);
}

void opencl_replay_finish(struct opencl_replay *replay)
{
    order_finish(replay->order);
    loops_finish(replay->loops);
    graphs_free(replay->graphs);
    versions_free(replay->versions);
    TABLE_FREE(replay->devices, label_fini);
    TABLE_FREE(replay->kernels, label_fini);
    free(replay);
}

static struct label *find_label(struct label *table, uint64_t number)
{
    struct label *label;
    HASH_FIND(hh, table, &number, sizeof number, label);
    return label;
}

/* NULL if it is known already: two threads can race to define one. */
static struct label *new_label(struct label **table, uint64_t number)
{
    if (find_label(*table, number))
        return NULL;
    struct label *label = heap_new(1, sizeof *label);
    label->number = number;
    HASH_ADD(hh, *table, number, sizeof number, label);
    return label;
}

static void take_device(struct opencl_replay *replay, const struct record_opencl_device *record)
{
    struct model *model = replay->model;
    struct label *label = HASH_COUNT(replay->devices) < MODEL_DEVICES_MAX
                              ? new_label(&replay->devices, record->device)
                              : NULL;
    if (!label)
        return;
    label->device_key = record->key;
    for (const struct label *earlier = replay->devices; earlier != label;
         earlier = earlier->hh.next) {
        if (earlier->device_key == record->key) {
            label->device = earlier->device;
            return;
        }
    }
    label->device = model->devices.count;
    LIST_APPEND(
        model->devices,
        (struct device){"opencl", model_text(model, record->name),
                        record->description.size ? model_text(model, record->description) : NULL,
                        record->kind});
}

static void take_kernel(struct opencl_replay *replay, const struct record_opencl_kernel *record)
{
    struct label *label = new_label(&replay->kernels, record->kernel);
    if (!label)
        return;
    label->kernel.name = model_text(replay->model, record->name);
    struct span names = record->arguments;
    for (const uint8_t *comma; names.size && (comma = memchr(names.data, ',', names.size));) {
        struct span name = span_between(names.data, comma);
        LIST_APPEND(label->kernel.arguments, model_text(replay->model, name));
        span_skip(&names, name.size + 1);
    }
}

/* Handles, scalars and sizes are no part of it. */
static uint64_t token_of(const struct command *command)
{
    const char *name = command->kernel ? command->kernel->name : "";
    uint64_t token = XXH3_64bits_withSeed(name, strlen(name), command->device << 8 | command->kind);
    for (size_t i = 0; i < command->use_count; i++) {
        uint64_t use = command->uses[i].range.argument << 8 | command->uses[i].range.access;
        token = XXH3_64bits_withSeed(&use, sizeof use, token);
    }
    return token;
}

static void take_command(struct opencl_replay *replay, struct record_opencl_command record)
{
    const struct label *device = find_label(replay->devices, record.device);
    const struct label *kernel =
        record.kernel == ABSENT ? NULL : find_label(replay->kernels, record.kernel);
    if (!device || (record.kernel != ABSENT && !kernel)) {
        replay->model->lost[LOSS_UNREADABLE]++;
        return;
    }
    size_t uses = wire_count_numbers(record.uses) / ROW_OPENCL_COMMAND_USES_COLUMNS;
    struct command *command = heap_new(1, sizeof *command + uses * sizeof *command->uses);
    command->kind = record.kind;
    command->kernel = kernel ? &kernel->kernel : NULL;
    command->thread = record.thread;
    command->device = device->device;
    command->queue = record.queue;
    command->awaits_times = record.timed;
    command->time_ns = ABSENT;
    for (struct row_opencl_command_sizes row; command->dimensions < WORK_DIMENSIONS &&
                                              row_opencl_command_sizes_next(&record.sizes, &row);) {
        command->global_size[command->dimensions] = row.global;
        command->local_size[command->dimensions++] = row.local;
    }
    while (command->use_count < uses &&
           row_opencl_command_uses_next(&record.uses, &command->uses[command->use_count].range))
        command->use_count++;
    command->token = token_of(command);
    order_add(replay->order, record.sequence, command);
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
            command->to_host_ns = record.to_host_ns;
        }
    }
    order_advance(replay->order);
}

bool opencl_replay_take(struct opencl_replay *replay, const struct record *record)
{
    switch (record->type) {
    case RECORD_OPENCL_DEVICE:
        take_device(replay, &record->opencl_device);
        return true;
    case RECORD_OPENCL_KERNEL:
        take_kernel(replay, &record->opencl_kernel);
        return true;
    case RECORD_OPENCL_COMMAND:
        take_command(replay, record->opencl_command);
        return true;
    case RECORD_OPENCL_TIMES:
        take_times(replay, record->opencl_times);
        return true;
    case RECORD_OPENCL_RELEASE:
        order_release(replay->order, &record->opencl_release);
        return true;
    default:
        return false;
    }
}
