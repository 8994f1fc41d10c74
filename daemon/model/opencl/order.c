/* Holds commands back until their times have come and all earlier ones have gone on. A number that
 * is still missing when the window has to move on was dropped. */
#include "daemon/model/opencl/stages.h"

enum {
    WINDOW = 1 << 17, /* twice what the host lets one queue wait for */
    /* A capture can start at any number, and racing threads publish a little out of order. */
    START_SLACK = 1024,
};

struct order {
    struct versions *versions;
    struct loops *loops;
    struct attribution *attribution;
    bool started;
    uint64_t next;
    size_t held;
    struct command *window[WINDOW];
};

struct order *order_new(struct loops *loops, struct attribution *attribution)
{
    struct order *order = heap_new(1, sizeof *order);
    order->versions = versions_new();
    order->loops = loops;
    order->attribution = attribution;
    return order;
}

/* It forms no graph of its own, but others may read what it writes. */
static void give_to_node(struct order *order, struct command *command)
{
    bool moves = command_node_kind(command) == NODE_COPY && command->uses.count;
    struct node_command given = {
        command->node,   command_op(command), command_is_kernel(command),
        command->device, command->time_ns,    moves ? command->uses.items[0].bytes : ABSENT};
    versions_write(order->versions, command, (struct place){ABSENT, command->sequence});
    attribution_add_command(order->attribution, command->run_start_ns, &given);
    command_free(command);
}

static void pass_on(struct order *order, struct command *command)
{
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

static void step(struct order *order)
{
    struct command **slot = &order->window[order->next++ % WINDOW];
    if (*slot) {
        pass_on(order, *slot);
        *slot = NULL;
        order->held--;
    } else {
        versions_forget(order->versions);
    }
}

void order_advance(struct order *order)
{
    for (const struct command *first;
         (first = order->window[order->next % WINDOW]) && !first->awaits_times;)
        step(order);
}

struct command *order_find(struct order *order, uint64_t sequence)
{
    return sequence - order->next < WINDOW ? order->window[sequence % WINDOW] : NULL;
}

void order_add(struct order *order, struct command *command)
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
    order->held++;
    order_advance(order);
}

void order_finish(struct order *order)
{
    while (order->held)
        step(order);
    versions_free(order->versions);
    free(order);
}
