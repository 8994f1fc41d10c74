/* Holds commands back until their times have come and all earlier ones have gone on. A number that
 * is still missing when the window has to move on was dropped. */
#include "daemon/model/opencl/command.h"

enum {
    WINDOW = 1 << 17, /* twice what the host lets one queue wait for */
    /* A capture can start at any number, and racing threads publish a little out of order. */
    START_SLACK = 1024,
};

struct order {
    struct versions *versions;
    struct loops *loops;
    bool started;
    uint64_t next;
    size_t held;
    LIST_OF(struct record_opencl_release) releases;
    size_t releases_done;
    struct command *window[WINDOW];
};

struct order *order_new(struct versions *versions, struct loops *loops)
{
    struct order *order = heap_new(1, sizeof *order);
    order->versions = versions;
    order->loops = loops;
    return order;
}

static void pass_on(struct order *order, struct command *command)
{
    versions_link(order->versions, command, loops_next_place(order->loops, command->thread));
    loops_add(order->loops, command);
}

static void apply_releases(struct order *order)
{
    struct record_opencl_release *releases = order->releases.items;
    while (order->releases_done < order->releases.count &&
           (releases[order->releases_done].sequence <= order->next ||
            order->releases.count - order->releases_done > WINDOW))
        versions_release(order->versions, releases[order->releases_done++].buffer);
    if (order->releases_done > order->releases.count / 2) {
        order->releases.count -= order->releases_done;
        memmove(releases, releases + order->releases_done,
                order->releases.count * sizeof *releases);
        order->releases_done = 0;
    }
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
    apply_releases(order);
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

void order_add(struct order *order, uint64_t sequence, struct command *command)
{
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

void order_release(struct order *order, const struct record_opencl_release *release)
{
    LIST_APPEND(order->releases, *release);
    apply_releases(order);
}

void order_finish(struct order *order)
{
    while (order->held)
        step(order);
    free(order->releases.items);
    free(order);
}
