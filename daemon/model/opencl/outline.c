#include "daemon/model/opencl/outline.h"

#include <xxhash.h>

void outline_fini(struct outline *outline)
{
    free(outline->operands.items);
    free(outline->edges.items);
    free(outline->externals.items);
}

static uint64_t add_operand(struct outline *outline, const struct use *use, bool external)
{
    LIST_APPEND(outline->operands, (struct outline_operand){use, external, false});
    return outline->operands.count - 1;
}

/* Commands that read the same range from before the run share one operand. */
static uint64_t external_for(struct outline *outline, const struct use *use)
{
    const struct row_opencl_command_uses *range = &use->range;
    const uint64_t key[] = {range->buffer, range->offset, range->bytes};
    for (size_t at = XXH3_64bits(key, sizeof key);; at++) {
        uint64_t *slot = &outline->externals.items[at & (outline->externals.count - 1)];
        if (!*slot)
            *slot = add_operand(outline, use, true) + 1;
        const struct row_opencl_command_uses *known =
            &outline->operands.items[*slot - 1].use->range;
        if (known->buffer == range->buffer && known->offset == range->offset &&
            known->bytes == range->bytes)
            return *slot - 1;
    }
}

static void clear(struct outline *outline, struct command *const *commands, size_t count)
{
    size_t uses = 0, slots = 1;
    for (size_t i = 0; i < count; i++)
        uses += commands[i]->use_count;
    while (slots <= 2 * uses)
        slots *= 2;
    outline->operands.count = outline->edges.count = outline->externals.count = 0;
    for (size_t i = 0; i < slots; i++)
        LIST_APPEND(outline->externals, 0);
}

static void add_edge(struct outline *outline, size_t node, size_t use, uint64_t operand,
                     bool is_output)
{
    LIST_APPEND(outline->edges,
                (struct outline_edge){(uint32_t)node, (uint32_t)use, (uint32_t)operand, is_output});
}

/* `reach` is how far back a writer counts as the round before. */
static void add_inputs(struct outline *outline, struct command *const *commands, size_t node,
                       size_t reach)
{
    const struct command *command = commands[node];
    size_t next_link = 0;
    for (size_t i = 0; i < command->use_count; i++) {
        const struct use *use = &command->uses[i];
        uint64_t bytes_from_within = 0;
        bool carried = false, has_certain_writer = false;
        for (; next_link < command->links.count && command->links.items[next_link].use == i;
             next_link++) {
            const struct link *link = &command->links.items[next_link];
            if (link->distance > node) {
                carried |= link->bytes && link->distance <= reach;
                continue;
            }
            const struct use *writer = &commands[node - link->distance]->uses[link->writer_use];
            add_edge(outline, node, i, writer->output, false);
            bytes_from_within += link->bytes;
            has_certain_writer |= use_writes_for_certain(writer);
        }
        /* Kernels that all may write a buffer may just as well share it, as they do weights. Its
         * certain writer is then before the run. */
        bool may_be_shared = use->range.access == ACCESS_MAY_WRITE && !has_certain_writer;
        if (use_reads(use) &&
            (!bytes_from_within || bytes_from_within < use->range.bytes || may_be_shared)) {
            uint64_t operand = external_for(outline, use);
            outline->operands.items[operand].carried |= carried;
            add_edge(outline, node, i, operand, false);
        }
    }
}

void outline_describe(struct outline *outline, struct command *const *commands, size_t count,
                      bool follows_round)
{
    clear(outline, commands, count);
    uint64_t tokens = 0;
    for (size_t node = 0; node < count; node++) {
        struct command *command = commands[node];
        add_inputs(outline, commands, node, follows_round ? node + count : 0);
        for (size_t i = 0; i < command->use_count; i++) {
            if (use_writes(&command->uses[i])) {
                command->uses[i].output = add_operand(outline, &command->uses[i], false);
                add_edge(outline, node, i, command->uses[i].output, true);
            }
        }
        tokens = XXH3_64bits_withSeed(&command->token, sizeof command->token, tokens);
    }
    outline->signature = XXH3_64bits_withSeed(
        outline->edges.items, outline->edges.count * sizeof *outline->edges.items, tokens);
}
