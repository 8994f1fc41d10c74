#include "engine/import/opencl/step_dataflow.h"

#include "engine/base/scope.h"

enum { GATHERED_COMMANDS_MAX = 256, COMPARED_STEPS_MAX = 64, PERIOD_MAX = 256, PERIODS_MIN = 3 };

static uint64_t hash_of(const struct use *use)
{
    return hash_step(use->allocation->key, use->offset);
}

static bool is_core(const struct step *step, const struct opencl_command *command)
{
    return command->slot != STRAY && !step->pattern->slots.items[command->slot].is_optional;
}

/* The memory that both steps use at the same places, whatever its order. Swapped buffers and fresh
 * ones thus make no difference. */
static uint64_t common_memory(struct stretch stretch, const struct step *a, const struct step *b)
{
    uint64_t sum = 0;
    for (size_t i = a->start, k = b->start; i < a->start + a->count && k < b->start + b->count;) {
        const struct opencl_command *left = stretch.commands[i], *right = stretch.commands[k];
        bool is_pair = is_core(a, left) && is_core(b, right);
        for (size_t n = 0; is_pair && n < left->uses.count && n < right->uses.count; n++)
            if (hash_of(&left->uses.items[n]) == hash_of(&right->uses.items[n]))
                sum += hash_of(&left->uses.items[n]);
        i += is_pair || !is_core(a, left);
        k += is_pair || !is_core(b, right);
    }
    return sum;
}

bool dataflow_has_memory_by_place(struct stretch stretch, const struct step *steps, size_t count)
{
    uint64_t last = common_memory(stretch, &steps[count - 1], &steps[2 * count - 1]);
    for (size_t i = 0; i + 1 < count; i++)
        if (common_memory(stretch, &steps[i], &steps[count + i]) == last)
            return false;
    return true;
}

bool dataflow_has_own_memory(struct stretch stretch, struct steps steps)
{
    uint64_t sums[COMPARED_STEPS_MAX] = {0}, first = stretch.commands[steps.items->start]->sequence;
    size_t count = least_of(steps.count, COMPARED_STEPS_MAX);
    for (size_t i = 0; i < count; i++) {
        for (size_t at = steps.items[i].start; at < steps.items[i].start + steps.items[i].count;
             at++)
            EACH_ITEM (use, stretch.commands[at]->uses)
                sums[i] += use->allocation->made_before <= first ? hash_of(use) : 0;
        for (size_t k = 0; k < i; k++)
            if (sums[k] == sums[i])
                return false;
    }
    return true;
}

static bool is_within(struct stretch stretch, const struct step *step, uint64_t sequence)
{
    return commands_find(stretch.commands + step->start, step->count, sequence) < step->count;
}

bool dataflow_is_chained(struct stretch stretch, const struct step *steps, size_t count)
{
    const struct step *last = &steps[count - 1];
    for (size_t at = last->start; at < last->start + last->count; at++) {
        const struct opencl_command *command = stretch.commands[at];
        EACH_ITEM (link, command->links)
            if (link->use != ORDERING && command->uses.items[link->use].access == ACCESS_READ &&
                link->bytes && is_within(stretch, last - 1, link->sequence))
                return true;
    }
    return false;
}

bool dataflow_is_gathered(struct stretch stretch, struct steps steps)
{
    const struct step *last = &steps.items[steps.count - 1];
    size_t end = last->start + last->count, read = 0;
    if (end == stretch.count || end - steps.items->start > GATHERED_COMMANDS_MAX ||
        stretch.commands[end]->is_inner_loop || !command_is_kernel(stretch.commands[end]))
        return false;
    EACH_ITEM (step, steps) {
        bool is_read = false;
        EACH_ITEM (link, stretch.commands[end]->links)
            is_read |= link->bytes && is_within(stretch, step, link->sequence);
        read += is_read;
    }
    return read > 2 && 2 * read > steps.count;
}

static uint64_t hash_edges(struct stretch stretch, const struct step *step)
{
    const struct work_size *size = &stretch.commands[step->start]->work_size;
    /* A lone kernel whose sizes go round is the levels of a pyramid, or the stages of a reduction.
     */
    uint64_t hash = step->count == 1 ? numbers_product(size->global, size->dimensions) : 0;
    for (size_t i = 0; i < step->count; i++)
        EACH_ITEM (link, stretch.commands[step->start + i]->links)
            if (link->distance <= step->count)
                hash = hash_step(hash_step(hash, i << 32 | link->use),
                                 link->distance << 32 | link->writer_use);
    return hash;
}

size_t dataflow_period(struct stretch stretch, struct steps steps)
{
    size_t count = 1;
    while (count < steps.count && !steps.items[count].starts_burst)
        count++;
    AUTO_FREE uint64_t *hashes = heap_new(count, sizeof *hashes);
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_edges(stretch, &steps.items[i]);
    for (size_t period = 1; period <= PERIOD_MAX && period * PERIODS_MIN <= count; period++) {
        size_t at = 1;
        while (at + period < count && hashes[at] == hashes[at + period])
            at++;
        if (at + period >= count)
            return period;
    }
    return 1;
}

size_t dataflow_best_start(struct stretch stretch, size_t period, size_t left_over)
{
    /* By how much the links that cross a place differ from those that cross the one before. */
    AUTO_FREE int64_t *changes = heap_new(2 * period + 1, sizeof *changes);
    for (size_t i = 0; i < period; i++) {
        EACH_ITEM (link, stretch.commands[i]->links) {
            if (link->distance >= period)
                continue;
            changes[period + i - link->distance + 1]++;
            changes[period + i + 1]--;
        }
    }
    for (size_t i = 1; i <= 2 * period; i++)
        changes[i] += changes[i - 1];
    size_t best = 0;
    for (size_t start = 1; start <= left_over; start++)
        if (changes[start] + changes[period + start] < changes[best] + changes[period + best])
            best = start;
    return best;
}
