/* Joins the stretches of different threads into one run where one feeds or waits for another.
 * Stretches wait here for a bounded while. One that comes several times is the round of a loop
 * whose rounds have a thread each, and stays a run of its own. */
#include "engine/base/scope.h"
#include "engine/import/opencl/stages.h"

enum { HELD_MAX = 8192, REPEATS_OF_A_ROUND = 3 };

struct held {
    struct opencl_command *command;
    size_t stretch, group;
};

struct stretch_group {
    uint64_t tokens; /* a hash of them all */
    size_t parent;   /* an earlier stretch that it is joined to, or itself */
    bool repeats;
};

struct stretch_joiner {
    struct graphs *graphs;
    LIST_OF(struct held) held;
    LIST_OF(struct stretch_group) stretches;
};

struct stretch_joiner *stretch_joiner_new(struct graphs *graphs)
{
    struct stretch_joiner *joiner = heap_new(1, sizeof *joiner);
    joiner->graphs = graphs;
    return joiner;
}

static int compare_held(const void *left, const void *right)
{
    const struct held *a = left, *b = right;
    if (a->group != b->group)
        return order_of(a->group, b->group);
    return order_of(a->command->sequence, b->command->sequence);
}

static int compare_tokens(const void *left, const void *right)
{
    return order_of((*(struct stretch_group *const *)left)->tokens,
                    (*(struct stretch_group *const *)right)->tokens);
}

static void mark_repeats(struct stretch_joiner *joiner)
{
    size_t count = joiner->stretches.count;
    AUTO_FREE struct stretch_group **sorted = heap_new(count, sizeof(struct stretch_group *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = &joiner->stretches.items[i];
    qsort(sorted, count, sizeof(struct stretch_group *), compare_tokens);
    for (size_t i = 0; i + REPEATS_OF_A_ROUND <= count; i++)
        for (size_t k = 0; k < REPEATS_OF_A_ROUND; k++)
            sorted[i + k]->repeats |=
                sorted[i]->tokens == sorted[i + REPEATS_OF_A_ROUND - 1]->tokens;
}

static size_t root_of(struct stretch_joiner *joiner, size_t stretch)
{
    struct stretch_group *all = joiner->stretches.items;
    while (all[stretch].parent != stretch)
        stretch = all[stretch].parent = all[all[stretch].parent].parent;
    return stretch;
}

/* Among commands that are ordered by sequence; `count` if it is not there. */
static size_t place_of(const struct held *held, size_t count, uint64_t sequence)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (held[middle].command->sequence < sequence)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && held[low].command->sequence == sequence ? low : count;
}

static void join(struct stretch_joiner *joiner, size_t stretch, size_t other)
{
    struct stretch_group *all = joiner->stretches.items;
    if (all[stretch].repeats || all[other].repeats)
        return;
    size_t a = root_of(joiner, stretch), b = root_of(joiner, other);
    all[a > b ? a : b].parent = a > b ? b : a;
}

static void count_run(struct stretch_joiner *joiner, const struct held *held, size_t count)
{
    struct opencl_command *commands[LOOSE_MAX];
    for (size_t i = 0; i < count; i++)
        commands[i] = held[i].command;
    graphs_add_run(joiner->graphs, commands, count, RUN_LOOSE, NULL);
}

void stretch_joiner_flush(struct stretch_joiner *joiner)
{
    struct held *held = joiner->held.items;
    size_t count = joiner->held.count;
    if (!count)
        return;
    mark_repeats(joiner);
    qsort(held, count, sizeof *held, compare_held);
    for (size_t i = 0; i < count; i++) {
        EACH_ITEM (link, held[i].command->links) {
            size_t writer = link->distance == ABSENT ? place_of(held, i, link->sequence) : i;
            if (writer < i)
                join(joiner, held[i].stretch, held[writer].stretch);
        }
    }
    for (size_t i = 0; i < count; i++)
        held[i].group = root_of(joiner, held[i].stretch);
    qsort(held, count, sizeof *held, compare_held);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && end - first < LOOSE_MAX && held[end].group == held[first].group)
            end++;
        count_run(joiner, held + first, end - first);
    }
    joiner->held.count = joiner->stretches.count = 0;
}

void stretch_joiner_add(struct stretch_joiner *joiner, struct opencl_command *const *commands,
                        size_t count)
{
    struct stretch_group stretch = {0, joiner->stretches.count};
    for (size_t i = 0; i < count; i++) {
        stretch.tokens = hash_step(stretch.tokens, commands[i]->token);
        LIST_APPEND(joiner->held, (struct held){commands[i], stretch.parent});
    }
    LIST_APPEND(joiner->stretches, stretch);
    if (joiner->held.count >= HELD_MAX)
        stretch_joiner_flush(joiner);
}

void stretch_joiner_finish(struct stretch_joiner *joiner)
{
    stretch_joiner_flush(joiner);
    free(joiner->held.items);
    free(joiner->stretches.items);
    free(joiner);
}
