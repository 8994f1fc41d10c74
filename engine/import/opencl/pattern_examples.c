/* Gives a new pattern one command for each node. No single step need have them all. */
#include "engine/import/opencl/pattern.h"

enum { VARIANTS_MAX = 256 };

struct variant {
    uint64_t hash;
    const struct step *step;
};

void pattern_add_link(struct opencl_command *example, struct link link)
{
    size_t place = 0;
    for (; place < example->links.count && example->links.items[place].use <= link.use; place++) {
        const struct link *known = &example->links.items[place];
        if (known->use == link.use && known->distance == link.distance &&
            known->writer_use == link.writer_use)
            return;
    }
    LIST_APPEND(example->links, link);
    memmove(example->links.items + place + 1, example->links.items + place,
            (example->links.count - 1 - place) * sizeof link);
    example->links.items[place] = link;
}

static uint32_t node_of(const struct pattern *pattern, const struct opencl_command *command)
{
    return command->slot == STRAY ? STRAY : pattern->slots.items[command->slot].node;
}

/* `before` is the step before, or none. What only a chore writes does not replace the other inputs.
 */
static void take_step(struct pattern *pattern, struct stretch step, struct stretch before)
{
    for (size_t i = 0; i < step.count; i++) {
        const struct opencl_command *command = step.commands[i];
        uint32_t node = node_of(pattern, command);
        if (node == STRAY)
            continue;
        struct opencl_command **example = &pattern->examples.items[node];
        bool is_new = !*example;
        *example = is_new ? command_copy(command) : *example;
        EACH_ITEM (known, command->links) {
            struct link link = *known;
            size_t writer = commands_find(step.commands, i, link.sequence);
            if (writer < i && node_of(pattern, step.commands[writer]) < node)
                link.distance = node - node_of(pattern, step.commands[writer]);
            else if (commands_find(before.commands, before.count, link.sequence) < before.count)
                link.distance = node + 1;
            else
                link.distance = ABSENT;
            link.bytes = is_new || link.distance > node ? link.bytes : 0;
            if (is_new || link.distance != ABSENT)
                pattern_add_link(*example, link);
        }
    }
}

static int compare_variants(const void *left, const void *right)
{
    const struct step *a = ((const struct variant *)left)->step,
                      *b = ((const struct variant *)right)->step;
    return a->count != b->count ? order_of(a->count, b->count) : order_of(a->start, b->start);
}

static struct stretch commands_of(struct stretch stretch, const struct step *step)
{
    return stretch_part(stretch, step->start, step->start + step->count);
}

/* An optional slot that none of these steps has filled gets no node, and stays empty. */
static void number_nodes(struct pattern *pattern, struct stretch stretch, struct steps steps)
{
    EACH_ITEM (slot, pattern->slots)
        slot->node = STRAY;
    EACH_ITEM (step, steps)
        for (size_t i = step->start; i < step->start + step->count; i++)
            if (stretch.commands[i]->slot != STRAY && !stretch.commands[i]->is_inner_loop)
                pattern->slots.items[stretch.commands[i]->slot].node = 0;
    EACH_ITEM (slot, pattern->slots) {
        if (slot->node == STRAY) {
            slot->token = slot->is_optional ? 0 : slot->token; /* No command has that token. */
            continue;
        }
        slot->node = (uint32_t)pattern->examples.count;
        LIST_APPEND(pattern->examples, NULL);
    }
}

/* The first step of a burst reads what came before the loop, so another of its kind is preferred.
 */
void pattern_take_examples(struct pattern *pattern, struct stretch stretch, struct steps steps)
{
    LIST_OF(struct variant) variants = {0};
    number_nodes(pattern, stretch, steps);
    for (int is_first = 0; is_first <= 1; is_first++) {
        EACH_ITEM (step, steps) {
            if (step->starts_burst != is_first)
                continue;
            uint64_t hash = 0;
            for (size_t i = 0; i < step->count; i++)
                hash = hash_step(hash, stretch.commands[step->start + i]->slot);
            size_t known = 0;
            while (known < variants.count && known < VARIANTS_MAX &&
                   variants.items[known].hash != hash)
                known++;
            if (known == variants.count || known == VARIANTS_MAX)
                LIST_APPEND(variants, (struct variant){.hash = hash, .step = step});
        }
    }
    LIST_SORT(variants, compare_variants);
    EACH_ITEM (variant, variants)
        take_step(pattern, commands_of(stretch, variant->step),
                  variant->step->starts_burst ? (struct stretch){0}
                                              : commands_of(stretch, variant->step - 1));
    free(variants.items);
}
