#include "engine/import/run_assembler.h"

#include "engine/base/clocks.h"
#include "engine/import/device_times.h"
#include "engine/import/node_times.h"
#include "engine/import/run_queue.h"

enum {
    /* The hold for ordering starts small enough for the processor's cache, and grows once runs have
     * come from several threads or out of order. */
    ORDERING_BYTES_MIN = 128 << 10,
    ORDERING_BYTES_MAX = 16 << 20,
    UNFINISHED_BYTES_MAX = 64 << 20,
    /* Commands that wait for their run's record. Beyond these, the oldest count as lost. */
    WAITING_RUNS_MAX = 1 << 17,
    WAITING_COMMANDS_MAX = 1 << 20,
    SPARE_BYTES_MAX = 4 << 20,
};
#define OVERDUE_NS (10 * SECOND_NS)
#define ABANDONED_NS (600 * SECOND_NS)

struct held_run {
    struct run run;        /* first */
    UT_hash_handle hh;     /* It is in the table while it is not final. */
    struct held_run *next; /* It links the spare ones. */
    uint64_t id, serial;
    struct run_parts missing;
    bool has_stray_launches; /* They fit nowhere in its graph. */
    size_t bytes, node_capacity, split_capacity;
    bool is_final, is_overdue;
};

/* The commands of a run whose record has not come, or that is skipped. */
struct waiting_commands {
    UT_hash_handle hh;
    uint64_t id;
    uint64_t expected; /* ABSENT unless the run is skipped. */
    LIST_OF(struct command) commands;
};

struct run_assembler {
    struct model *model;
    struct run_sink *sink;
    bool keeps_order, expects_late_runs;
    bool is_cut_off; /* The capture has ended while the program went on. */
    struct run_queue queue;
    struct device_times device_times;
    struct held_run *unfinished, *spare;
    size_t spare_bytes, bytes, ordering_bytes;
    uint64_t serial, work, last_thread, last_shapes;
    struct waiting_commands *waiting;
    size_t waiting_commands;
};

struct run_assembler *run_assembler_new(struct model *model, struct run_sink *sink,
                                        bool keeps_order)
{
    struct run_assembler *assembler = heap_new(1, sizeof *assembler);
    *assembler = (struct run_assembler){.model = model,
                                        .sink = sink,
                                        .keeps_order = keeps_order,
                                        .ordering_bytes = ORDERING_BYTES_MIN};
    return assembler;
}

static void lose(struct run_assembler *assembler, enum loss cause, uint64_t commands)
{
    struct event event = {.kind = EVENT_LOSS,
                          .at_ns = assembler->model->latest_ns,
                          .loss = {.cause = cause, .count = commands}};
    if (commands)
        SINK_CALL(assembler->sink, event, &event);
}

/* The greater part of what a spare run keeps allocated. */
static size_t room_of(const struct held_run *held)
{
    const struct run *run = &held->run;
    return sizeof *held + held->node_capacity * sizeof *run->nodes +
           run->commands.capacity * sizeof *run->commands.items +
           run->arguments.capacity * sizeof *run->arguments.items +
           run->threads.capacity * sizeof *run->threads.items +
           run->spans.capacity * sizeof *run->spans.items;
}

struct run *run_assembler_begin(struct run_assembler *assembler, struct graph_entry *entry,
                                const struct shapes *shapes)
{
    const struct graph *graph = entry->graph;
    struct held_run *held = assembler->spare ? assembler->spare : heap_new(1, sizeof *held);
    struct run *run = &held->run;
    assembler->spare_bytes -= assembler->spare ? room_of(held) : 0;
    assembler->spare = held->next;
    if (held->node_capacity != graph->nodes.count)
        run->nodes =
            heap_resize(run->nodes, held->node_capacity = graph->nodes.count, sizeof *run->nodes);
    if (held->split_capacity != graph->splits.count)
        run->splits = heap_resize(run->splits, held->split_capacity = graph->splits.count,
                                  sizeof *run->splits);
    for (size_t i = 0; i < graph->nodes.count; i++)
        run->nodes[i] = NODE_RUN_BLANK;
    for (size_t i = 0; i < graph->splits.count; i++)
        run->splits[i] = (struct split_run){.at = INTERVAL_ABSENT,
                                            .wait_ns = ABSENT,
                                            .threads = ABSENT,
                                            .remainder_ns = ABSENT,
                                            .submitted_ns = ABSENT};
    graph_entry_hold(entry);
    run->graph = graph;
    run->shapes = shapes_keep(shapes);
    run->at = INTERVAL_ABSENT;
    run->work = 1;
    run->interrupted_ns = run->breaks.count = run->kernel_ns.count = 0;
    run->cpus = run->cpu_quota = run->tokens = run->sequences = run->kv_length = ABSENT;
    run->host_ns = run->descheduled_ns = run->faults = run->major_faults = run->fault_ns = ABSENT;
    run->is_checked = run->is_unfinished = run->has_queued_work = held->is_overdue = false;
    run->commands.count = run->arguments.count = run->threads.count = run->waits.count =
        run->spans.count = 0;
    return run;
}

static void held_free(struct held_run *held)
{
    free(held->run.nodes);
    free(held->run.splits);
    free(held->run.commands.items);
    free(held->run.arguments.items);
    free(held->run.threads.items);
    free(held->run.waits.items);
    free(held->run.breaks.items);
    free(held->run.kernel_ns.items);
    free(held->run.spans.items);
    free(held);
}

void run_assembler_discard(struct run_assembler *assembler, struct run *run)
{
    struct held_run *held = (struct held_run *)run;
    if (!run)
        return;
    shapes_release(run->shapes);
    graph_entry_release(run->graph->entry);
    if (assembler->spare_bytes > SPARE_BYTES_MAX) {
        held_free(held);
        return;
    }
    held->next = assembler->spare;
    assembler->spare = held;
    assembler->spare_bytes += room_of(held);
}

static void hand_on(struct run_assembler *assembler, struct held_run *held)
{
    assembler->bytes -= held->bytes;
    assembler->work -= held->run.work;
    assembler->model->is_start_fixed = true;
    SINK_CALL(assembler->sink, run, &held->run);
    run_assembler_discard(assembler, &held->run);
}

static bool has_all_commands(const struct held_run *held)
{
    return !held->missing.commands && !held->missing.launches;
}

static bool awaits_work(const struct held_run *held)
{
    for (size_t i = 0; i < held->run.graph->splits.count; i++)
        if (held->run.splits[i].is_outstanding)
            return true;
    return held->missing.spans || !has_all_commands(held);
}

static void make_final(struct run_assembler *assembler, struct held_run *held)
{
    held->is_final = true;
    node_times_derive(&held->run, has_all_commands(held) && !held->has_stray_launches);
    device_times_place(&assembler->device_times, assembler->model, &held->run);
    if (!assembler->keeps_order)
        hand_on(assembler, held);
}

static void stop_waiting(struct run_assembler *assembler, struct held_run *held)
{
    HASH_DEL(assembler->unfinished, held);
    held->run.is_unfinished = awaits_work(held);
    if (!assembler->is_cut_off)
        lose(assembler, LOSS_DEVICE, held->missing.launches);
    make_final(assembler, held);
}

/* Hands on the earliest runs while more than `bytes` are held. */
static void release_beyond(struct run_assembler *assembler, size_t bytes)
{
    for (struct held_run *held; assembler->bytes > bytes &&
                                (held = (struct held_run *)run_queue_first(&assembler->queue));) {
        if (!held->is_final && bytes && assembler->bytes <= UNFINISHED_BYTES_MAX)
            return;
        if (!held->is_final) {
            stop_waiting(assembler, held);
            continue;
        }
        run_queue_drop_first(&assembler->queue);
        hand_on(assembler, held);
    }
    while (!assembler->keeps_order && assembler->bytes > UNFINISHED_BYTES_MAX &&
           assembler->unfinished)
        stop_waiting(assembler, assembler->unfinished);
}

static void release_due(struct run_assembler *assembler)
{
    release_beyond(assembler,
                   assembler->expects_late_runs ? ORDERING_BYTES_MAX : assembler->ordering_bytes);
}

void run_assembler_expect_late_runs(struct run_assembler *assembler, bool expects)
{
    assembler->expects_late_runs = expects;
    release_due(assembler);
}

static bool fits(const struct graph *graph, const struct command *command)
{
    if (!command->is_launch)
        return command->node < graph->nodes.count;
    return (command->node < graph->nodes.count || command->node == ABSENT) &&
           command->split < graph->splits.count && !graph->traits->nodes_are_commands &&
           graph->splits.items[command->split].device != ABSENT;
}

static void give_command(struct run_assembler *assembler, struct held_run *held,
                         const struct command *command)
{
    const struct graph *graph = held->run.graph;
    uint64_t *missing = command->is_launch ? &held->missing.launches : &held->missing.commands;
    *missing -= *missing != 0;
    if (!fits(graph, command)) {
        held->has_stray_launches |= command->is_launch;
        lose(assembler, LOSS_UNREADABLE, 1);
        return;
    }
    LIST_APPEND(held->run.commands, *command);
    if (command->is_launch) {
        struct command *own = &held->run.commands.items[held->run.commands.count - 1];
        own->device = graph->splits.items[command->split].device;
        own->thread = held->run.thread;
    }
    held->run.work += !command->is_launch;
    assembler->work += !command->is_launch;
    held->bytes += sizeof *command;
    assembler->bytes += sizeof *command;
}

static struct waiting_commands *find_waiting(const struct run_assembler *assembler, uint64_t id)
{
    struct waiting_commands *waiting;
    HASH_FIND(hh, assembler->waiting, &id, sizeof id, waiting);
    return waiting;
}

static void drop_waiting(struct run_assembler *assembler, struct waiting_commands *waiting)
{
    assembler->waiting_commands -= waiting->commands.count;
    HASH_DEL(assembler->waiting, waiting);
    free(waiting->commands.items);
    free(waiting);
}

static void give_up_oldest_waiting(struct run_assembler *assembler)
{
    if (assembler->waiting->expected == ABSENT)
        lose(assembler, LOSS_UNREADABLE, assembler->waiting->commands.count);
    drop_waiting(assembler, assembler->waiting);
}

static struct waiting_commands *waiting_for(struct run_assembler *assembler, uint64_t id)
{
    while (assembler->waiting && (HASH_COUNT(assembler->waiting) >= WAITING_RUNS_MAX ||
                                  assembler->waiting_commands >= WAITING_COMMANDS_MAX))
        give_up_oldest_waiting(assembler);
    struct waiting_commands *waiting = find_waiting(assembler, id);
    if (!waiting) {
        waiting = heap_new(1, sizeof *waiting);
        waiting->id = id;
        waiting->expected = ABSENT;
        HASH_ADD(hh, assembler->waiting, id, sizeof id, waiting);
    }
    return waiting;
}

static bool was_waited_for_on(const struct run *run, uint64_t device)
{
    for (size_t i = 0; i < run->graph->splits.count; i++)
        if (run->graph->splits.items[i].device == device && run->splits[i].wait_ns != ABSENT &&
            !run->splits[i].is_outstanding)
            return true;
    return false;
}

/* A wait ends all earlier work of its queue, but is recorded only for the latest split. So the
 * earlier runs of that thread or that graph will get no wait of their own. And spans and launches
 * come in order, so what an earlier run of both still lacks has been dropped. */
static void end_earlier_runs(struct run_assembler *assembler, const struct held_run *later)
{
    for (struct held_run *held = assembler->unfinished, *next; held && held->serial < later->serial;
         held = next) {
        struct run *run = &held->run;
        next = held->hh.next;
        if (run->thread != later->run.thread && run->graph != later->run.graph)
            continue;
        if (run->graph == later->run.graph && run->thread == later->run.thread &&
            (held->missing.spans || held->missing.launches) && !held->missing.commands &&
            !awaits_work(later) && later->run.spans.count + later->run.commands.count) {
            stop_waiting(assembler, held);
            continue;
        }
        for (size_t i = 0; i < run->graph->splits.count; i++)
            if (run->splits[i].is_outstanding &&
                was_waited_for_on(&later->run, run->graph->splits.items[i].device))
                run->splits[i].is_outstanding = false;
        if (!awaits_work(held))
            stop_waiting(assembler, held);
    }
}

static size_t bytes_of(struct run_assembler *assembler, const struct run *run)
{
    bool has_own_shapes = run->shapes->version != assembler->last_shapes;
    assembler->last_shapes = run->shapes->version;
    return sizeof(struct held_run) + run->graph->nodes.count * sizeof *run->nodes +
           run->graph->splits.count * sizeof *run->splits +
           run->commands.capacity * sizeof(struct command) +
           run->arguments.capacity * sizeof(struct argument) +
           run->threads.capacity * sizeof(struct thread_run) +
           run->waits.capacity * sizeof(struct interval) +
           run->spans.capacity * sizeof(struct device_span) +
           (has_own_shapes ? shapes_bytes(run->shapes) : 0);
}

static void take_waiting(struct run_assembler *assembler, struct held_run *held)
{
    struct held_run *namesake = (struct held_run *)run_assembler_find(assembler, held->id);
    struct waiting_commands *waiting = find_waiting(assembler, held->id);
    if (namesake)
        stop_waiting(assembler, namesake);
    if (!waiting)
        return;
    EACH_ITEM (command, waiting->commands)
        give_command(assembler, held, command);
    drop_waiting(assembler, waiting);
}

void run_assembler_add(struct run_assembler *assembler, struct run *run, uint64_t id,
                       struct run_parts parts)
{
    struct held_run *held = (struct held_run *)run;
    run->number = run->graph->entry->runs++;
    run->order_ns = run->at.start_ns == ABSENT ? assembler->model->latest_ns : run->at.start_ns;
    if (assembler->serial && run->thread != assembler->last_thread)
        assembler->ordering_bytes = ORDERING_BYTES_MAX;
    assembler->last_thread = run->thread;
    held->id = id;
    held->serial = assembler->serial++;
    held->missing = parts;
    held->is_final = held->has_stray_launches = false;
    assembler->bytes += held->bytes = bytes_of(assembler, run);
    assembler->work += run->work;
    if (id)
        take_waiting(assembler, held);
    if (assembler->keeps_order && !run_queue_add(&assembler->queue, run) &&
        !assembler->expects_late_runs)
        assembler->ordering_bytes = ORDERING_BYTES_MAX;
    end_earlier_runs(assembler, held);
    if (id && awaits_work(held))
        HASH_ADD(hh, assembler->unfinished, id, sizeof id, held);
    else
        make_final(assembler, held);
    release_due(assembler);
}

void run_assembler_skip(struct run_assembler *assembler, uint64_t id, uint64_t commands)
{
    struct waiting_commands *waiting = commands ? waiting_for(assembler, id) : NULL;
    if (waiting && waiting->commands.count >= (waiting->expected = commands))
        drop_waiting(assembler, waiting);
}

void run_assembler_add_command(struct run_assembler *assembler, uint64_t id,
                               const struct command *command)
{
    struct held_run *held = (struct held_run *)run_assembler_find(assembler, id);
    if (held) {
        give_command(assembler, held, command);
        if (has_all_commands(held))
            run_assembler_update(assembler, &held->run);
        else
            release_due(assembler);
        return;
    }
    struct waiting_commands *waiting = waiting_for(assembler, id);
    LIST_APPEND(waiting->commands, *command);
    assembler->waiting_commands++;
    if (waiting->commands.count == waiting->expected)
        drop_waiting(assembler, waiting);
}

struct run *run_assembler_find(struct run_assembler *assembler, uint64_t id)
{
    struct held_run *held;
    HASH_FIND(hh, assembler->unfinished, &id, sizeof id, held);
    return held ? &held->run : NULL;
}

void run_assembler_update(struct run_assembler *assembler, struct run *run)
{
    struct held_run *held = (struct held_run *)run;
    end_earlier_runs(assembler, held);
    if (!awaits_work(held))
        stop_waiting(assembler, held);
    release_due(assembler);
}

void run_assembler_take_span(struct run_assembler *assembler, struct run *run)
{
    struct held_run *held = (struct held_run *)run;
    held->missing.spans -= held->missing.spans != 0;
    held->bytes += sizeof(struct device_span);
    assembler->bytes += sizeof(struct device_span);
    run_assembler_update(assembler, run);
}

void run_assembler_tick(struct run_assembler *assembler, uint64_t now_ns)
{
    for (struct held_run *held = assembler->unfinished, *next; held; held = next) {
        uint64_t age_ns = excess_of(now_ns, held->run.order_ns);
        next = held->hh.next;
        if (age_ns >= OVERDUE_NS && !held->is_overdue) {
            held->is_overdue = true;
            SINK_CALL(assembler->sink, event,
                      &(struct event){.kind = EVENT_OVERDUE_RUN,
                                      .at_ns = held->run.order_ns,
                                      .graph = held->run.graph,
                                      .run_number = held->run.number});
        }
        if (age_ns >= ABANDONED_NS)
            stop_waiting(assembler, held);
    }
    release_due(assembler);
}

uint64_t run_assembler_held_work(const struct run_assembler *assembler)
{
    return assembler->work + assembler->waiting_commands;
}

void run_assembler_finish(struct run_assembler *assembler)
{
    enum ending ending = assembler->model->ending;
    assembler->is_cut_off = ending != ENDING_EXITED && ending != ENDING_DIED;
    while (assembler->unfinished)
        stop_waiting(assembler, assembler->unfinished);
    release_beyond(assembler, 0);
    while (assembler->waiting)
        give_up_oldest_waiting(assembler);
    for (struct held_run *held; (held = assembler->spare); held_free(held))
        assembler->spare = held->next;
    run_queue_fini(&assembler->queue);
    device_times_fini(&assembler->device_times);
    free(assembler);
}
