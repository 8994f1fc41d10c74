/* Holds commands back until their times have come and all earlier ones have gone on. A number that
 * is still missing when the window has to move on was dropped. */
#include "engine/import/opencl/stages.h"

enum {
    WINDOW = 1 << 17, /* twice what the host lets one queue wait for */
    /* A capture can start at any number, and racing threads publish a little out of order. */
    START_SLACK = 1024,
};

struct sequencer {
    struct versions *versions;
    struct loops *loops;
    struct attribution *attribution;
    struct activities *activities;
    bool started;
    uint64_t next;
    size_t held;
    struct command *window[WINDOW];
    uint64_t occupied[WINDOW / 64]; /* so that a gap is crossed a word at a time */
};

struct sequencer *order_new(struct loops *loops, struct attribution *attribution,
                            struct activities *activities)
{
    struct sequencer *order = heap_new(1, sizeof *order);
    order->versions = versions_new();
    order->loops = loops;
    order->attribution = attribution;
    order->activities = activities;
    return order;
}

/* It forms no graph of its own, but others may read what it writes. */
static void give_to_node(struct sequencer *order, struct command *command)
{
    bool moves = command_node_kind(command) == NODE_COPY && command->uses.count;
    struct node_command given = {command->node,
                                 command_op(command),
                                 command_is_kernel(command),
                                 command->device,
                                 moves ? command->uses.items[0].bytes : ABSENT,
                                 command->thread,
                                 command_run(command)};
    versions_write(order->versions, command, (struct place){ABSENT, command->sequence});
    attribution_add_command(order->attribution, command->run_start_ns, &given);
    command_free(command);
}

static void pass_on(struct sequencer *order, struct command *command)
{
    if (command->is_mark) {
        loops_mark(order->loops, command->thread, command->run_name);
        command_free(command);
        return;
    }
    activities_add(order->activities, command);
    if (command->kind == COMMAND_KIND_EXTENSION)
        versions_forget(order->versions);
    if (command->run_start_ns) {
        give_to_node(order, command);
        return;
    }
    struct place place = loops_next_place(order->loops, command->thread);
    versions_link(order->versions, command, place);
    versions_write(order->versions, command, place);
    loops_add(order->loops, command);
}

static void step(struct sequencer *order)
{
    size_t at = order->next % WINDOW;
    uint64_t rest = order->occupied[at / 64] >> at % 64;
    if (!(rest & 1)) {
        versions_forget(order->versions);
        order->next += rest ? (size_t)__builtin_ctzll(rest) : 64 - at % 64;
        return;
    }
    order->next++;
    pass_on(order, order->window[at]);
    order->window[at] = NULL;
    order->occupied[at / 64] &= ~(1ULL << at % 64);
    order->held--;
}

void order_advance(struct sequencer *order)
{
    for (const struct command *first;
         (first = order->window[order->next % WINDOW]) && !first->awaits_times;)
        step(order);
}

struct command *order_find(struct sequencer *order, uint64_t sequence)
{
    return sequence - order->next < WINDOW ? order->window[sequence % WINDOW] : NULL;
}

void order_add(struct sequencer *order, struct command *command)
{
    uint64_t sequence = command->sequence;
    if (!order->started)
        order->next = sequence > START_SLACK ? sequence - START_SLACK : 0;
    order->started = true;
    if (sequence < order->next || order_find(order, sequence)) { /* too late for its turn */
        pass_on(order, command);
        return;
    }
    while (order->held && sequence - order->next >= WINDOW)
        step(order);
    if (sequence - order->next >= WINDOW) {
        versions_forget(order->versions);
        order->next = sequence - START_SLACK;
    }
    order->window[sequence % WINDOW] = command;
    order->occupied[sequence % WINDOW / 64] |= 1ULL << sequence % 64;
    order->held++;
    order_advance(order);
}

void order_finish(struct sequencer *order)
{
    while (order->held)
        step(order);
    versions_free(order->versions);
    free(order);
}
