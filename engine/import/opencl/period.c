#include "engine/import/opencl/period.h"

enum {
    /* Fewer repeats are more likely a graph's own structure: two layers, or a few uploads. */
    KERNEL_ROUNDS_MIN = 3,
    TWO_ROUND_PERIOD_MIN = 3,
    TRANSFER_COMMANDS_MIN = 64,
};

static size_t next_within(const struct opencl_command *command, size_t link, size_t reach)
{
    while (link < command->links.count && command->links.items[link].distance > reach)
        link++;
    return link;
}

static bool matches(struct stretch stretch, size_t index, size_t period)
{
    const struct opencl_command *a = stretch.commands[index - period], *b = stretch.commands[index];
    if (a->token != b->token)
        return false;
    size_t reach = index - period < period ? index - period : period;
    for (size_t i = 0, k = 0;; i++, k++) {
        i = next_within(a, i, reach);
        k = next_within(b, k, reach);
        if (i == a->links.count || k == b->links.count)
            return i == a->links.count && k == b->links.count;
        const struct link *left = &a->links.items[i], *right = &b->links.items[k];
        if (left->use != right->use || left->distance != right->distance ||
            left->writer_use != right->writer_use)
            return false;
    }
}

struct loop period_follow(struct stretch stretch, size_t period)
{
    size_t end = period;
    while (end < stretch.count && matches(stretch, end, period))
        end++;
    struct loop loop = {period, end / period, end == stretch.count, false, end % period};
    for (size_t i = 0; loop.rounds > 1 && i < period && !loop.has_kernel; i++)
        loop.has_kernel = command_is_kernel(stretch.commands[i]);
    return loop;
}

static bool is_convincing(struct loop loop)
{
    if (loop.rounds < 2)
        return false;
    if (!loop.has_kernel)
        return loop.rounds * loop.period >= TRANSFER_COMMANDS_MIN;
    return loop.rounds >= KERNEL_ROUNDS_MIN || loop.period >= TWO_ROUND_PERIOD_MIN;
}

struct loop period_find(struct stretch stretch)
{
    struct loop best = {0};
    uint64_t token = stretch.commands[0]->token;
    for (size_t period = 1; period <= PERIOD_MAX && period <= stretch.count / 2; period++) {
        /* To do better, a period must hold at the first command that the best one leaves out. */
        size_t covered = best.rounds * best.period;
        if (stretch.commands[period]->token != token ||
            (covered >= period && !matches(stretch, covered, period)))
            continue;
        struct loop loop = period_follow(stretch, period);
        if (!is_convincing(loop) || loop.rounds * period <= covered)
            continue;
        best = loop;
        if (best.open || (best.has_kernel && best.rounds >= ROUNDS_TO_WIN))
            break;
    }
    return best;
}

size_t period_find_inner(struct stretch stretch, struct loop outer)
{
    stretch.count = outer.period;
    for (size_t start = 1; start < outer.period; start++) {
        struct stretch rest = stretch_from(stretch, start);
        for (size_t period = 1; period <= rest.count / ROUNDS_TO_WIN; period++) {
            if (rest.commands[period]->token != rest.commands[0]->token)
                continue;
            struct loop inner = period_follow(rest, period);
            if (!inner.has_kernel || inner.rounds < ROUNDS_TO_WIN)
                continue;
            if (2 * inner.rounds * period >= outer.period || outer.rounds < KERNEL_ROUNDS_MIN)
                return start;
            start += inner.rounds * period - 1;
            break;
        }
    }
    return 0;
}

size_t period_find_start(struct stretch stretch, struct loop loop)
{
    size_t best = 0, fewest = SIZE_MAX;
    for (size_t start = 0; loop.left_over && start <= loop.left_over; start++) {
        size_t carried = 0;
        for (size_t i = 0; i < loop.period; i++)
            EACH_ITEM (link, stretch.commands[start + loop.period + i]->links)
                carried += link->distance > i && link->distance <= loop.period;
        if (carried < fewest) {
            fewest = carried;
            best = start;
        }
    }
    return best;
}

size_t period_find_last(struct stretch stretch, struct loop *loop)
{
    for (size_t start = 0; start < stretch.count;) {
        struct stretch rest = stretch_from(stretch, start);
        *loop = period_find(rest);
        size_t inner = loop->open ? period_find_inner(rest, *loop) : 0;
        if (loop->open && loop->has_kernel && loop->rounds >= KERNEL_ROUNDS_MIN && !inner)
            return start;
        start += inner                                               ? inner
                 : loop->has_kernel && loop->rounds >= ROUNDS_TO_WIN ? loop->rounds * loop->period
                                                                     : 1;
    }
    *loop = (struct loop){0};
    return 0;
}

bool period_has_long_loop(struct stretch stretch)
{
    struct loop first = period_find(stretch);
    return (first.rounds >= ROUNDS_TO_WIN && 2 * first.rounds * first.period >= stretch.count) ||
           period_find_inner(stretch,
                             (struct loop){.period = stretch.count, .rounds = KERNEL_ROUNDS_MIN});
}
