/* Turns OpenCL records into commands. */
#include "engine/base/clocks.h"
#include "engine/import/opencl/calls.h"
#include "engine/import/opencl/kernels.h"
#include "engine/import/opencl/leaks.h"
#include "engine/import/opencl/sites.h"
#include "engine/import/opencl/unfinished.h"

enum { KERNELS_MAX = 1 << 20, MARKER_NS_MAX = 5000 };

#define UNTIMED \
    ((struct timeline_entry){.time_ns = ABSENT, .queue_delay_ns = ABSENT, .is_placed = true})

struct known_kernel {
    UT_hash_handle hh;
    uint64_t number;
    struct kernel *kernel;
};

/* How a device's latest command was put on the host's clock. */
struct alignment {
    int64_t to_host_ns;
    uint64_t end_ns; /* On the device's clock; 0 before the first command. */
};

struct opencl_importer {
    struct import *import;
    uint64_t devices[MODEL_DEVICES_MAX]; /* by the host's number: the model's, plus one */
    struct alignment alignments[MODEL_DEVICES_MAX];
    struct known_kernel *kernels;
    const struct known_kernel *last_kernel;
    struct command_pool pool;
    struct allocations *allocations;
    struct graphs *graphs;
    struct loops *loops;
    struct sequencer *sequencer;
    struct sites *sites;
    struct leaks leaks;
    /* What the program has done since the last command that does work. */
    bool has_waited, has_built, has_allocated;
    bool needs_host_memory; /* A download or a blocking upload, since the last that followed a wait.
                             */
    uint64_t last_thread, active_ns; /* The last command's; the second is the tick before it. */
    struct unfinished_command unfinished;
    const struct kernel *launching;
};

static void *create(struct import *import)
{
    struct opencl_importer *importer = heap_new(1, sizeof *importer);
    importer->import = import;
    importer->allocations = allocations_new(import);
    importer->graphs = graphs_new(import);
    importer->loops = loops_new(importer->graphs, &importer->pool);
    importer->sequencer = sequencer_new(importer->loops, import);
    importer->sites = sites_new(import->model);
    importer->unfinished.since_ns = ABSENT;
    return importer;
}

static void known_kernel_fini(struct known_kernel *known)
{
    kernel_free(known->kernel);
}

/* A command that has been given up on after minutes is still the one that the wait is for. */
static void look_for_unfinished(struct opencl_importer *importer, const struct kernel *launching)
{
    struct unfinished_command found = unfinished_find(importer->sequencer, launching);
    found.call = importer->unfinished.call;
    found.since_ns = importer->unfinished.since_ns;
    if (found.name || !found.call)
        importer->unfinished = found;
}

static void report_unfinished(struct opencl_importer *importer)
{
    struct import *import = importer->import;
    struct unfinished_command *found = &importer->unfinished;
    uint64_t now_ns = import->model->clock.monotonic_ns;
    look_for_unfinished(importer, importer->launching);
    if (found->call && found->since_ns != ABSENT) {
        struct interval at = {.start_ns = found->since_ns,
                              .time_ns = excess_of(now_ns, found->since_ns)};
        import_event(import,
                     (struct event){
                         .kind = EVENT_WAIT,
                         .at_ns = at.start_ns,
                         .wait = {.call = found->call, .thread = importer->last_thread, .at = at}});
        import_event(import, (struct event){.kind = EVENT_CALLS,
                                            .at_ns = at.start_ns,
                                            .call = {.call = found->call,
                                                     .count = 1,
                                                     .time_ns = at.time_ns,
                                                     .program = ABSENT}});
    }
    /* A program that has been idle for long has most likely only left some times unread. */
    if (found->name && (found->call || (import->model->ending == ENDING_DIED &&
                                        excess_of(now_ns, importer->active_ns) < SECOND_NS)))
        import_event(import, (struct event){.kind = EVENT_UNFINISHED_COMMAND,
                                            .at_ns = found->since_ns,
                                            .unfinished_command = *found});
}

static void finish(void *data)
{
    struct opencl_importer *importer = data;
    report_unfinished(importer);
    sequencer_finish(importer->sequencer);
    loops_finish(importer->loops);
    graphs_finish(importer->graphs);
    leaks_finish(&importer->leaks, importer->import, importer->allocations);
    sites_free(importer->sites);
    allocations_finish(importer->allocations);
    command_pool_fini(&importer->pool);
    HASH_TABLE_FREE(importer->kernels, known_kernel_fini);
    free(importer);
}

static void tick(void *data, uint64_t now_ns)
{
    struct opencl_importer *importer = data;
    sequencer_tick(importer->sequencer, now_ns);
    loops_tick(importer->loops, now_ns, sequencer_awaits_times(importer->sequencer));
    allocations_tick(importer->allocations, now_ns);
}

static uint64_t held_work(const void *importer)
{
    return ((const struct opencl_importer *)importer)->pool.in_use;
}

static uint64_t device_of(const struct opencl_importer *importer, uint64_t number)
{
    return number < MODEL_DEVICES_MAX ? importer->devices[number] - 1 : ABSENT;
}

/* Definitions come again with each inventory. */
static void take_device(struct opencl_importer *importer, const struct record_opencl_device *record)
{
    struct model *model = importer->import->model;
    if (record->device >= MODEL_DEVICES_MAX || importer->devices[record->device])
        return;
    struct device device = {.traits = &runtime_opencl,
                            .runtime = runtime_opencl.name,
                            .name = model_text(model, record->name),
                            .description = model_text_or_null(model, record->description),
                            .kind = record->kind};
    importer->devices[record->device] = model_add_device(model, device) + 1;
}

static struct kernel *kernel_of(struct opencl_importer *importer, uint64_t number)
{
    if (!importer->last_kernel || importer->last_kernel->number != number)
        HASH_FIND(hh, importer->kernels, &number, sizeof number, importer->last_kernel);
    return importer->last_kernel ? importer->last_kernel->kernel : NULL;
}

static void take_kernel(struct opencl_importer *importer, const struct record_opencl_kernel *record)
{
    if (!record->kernel || HASH_COUNT(importer->kernels) == KERNELS_MAX ||
        kernel_of(importer, record->kernel))
        return;
    struct known_kernel *known = heap_new(1, sizeof *known);
    known->number = record->kernel;
    known->kernel = kernel_new(importer->import, *record);
    HASH_ADD(hh, importer->kernels, number, sizeof known->number, known);
}

/* Handles, scalars and sizes are no part of it. */
static uint64_t token_of(const struct opencl_command *command)
{
    uint64_t token =
        hash_step(command->kernel ? command->kernel->hash : 0,
                  (command->site ? command->site->id << 32 : 0) | command->device << 16 |
                      (uint64_t)command->opaque << 8 | command->kind);
    EACH_ITEM (use, command->uses)
        token = hash_step(token, (uint64_t)use->argument << 8 | use->access);
    return token ? token : 1;
}

/* Eight bytes that are a live handle are taken for one, unless the declaration says otherwise. */
static void take_arguments(struct opencl_importer *importer, struct opencl_command *command,
                           struct span arguments)
{
    LIST_EXTEND(command->arguments, arguments.data, arguments.size);
    for (size_t i = 0; i < command_argument_count(command) && i < command->kernel->parameters.count;
         i++) {
        const struct kernel_parameter *parameter = &command->kernel->parameters.items[i];
        struct raw_argument raw = command_argument(command, i);
        if (parameter->access == ACCESS_UNKNOWN)
            continue;
        bool is_svm = raw.tag == ARGUMENT_SVM,
             may_be_memory = raw.value && (is_svm || raw.tag == sizeof raw.value);
        bool found = may_be_memory &&
                     allocations_use(importer->allocations, command,
                                     &(struct row_opencl_command_uses){
                                         i, parameter->access, raw.value, is_svm, 0, ABSENT});
        command->opaque |=
            raw.tag == ARGUMENT_UNSEEN ||
            (raw.tag == ARGUMENT_WITHHELD && parameter->space == ARGUMENT_SPACE_MEMORY) ||
            (may_be_memory && !found && (is_svm || parameter->space == ARGUMENT_SPACE_MEMORY));
    }
}

static void take_rows(struct opencl_importer *importer, struct opencl_command *command,
                      struct record_opencl_command *record)
{
    work_size_read(&command->work_size, &record->sizes);
    if (command->kernel)
        take_arguments(importer, command, record->arguments);
    /* An address that is no SVM's is the host's own memory. */
    for (struct row_opencl_command_uses row; row_opencl_command_uses_next(&record->uses, &row);)
        command->opaque |= !allocations_use(importer->allocations, command, &row) && !row.is_svm;
    for (struct row_opencl_command_waits row; row_opencl_command_waits_next(&record->waits, &row);)
        LIST_APPEND(command->waits, record->sequence - row.earlier);
}

static void note_what_came_before(struct opencl_importer *importer, struct opencl_command *command,
                                  bool blocks)
{
    struct timeline_entry *entry = &command->on_device;
    bool uses_host_memory = blocks || command_is_download(command);
    importer->needs_host_memory |= uses_host_memory;
    entry->follows_wait = importer->has_waited;
    entry->follows_result = importer->needs_host_memory;
    entry->follows_allocation = importer->has_allocated;
    entry->follows_build = importer->has_built;
    importer->last_thread = command->thread;
    importer->active_ns = importer->import->model->latest_ns;
    if (command_node_kind(command) == NODE_SYNC)
        return;
    importer->needs_host_memory &= !importer->has_waited || uses_host_memory;
    importer->has_waited = blocks;
    importer->has_built = importer->has_allocated = false;
}

/* `packed` is NULL, or has the sizes as an opencl_launch record has them. */
static void take_command(struct opencl_importer *importer, struct record_opencl_command record,
                         const uint64_t *packed)
{
    uint64_t device = device_of(importer, record.device);
    struct kernel *kernel = kernel_of(importer, record.kernel);
    if (device == ABSENT || (record.kernel && !kernel)) {
        import_lose(importer->import, LOSS_UNREADABLE, 1);
        return;
    }
    struct opencl_command *command = command_new(&importer->pool);
    command->kind = record.kind;
    command->kernel = kernel;
    command->sequence = record.sequence;
    command->thread = record.thread;
    command->device = device;
    command->queue = record.queue;
    command->run = record.run;
    command->node = record.node;
    command->awaits_times = record.timed;
    command->opaque = record.kind == COMMAND_KIND_EXTENSION;
    command->on_device = UNTIMED;
    command->submit_delay_ns = ABSENT;
    command->blocked_ns = record.blocked_ns == ABSENT ? 0 : record.blocked_ns;
    if (record.blocked_ns != ABSENT)
        calls_take_wait(importer->import, WAIT_KIND_TRANSFER, record.thread,
                        (struct interval){.start_ns = ABSENT, .time_ns = record.blocked_ns});
    note_what_came_before(importer, command, record.blocked_ns != ABSENT);
    command->site = sites_find(importer->sites, record.site);
    command->content = record.content;
    command->upload = (struct upload_sample){0};
    command->awaits_user_event = record.user_events;
    command->is_first_launch = kernel && !kernel->launches++;
    importer->leaks.progress += kernel && kernel->launches > 2;
    command->work_size = (struct work_size){0};
    for (; packed && command->work_size.dimensions < WORK_DIMENSIONS && *packed; packed++) {
        command->work_size.global[command->work_size.dimensions] = (uint32_t)*packed;
        command->work_size.local[command->work_size.dimensions++] =
            *packed >> 32 ? *packed >> 32 : ABSENT;
    }
    take_rows(importer, command, &record);
    command->has_new_group_size = kernel && kernel_note_group_size(kernel, &command->work_size);
    command->token = token_of(command);
    sequencer_add(importer->sequencer, command);
}

static void take_launch(struct opencl_importer *importer, const struct record_opencl_launch *launch)
{
    take_command(importer,
                 (struct record_opencl_command){launch->sequence, launch->thread, launch->device,
                                                launch->queue, launch->kernel, COMMAND_KIND_KERNEL,
                                                true, .arguments = launch->arguments,
                                                .blocked_ns = ABSENT, .site = launch->site},
                 (const uint64_t[]){launch->size0, launch->size1, launch->size2});
}

/* The difference between the clocks is measured again and again. It may fall only by as much as the
 * device was idle, so that commands which followed each other never overlap on the host's clock. */
static int64_t align(struct alignment *last, int64_t to_host_ns, uint64_t start_ns,
                     uint64_t time_ns)
{
    uint64_t idle_ns = excess_of(start_ns, last->end_ns);
    if (last->end_ns && to_host_ns < last->to_host_ns &&
        (uint64_t)last->to_host_ns - (uint64_t)to_host_ns > idle_ns)
        to_host_ns = (int64_t)((uint64_t)last->to_host_ns - idle_ns);
    *last = (struct alignment){.to_host_ns = to_host_ns,
                               .end_ns = greatest_of(last->end_ns, start_ns + time_ns)};
    return to_host_ns;
}

static void take_times(struct opencl_importer *importer, struct record_opencl_times record)
{
    uint64_t sequence = 0, start_ns = 0;
    for (struct row_opencl_times_commands row;
         row_opencl_times_commands_next(&record.commands, &row);) {
        sequence += (uint64_t)row.sequence;
        start_ns += (uint64_t)row.start_ns;
        struct opencl_command *command = sequencer_find(importer->sequencer, sequence);
        if (!command || !command->awaits_times)
            continue;
        command->awaits_times = false;
        /* Some runtimes time only a marker behind a command buffer's commands. */
        if (command->kind == COMMAND_KIND_COMMAND_BUFFER && row.time_ns < MARKER_NS_MAX)
            continue;
        if (command->kernel && row.time_ns != ABSENT)
            timed_add(&command->kernel->time, row.time_ns);
        command->on_device.start_ns = start_ns;
        command->on_device.time_ns = row.time_ns;
        command->on_device.queue_delay_ns = row.queue_delay_ns;
        command->submit_delay_ns = row.submit_delay_ns;
        command->to_host_ns = record.aligned && row.time_ns != ABSENT
                                  ? align(&importer->alignments[command->device], record.to_host_ns,
                                          start_ns, row.time_ns)
                                  : record.to_host_ns;
        command->aligned = record.aligned;
        if (command_start_ns(command) != ABSENT)
            import_note_time(importer->import,
                             command_start_ns(command) - zero_if_absent(row.queue_delay_ns));
    }
    sequencer_advance(importer->sequencer);
}

/* A wait counts for the last command that its thread had enqueued. */
static void take_wait(struct opencl_importer *importer, const struct record_opencl_wait *wait)
{
    calls_take_wait(importer->import, wait->kind, wait->thread,
                    (struct interval){.start_ns = wait->start_ns, .time_ns = wait->time_ns});
    importer->has_waited = true;
    struct opencl_command *command = sequencer_find(importer->sequencer, wait->sequence);
    if (command && !command->is_mark)
        command->blocked_ns += wait->time_ns;
}

static void take_unreturned(struct opencl_importer *importer,
                            const struct record_opencl_unreturned *record)
{
    importer->unfinished = (struct unfinished_command){
        .call = model_text_or_null(importer->import->model, record->call),
        .since_ns = record->since_ns};
    importer->launching = kernel_of(importer, record->kernel);
    look_for_unfinished(importer, importer->launching);
}

static void take_mark(struct opencl_importer *importer, const struct record_opencl_mark *record)
{
    struct opencl_command *mark = command_new(&importer->pool);
    mark->is_mark = true;
    mark->awaits_times = false;
    mark->on_device = UNTIMED;
    mark->sequence = record->sequence;
    mark->thread = record->thread;
    mark->run_name = record->begins ? model_text(importer->import->model, record->name) : NULL;
    sequencer_add(importer->sequencer, mark);
}

static void take(void *data, const struct record *record, struct span body)
{
    struct opencl_importer *importer = data;
    (void)body;
    switch (record->type) {
    case RECORD_OPENCL_DEVICE:
        take_device(importer, &record->opencl_device);
        break;
    case RECORD_OPENCL_KERNEL:
        take_kernel(importer, &record->opencl_kernel);
        break;
    case RECORD_OPENCL_COMMAND:
        take_command(importer, record->opencl_command, NULL);
        break;
    case RECORD_OPENCL_LAUNCH:
        take_launch(importer, &record->opencl_launch);
        break;
    case RECORD_OPENCL_MARK:
        take_mark(importer, &record->opencl_mark);
        break;
    case RECORD_OPENCL_TIMES:
        take_times(importer, record->opencl_times);
        break;
    case RECORD_OPENCL_MEMORY:
        allocations_add(importer->allocations, &record->opencl_memory,
                        device_of(importer, record->opencl_memory.device),
                        sites_find(importer->sites, record->opencl_memory.site));
        importer->has_allocated = true;
        break;
    case RECORD_OPENCL_RELEASE:
        allocations_release(importer->allocations, &record->opencl_release);
        importer->has_allocated = true;
        break;
    case RECORD_OPENCL_INVENTORY:
        allocations_forget(importer->allocations);
        break;
    case RECORD_OPENCL_WAIT:
        take_wait(importer, &record->opencl_wait);
        break;
    case RECORD_OPENCL_BUILD:
        calls_take_build(importer->import, &record->opencl_build,
                         sites_find(importer->sites, record->opencl_build.site));
        importer->has_built = true;
        break;
    case RECORD_OPENCL_FAILURE:
        calls_take_failure(importer->import, &record->opencl_failure,
                           kernel_of(importer, record->opencl_failure.kernel),
                           sites_find(importer->sites, record->opencl_failure.site));
        break;
    case RECORD_OPENCL_ALIVE:
        leaks_take_alive(&importer->leaks, record->opencl_alive.objects);
        break;
    case RECORD_OPENCL_SITE:
        sites_define(importer->sites, &record->opencl_site);
        break;
    case RECORD_OPENCL_PEAK:
        leaks_take_peak(&importer->leaks, &record->opencl_peak,
                        sites_find(importer->sites, record->opencl_peak.site));
        break;
    case RECORD_OPENCL_CALLS:
        calls_take_counts(importer->import, &record->opencl_calls);
        break;
    case RECORD_OPENCL_UNRETURNED:
        take_unreturned(importer, &record->opencl_unreturned);
        break;
    default:
        break;
    }
}

const struct importer_type importer_opencl = {.first_record = RECORD_OPENCL_DEVICE,
                                              .last_record = RECORD_OPENCL_UNRETURNED,
                                              .create = create,
                                              .take = take,
                                              .tick = tick,
                                              .held_work = held_work,
                                              .finish = finish};
