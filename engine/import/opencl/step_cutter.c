#include "engine/import/opencl/step_cutter.h"

#include "engine/import/opencl/pattern_finder.h"

enum {
    KNOWN_MAX = 256,
    KNOWN_SLOTS_MAX = 1 << 18,
    TRIED_MAX = 16, /* Older patterns are only recognised once they have been found again. */
    MANY_STEPS = 8,
    FEW_STEPS = 3,
    DEPTH_MAX = 64, /* Of searches within what earlier loops have left. */
};

struct cutter {
    struct known_patterns *known;
    struct stretch window;
    enum patience patience;
    struct steps *steps;
};

/* Commands that are in no step. */
struct hole {
    size_t start, end;
    bool is_within; /* It has steps on both sides. */
};

struct holes {
    struct hole *items;
    size_t count, capacity;
};

void known_patterns_fini(struct known_patterns *known)
{
    EACH_ITEM (pattern, *known)
        pattern_release(*pattern);
    free(known->items);
}

static void remove_known(struct known_patterns *known, size_t place)
{
    known->slots -= known->items[place]->slots.count;
    memmove(known->items + place, known->items + place + 1,
            (--known->count - place) * sizeof(struct pattern *));
}

void known_patterns_trim(struct known_patterns *known)
{
    while (known->count > KNOWN_MAX || known->slots > KNOWN_SLOTS_MAX) {
        struct pattern *oldest = known->items[0];
        remove_known(known, 0);
        pattern_release(oldest);
    }
}

/* Makes the known pattern with that core the latest, and returns it; or else this one. */
static struct pattern *remember(struct known_patterns *known, struct pattern *pattern)
{
    size_t place = known->count;
    while (place && known->items[place - 1]->token != pattern->token)
        place--;
    if (place) {
        pattern = known->items[place - 1];
        remove_known(known, place - 1);
    } else {
        pattern->references++;
    }
    known->slots += pattern->slots.count;
    LIST_APPEND(*known, pattern);
    return pattern;
}

/* Adds what the pattern's steps leave of the hole to `left`. False if it has none there. */
static bool claim(struct cutter *cutter, struct pattern *pattern, struct hole hole,
                  enum burst_rule rule, struct holes *left)
{
    struct steps *steps = cutter->steps;
    size_t first = steps->count, at = hole.start;
    pattern_find_steps(pattern, stretch_part(cutter->window, hole.start, hole.end), hole.start,
                       rule, steps);
    if (steps->count > first && !pattern->examples.count)
        pattern_take_examples(
            pattern, cutter->window,
            (struct steps){.items = steps->items + first, .count = steps->count - first});
    for (size_t i = first; i <= steps->count; i++) {
        size_t end = i < steps->count ? steps->items[i].start : hole.end;
        if (end > at)
            LIST_APPEND(*left, (struct hole){.start = at,
                                             .end = end,
                                             .is_within = (at || hole.is_within) &&
                                                          end < cutter->window.count});
        at = i < steps->count ? end + steps->items[i].count : at;
    }
    return steps->count > first;
}

/* A single kernel outside a loop is more likely set-up than a step. */
static void claim_in_all(struct cutter *cutter, struct pattern *pattern, enum burst_rule rule,
                         struct holes *holes)
{
    struct holes left = {0};
    EACH_ITEM (hole, *holes) {
        bool is_open = cutter->patience != PATIENCE_NONE && hole->end == cutter->window.count;
        bool is_lax =
            !is_open && pattern->has_kernel && (hole->is_within || pattern->core_count > 1);
        if (rule == BURST_ANY && !is_lax)
            LIST_APPEND(left, *hole);
        else
            claim(cutter, pattern, *hole, rule, &left);
    }
    free(holes->items);
    *holes = left;
}

/* The longer step comes first, since a shorter one can be a part of it. */
static int compare_cores(const void *left, const void *right)
{
    const struct pattern *a = *(struct pattern *const *)left, *b = *(struct pattern *const *)right;
    return a->core_count != b->core_count ? order_of(b->core_count, a->core_count)
                                          : order_of(a->token, b->token);
}

static void claim_known(struct cutter *cutter, enum burst_rule rule, struct holes *holes)
{
    struct pattern *tried[TRIED_MAX];
    size_t count = least_of(cutter->known->count, TRIED_MAX);
    if (!count || !holes->count)
        return;
    memcpy(tried, cutter->known->items + cutter->known->count - count,
           count * sizeof(struct pattern *));
    qsort(tried, count, sizeof(struct pattern *), compare_cores);
    for (size_t i = 0; i < count && holes->count; i++)
        claim_in_all(cutter, tried[i], rule, holes);
}

static bool is_believed(const struct cutter *cutter, const struct loop *loop, struct hole hole,
                        bool is_open)
{
    size_t count = hole.end - hole.start;
    /* A chore can come on a few steps in a row. */
    if (hole.is_within && loop->steps < MANY_STEPS)
        EACH_ITEM (known, *cutter->known)
            EACH_ITEM (slot, loop->pattern->slots)
                if (slot->token == (*known)->slots.items->token &&
                    (*known)->token != loop->pattern->token)
                    return false;
    if (!is_open)
        return true;
    bool goes_on = count - loop->end < loop->pattern->slots.count;
    return (loop->steps >= MANY_STEPS && goes_on && !loop->may_be_layers) ||
           (cutter->patience == PATIENCE_LITTLE && loop->steps >= FEW_STEPS &&
            2 * loop->covered >= count);
}

/* Returns whether it has found any. A new pattern can also have steps in the other holes. */
static bool learn_in_all(struct cutter *cutter, struct holes *holes, struct holes *settled)
{
    struct holes left = {0};
    size_t known_before = cutter->known->count;
    bool has_found = false;
    EACH_ITEM (hole, *holes) {
        bool is_open = cutter->patience != PATIENCE_NONE && hole->end == cutter->window.count;
        bool is_claimed = false;
        for (size_t i = greatest_of(known_before, excess_of(cutter->known->count, TRIED_MAX));
             i < cutter->known->count && !is_claimed; i++)
            left.count -= !(is_claimed = claim(cutter, cutter->known->items[i], *hole,
                                               BURST_CONVINCING, &left));
        struct loop loop =
            is_claimed || hole->end - hole->start < FEW_STEPS ||
                    (is_open && cutter->patience == PATIENCE_ALL)
                ? (struct loop){0}
                : pattern_find(stretch_part(cutter->window, hole->start, hole->end), is_open);
        if (loop.pattern && is_believed(cutter, &loop, *hole, is_open))
            left.count -= !(is_claimed = claim(cutter, remember(cutter->known, loop.pattern), *hole,
                                               BURST_CONVINCING, &left));
        pattern_release(loop.pattern);
        if (!is_claimed)
            LIST_APPEND(*settled, *hole);
        has_found |= is_claimed;
    }
    free(holes->items);
    *holes = left;
    return has_found;
}

static int compare_starts(const void *left, const void *right)
{
    return order_of(((const struct step *)left)->start, ((const struct step *)right)->start);
}

/* So that a slow loop is not held back by one chore. */
static void claim_if_most(struct cutter *cutter, struct pattern *pattern, struct hole hole)
{
    struct stretch stretch = stretch_part(cutter->window, hole.start, hole.end);
    size_t first = cutter->steps->count;
    if (hole.end == cutter->window.count &&
        3 * pattern_find_steps(pattern, stretch, hole.start, BURST_ANY, cutter->steps) <
            2 * stretch.count)
        cutter->steps->count = first;
}

void steps_cut(struct known_patterns *known, struct stretch window, struct pattern *continued,
               enum patience patience, struct steps *steps)
{
    struct cutter cutter = {.known = known, .window = window, .patience = patience, .steps = steps};
    struct holes holes = {0}, settled = {0};
    struct hole whole = {.end = window.count, .is_within = continued};
    steps->count = 0;
    if (continued)
        claim(&cutter, continued, whole, BURST_CONTINUED, &holes);
    else if (window.count)
        LIST_APPEND(holes, whole);
    if (!holes.count ||
        (holes.count == 1 && patience == PATIENCE_ALL && holes.items->end == window.count)) {
        free(holes.items);
        return;
    }
    claim_known(&cutter, BURST_CONVINCING, &holes);
    for (size_t depth = 0; depth < DEPTH_MAX && learn_in_all(&cutter, &holes, &settled);)
        depth++;
    LIST_EXTEND(settled, holes.items, holes.count);
    claim_known(&cutter, BURST_ANY, &settled);
    if (continued && patience != PATIENCE_ALL && patience != PATIENCE_NONE)
        EACH_ITEM (hole, settled)
            claim_if_most(&cutter, continued, *hole);
    LIST_SORT(*steps, compare_starts);
    free(holes.items);
    free(settled.items);
}
