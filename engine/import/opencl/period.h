/* Finds the loop, if any, that starts at the first of some commands.
 *
 * Two commands a period apart match if they have one token, and read from the same distances back
 * as far as the period reaches. Where the loop's first round reads from before the loop, anything
 * matches: set-up stands in for the round before. */
#pragma once

#include "engine/import/opencl/command.h"

enum {
    PERIOD_MAX = 2048,
    /* An inner loop of so many rounds is a graph of its own, whatever repeats around it. */
    ROUNDS_TO_WIN = 8,
};

struct stretch {
    struct opencl_command *const *commands;
    size_t count;
};

static inline struct stretch stretch_from(struct stretch stretch, size_t start)
{
    return (struct stretch){stretch.commands + start, stretch.count - start};
}

struct loop {
    size_t period, rounds; /* no rounds means no loop */
    bool open;             /* it matches up to the last command */
    bool has_kernel;
    size_t left_over; /* commands of a last round that is not whole */
};

/* How far this period holds. */
struct loop period_follow(struct stretch stretch, size_t period);

/* The shortest period with a kernel and many rounds; else the one that covers the most. */
struct loop period_find(struct stretch stretch);

/* Where a loop of many rounds starts within the first round of `outer`, if it should be a graph of
 * its own: it fills half of that round, or the outer loop hardly repeats. Else 0. */
size_t period_find_inner(struct stretch stretch, struct loop outer);

/* A warm-up can look like the end of a round, and then as much is left over after the last one.
 * Returns where the rounds really start: where they hand the least from one to the next. */
size_t period_find_start(struct stretch stretch, struct loop loop);

/* Where the loop with a kernel starts that lasts to the end of the stretch. With none, `loop` has
 * no rounds. */
size_t period_find_last(struct stretch stretch, struct loop *loop);

/* Whether a loop of many rounds fills half of the stretch. */
bool period_has_long_loop(struct stretch stretch);
