/* Holds commands back until their times have come and all earlier ones have gone on. A number that
 * is still missing when the window has to move on was dropped. Then each waits for its place on its
 * device's timeline. */
#include "engine/base/clocks.h"
#include "engine/import/opencl/stages.h"

enum {
    WINDOW = 1 << 17, /* twice what the host lets one queue wait for */
    /* A capture can start at any number, and racing threads publish a little out of order. */
    START_SLACK = 1024,
    UNPLACED_MAX = 1 << 12,
};
/* How long the first command is waited for if it has not come, and if its times have not. */
#define MISSING_NS (SECOND_NS / 4)
#define UNTIMED_NS (600 * SECOND_NS)

struct sequencer {
    struct versions *versions;
    struct loops *loops;
    struct uploads *uploads;
    struct run_assembler *assembler;
    bool started;
    uint64_t next;
    size_t held;
    /* By sequence number. A slot that is not occupied can still name a command of a later stage. */
    struct opencl_command *window[WINDOW];
    uint64_t occupied[WINDOW / 64]; /* so that a gap is crossed a word at a time */
    /* A ring of the commands that have left the window. NULL stands for missing ones. */
    struct opencl_command *unplaced[UNPLACED_MAX];
    size_t first_unplaced, end_unplaced;
    /* What a tick has seen, and when: the next to go on, and the ends of what had come. */
    uint64_t stuck_at, stuck_since_ns, end, seen_end;
    size_t seen_end_unplaced;
    struct device_timeline timelines[MODEL_DEVICES_MAX];
};

struct sequencer *sequencer_new(struct loops *loops, struct import *import)
{
    struct sequencer *sequencer = heap_new(1, sizeof *sequencer);
    sequencer->versions = versions_new();
    sequencer->loops = loops;
    sequencer->uploads = uploads_new(import);
    sequencer->assembler = import->assembler;
    return sequencer;
}

/* It forms no graph of its own, but others may read what it writes. */
static void give_to_node(struct sequencer *sequencer, struct opencl_command *command)
{
    struct command given;
    uploads_take(sequencer->uploads, command);
    command_for_run(command, command->node, &given);
    versions_write(sequencer->versions, command, (struct place){ABSENT, command->sequence});
    run_assembler_add_command(sequencer->assembler, command->run, &given);
    command_free(command);
}

static void pass_on(struct sequencer *sequencer, struct opencl_command *command)
{
    if (command && command->is_mark) {
        loops_mark(sequencer->loops, command->thread, command->run_name);
        command_free(command);
        return;
    }
    if (!command || command->kind == COMMAND_KIND_EXTENSION)
        versions_forget(sequencer->versions);
    if (command)
        command_end_uses(command);
    else
        uploads_take(sequencer->uploads, NULL);
    if (command && command->run) {
        give_to_node(sequencer, command);
    } else if (command) {
        struct place place = loops_next_place(sequencer->loops, command->thread);
        versions_link(sequencer->versions, command, place);
        uploads_take(sequencer->uploads, command);
        versions_write(sequencer->versions, command, place);
        loops_add(sequencer->loops, command);
    }
}

/* Passes on the placed commands at the front, and as many others as leave only `kept`. */
static void pass_on_placed(struct sequencer *sequencer, size_t kept)
{
    while (sequencer->first_unplaced != sequencer->end_unplaced) {
        struct opencl_command *first =
            sequencer->unplaced[sequencer->first_unplaced % UNPLACED_MAX];
        if (first && !first->on_device.is_placed) {
            if (sequencer->end_unplaced - sequencer->first_unplaced <= kept)
                return;
            device_timeline_place_until(&sequencer->timelines[first->device],
                                        first->on_device.start_ns);
        }
        sequencer->first_unplaced++;
        pass_on(sequencer, first);
    }
}

static void leave_window(struct sequencer *sequencer, struct opencl_command *command)
{
    if (command) {
        command->is_unfinished = command->awaits_times;
        command->awaits_times = false;
        if (command->on_device.time_ns != ABSENT && command_node_kind(command) != NODE_SYNC)
            device_timeline_add(&sequencer->timelines[command->device], &command->on_device);
    }
    sequencer->unplaced[sequencer->end_unplaced++ % UNPLACED_MAX] = command;
    pass_on_placed(sequencer, UNPLACED_MAX - 1);
}

static void step(struct sequencer *sequencer)
{
    size_t at = sequencer->next % WINDOW;
    uint64_t rest = sequencer->occupied[at / 64] >> at % 64;
    if (!(rest & 1)) {
        leave_window(sequencer, NULL);
        sequencer->next += rest ? (size_t)__builtin_ctzll(rest) : 64 - at % 64;
        return;
    }
    sequencer->next++;
    sequencer->occupied[at / 64] &= ~(1ULL << at % 64);
    sequencer->held--;
    leave_window(sequencer, sequencer->window[at]);
}

static bool is_occupied(const struct sequencer *sequencer, uint64_t sequence)
{
    return sequencer->occupied[sequence % WINDOW / 64] >> sequence % 64 & 1;
}

void sequencer_advance(struct sequencer *sequencer)
{
    while (is_occupied(sequencer, sequencer->next) &&
           !sequencer->window[sequencer->next % WINDOW]->awaits_times)
        step(sequencer);
}

/* A pool keeps its commands until the end, so an old pointer is safe to read. */
struct opencl_command *sequencer_find(struct sequencer *sequencer, uint64_t sequence)
{
    struct opencl_command *command = sequencer->window[sequence % WINDOW];
    return command && command->sequence == sequence && !command->is_inner_loop && sequence != ABSENT
               ? command
               : NULL;
}

void sequencer_add(struct sequencer *sequencer, struct opencl_command *command)
{
    uint64_t sequence = command->sequence;
    if (!sequencer->started)
        sequencer->next = excess_of(sequence, START_SLACK);
    sequencer->started = true;
    if (sequence < sequencer->next ||
        (sequence - sequencer->next < WINDOW && is_occupied(sequencer, sequence))) {
        leave_window(sequencer, command); /* it is too late for its turn */
        return;
    }
    while (sequencer->held && sequence - sequencer->next >= WINDOW)
        step(sequencer);
    if (sequence - sequencer->next >= WINDOW) {
        leave_window(sequencer, NULL);
        sequencer->next = sequence - START_SLACK;
    }
    sequencer->window[sequence % WINDOW] = command;
    sequencer->occupied[sequence % WINDOW / 64] |= 1ULL << sequence % 64;
    sequencer->held++;
    sequencer->end = greatest_of(sequencer->end, sequence + 1);
    sequencer_advance(sequencer);
}

void sequencer_tick(struct sequencer *sequencer, uint64_t now_ns)
{
    uint64_t stuck_ns = excess_of(now_ns, sequencer->stuck_since_ns);
    bool is_stuck = sequencer->stuck_since_ns && sequencer->stuck_at == sequencer->next;
    while (is_stuck && stuck_ns >= MISSING_NS && sequencer->held &&
           sequencer->next < sequencer->seen_end &&
           (stuck_ns >= UNTIMED_NS || !sequencer_awaits_times(sequencer)))
        step(sequencer);
    sequencer_advance(sequencer);
    pass_on_placed(sequencer, sequencer->end_unplaced - sequencer->seen_end_unplaced);
    sequencer->seen_end_unplaced = sequencer->end_unplaced;
    sequencer->seen_end = sequencer->end;
    if (!sequencer->held || sequencer->stuck_at != sequencer->next || !sequencer->stuck_since_ns)
        sequencer->stuck_since_ns = sequencer->held ? now_ns : 0;
    sequencer->stuck_at = sequencer->next;
    uploads_sweep(sequencer->uploads);
}

const struct opencl_command *sequencer_next_unfinished(const struct sequencer *sequencer,
                                                       uint64_t sequence)
{
    for (uint64_t at = greatest_of(sequence, sequencer->next);
         at < sequencer->end && at - sequencer->next < WINDOW; at++)
        if (is_occupied(sequencer, at) && sequencer->window[at % WINDOW]->awaits_times)
            return sequencer->window[at % WINDOW];
    return NULL;
}

bool sequencer_awaits_times(const struct sequencer *sequencer)
{
    return is_occupied(sequencer, sequencer->next) &&
           sequencer->window[sequencer->next % WINDOW]->awaits_times;
}

void sequencer_finish(struct sequencer *sequencer)
{
    while (sequencer->held)
        step(sequencer);
    pass_on_placed(sequencer, 0);
    for (size_t i = 0; i < MODEL_DEVICES_MAX; i++)
        device_timeline_fini(&sequencer->timelines[i]);
    uploads_finish(sequencer->uploads);
    versions_free(sequencer->versions);
    free(sequencer);
}
