#include "engine/import/opencl/pattern.h"

#include "engine/import/opencl/stages.h"

/* docs/opencl.md repeats the first three. Fewer repeats are more likely a graph's own structure:
 * two layers, or a few uploads. */
enum {
    STEPS_MIN = 3,
    TWO_STEPS_CORE_MIN = 3,
    TRANSFERS_MIN = 64,
    STRAYS_MAX = 32,
    STRAY_STEPS_MAX = 4, /* In a row. If every step has them, they belong to another pattern. */
    LOOKAHEAD = 16,
    CHEAP_FAILURE_MAX = 64,
};

struct pattern *pattern_new(void)
{
    struct pattern *pattern = heap_new(1, sizeof *pattern);
    pattern->references = 1;
    return pattern;
}

void pattern_release(struct pattern *pattern)
{
    if (!pattern || --pattern->references)
        return;
    step_graph_free(pattern->graph);
    joint_release(pattern->joint);
    EACH_ITEM (example, pattern->examples)
        command_free_copy(*example);
    free(pattern->examples.items);
    free(pattern->slots.items);
    free(pattern);
}

void pattern_complete(struct pattern *pattern)
{
    uint64_t previous = 0;
    pattern->core_count = pattern->token = 0;
    EACH_ITEM (slot, pattern->slots)
        previous = slot->is_optional ? previous : slot->token;
    EACH_ITEM (slot, pattern->slots) {
        if (slot->is_optional)
            continue;
        pattern->core_count++;
        pattern->token += hash_step(hash_step(0, previous), slot->token);
        previous = slot->token;
    }
}

/* Where a token can go, from some slot on. Each is the number of slots if there is no such place.
 */
struct places {
    size_t optional, core;
};

static inline struct places places_for(const struct pattern *pattern, size_t at, uint64_t token)
{
    const struct slot *slots = pattern->slots.items;
    size_t count = pattern->slots.count, optional = count;
    for (; at < count && slots[at].is_optional; at++)
        optional = optional == count && slots[at].token == token ? at : optional;
    return (struct places){.optional = optional, .core = at};
}

static bool is_at(const struct pattern *pattern, size_t at, uint64_t token)
{
    return at < pattern->slots.count && pattern->slots.items[at].token == token;
}

/* How many commands fit from that slot on, also into the next steps. */
static size_t count_fitting(const struct pattern *pattern, size_t at, struct stretch stretch,
                            bool goes_round)
{
    size_t fitted = 0, count = pattern->slots.count;
    while (fitted < stretch.count) {
        uint64_t token = stretch.commands[fitted]->token;
        struct places places = places_for(pattern, at, token);
        if (is_at(pattern, places.core, token) || places.optional < count) {
            at = (is_at(pattern, places.core, token) ? places.core : places.optional) + 1;
            fitted++;
        } else if (places.core == count && at && goes_round) {
            at = 0;
        } else {
            break;
        }
    }
    return fitted;
}

size_t pattern_count_start(const struct pattern *pattern, struct stretch stretch)
{
    return count_fitting(pattern, 0, stretch, false);
}

/* A chore can use a kernel that the step has too. What follows tells them apart. */
static bool fits_optional_better(const struct pattern *pattern, struct places places,
                                 struct stretch rest)
{
    rest.count = least_of(rest.count, LOOKAHEAD);
    size_t without = count_fitting(pattern, places.core, rest, true);
    return !without || 1 + count_fitting(pattern, places.optional + 1,
                                         stretch_part(rest, 1, rest.count), true) >
                           without;
}

/* On failure, the step's count says how far it came. */
static bool match(struct pattern *pattern, struct stretch stretch, struct step *step)
{
    size_t count = pattern->slots.count, at = 0, strays = 0, core_filled = 0;
    uint64_t first_core = 0;
    *step = (struct step){.pattern = pattern};
    for (; step->count < stretch.count && at < count; step->count++) {
        struct opencl_command *command = stretch.commands[step->count];
        struct places places = places_for(pattern, at, command->token);
        if (places.optional < count &&
            fits_optional_better(pattern, places,
                                 stretch_part(stretch, step->count, stretch.count))) {
            at = (command->slot = (uint32_t)places.optional) + 1;
            step->has_chore = true;
        } else if (is_at(pattern, places.core, command->token)) {
            at = (command->slot = (uint32_t)places.core) + 1;
            first_core = core_filled++ ? first_core : command->token;
        } else if (places.core < count && core_filled && command->token != first_core &&
                   !command->is_inner_loop &&
                   strays++ < least_of(pattern->core_count, STRAYS_MAX)) {
            command->slot = STRAY;
            step->has_stray = true;
        } else {
            break;
        }
    }
    return core_filled == pattern->core_count;
}

static bool is_convincing(const struct pattern *pattern, size_t steps)
{
    if (!pattern->has_kernel)
        return steps >= 2 && steps * pattern->core_count >= TRANSFERS_MIN;
    return steps >= STEPS_MIN || (steps == 2 && pattern->core_count >= TWO_STEPS_CORE_MIN);
}

/* Returns where it ends; or if it has no step, how far the attempt came. */
static size_t follow_burst(struct pattern *pattern, struct stretch stretch, size_t start,
                           size_t offset, struct steps *steps, size_t *clean)
{
    size_t first = steps->count, at = start, with_strays = 0;
    struct step step = {0};
    for (*clean = 0;
         at < stretch.count && match(pattern, stretch_part(stretch, at, stretch.count), &step);
         at += step.count) {
        with_strays = step.has_stray ? with_strays + 1 : 0;
        if (with_strays > STRAY_STEPS_MAX) {
            steps->count -= STRAY_STEPS_MAX;
            return steps->items[steps->count].start - offset;
        }
        step.start = offset + at;
        step.starts_burst = steps->count == first;
        *clean += !step.has_stray;
        LIST_APPEND(*steps, step);
    }
    return steps->count > first ? at : start + step.count;
}

size_t pattern_find_steps(struct pattern *pattern, struct stretch stretch, size_t offset,
                          enum burst_rule rule, struct steps *steps)
{
    size_t covered = 0;
    for (size_t start = 0, clean; start < stretch.count;) {
        size_t first = steps->count,
               end = follow_burst(pattern, stretch, start, offset, steps, &clean);
        if (steps->count > first && (rule == BURST_ANY || (rule == BURST_CONTINUED && !start) ||
                                     is_convincing(pattern, clean))) {
            covered += end - start;
            start = end;
        } else {
            steps->count = first;
            /* Trying again at each command of a long failure would take quadratic time. */
            start += end - start > CHEAP_FAILURE_MAX ? (end - start) / 4 : 1;
        }
    }
    return covered;
}
