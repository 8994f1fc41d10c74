#include "engine/import/opencl/outline.h"

void outline_fini(struct outline *outline)
{
    free(outline->operands.items);
    free(outline->edges.items);
    free(outline->externals.items);
}

static uint64_t add_operand(struct outline *outline, struct opencl_command *const *commands,
                            size_t node, size_t use_index, bool external)
{
    LIST_RESERVE(outline->operands, outline->operands.count + 1);
    struct outline_operand *operand = &outline->operands.items[outline->operands.count];
    operand->use = &commands[node]->uses.items[use_index];
    operand->node = (uint32_t)node;
    operand->use_index = (uint32_t)use_index;
    operand->external = external;
    operand->carried = false;
    operand->written_by = NULL;
    return outline->operands.count++;
}

/* Commands that read the same range from before the run share one operand. */
static uint64_t external_for(struct outline *outline, struct opencl_command *const *commands,
                             size_t node, size_t use_index)
{
    const struct use *use = &commands[node]->uses.items[use_index];
    uint64_t hash = hash_step(hash_step(use->allocation->key, use->offset), use->bytes);
    for (size_t at = hash;; at++) {
        uint64_t *slot = &outline->externals.items[at & (outline->externals.count - 1)];
        if (!*slot)
            *slot = add_operand(outline, commands, node, use_index, true) + 1;
        const struct use *known = outline->operands.items[*slot - 1].use;
        if (known->allocation == use->allocation && known->offset == use->offset &&
            known->bytes == use->bytes)
            return *slot - 1;
    }
}

static void clear(struct outline *outline, struct opencl_command *const *commands, size_t count)
{
    size_t uses = 0, slots = 1;
    for (size_t i = 0; i < count; i++)
        uses += commands[i]->uses.count;
    while (slots <= 2 * uses)
        slots *= 2;
    outline->operands.count = outline->edges.count = 0;
    LIST_RESERVE(outline->externals, slots);
    outline->externals.count = slots;
    memset(outline->externals.items, 0, slots * sizeof *outline->externals.items);
}

static void add_edge(struct outline *outline, size_t node, size_t use, uint64_t operand,
                     enum edge_kind kind)
{
    LIST_APPEND(outline->edges,
                (struct outline_edge){(uint32_t)node, (uint32_t)use, (uint32_t)operand, kind});
    outline->signature =
        hash_step(outline->signature, node << 44 ^ use << 28 ^ operand << 2 ^ kind);
}

/* NULL if it is before the run. A forged capture can give two commands one number, so the command
 * that is found need not be the one that wrote. */
static const struct use *writer_of(struct opencl_command *const *commands, size_t node,
                                   const struct link *link)
{
    const struct opencl_command *writer =
        link->distance && link->distance <= node ? commands[node - link->distance] : NULL;
    return writer && link->writer_use < writer->uses.count &&
                   use_writes(&writer->uses.items[link->writer_use])
               ? &writer->uses.items[link->writer_use]
               : NULL;
}

/* `reach` is how far back a writer counts as the round before. */
static void add_inputs(struct outline *outline, struct opencl_command *const *commands, size_t node,
                       size_t reach)
{
    const struct opencl_command *command = commands[node];
    size_t next_link = 0;
    for (size_t i = 0; i < command->uses.count; i++) {
        const struct use *use = &command->uses.items[i];
        uint64_t bytes_from_within = 0;
        bool carried = false, has_certain_writer = false;
        const char *written_by = NULL;
        for (; next_link < command->links.count && command->links.items[next_link].use == i;
             next_link++) {
            const struct link *link = &command->links.items[next_link];
            const struct use *writer = writer_of(commands, node, link);
            if (!writer) {
                carried |= link->bytes && link->distance <= reach;
                written_by = written_by ? written_by : link->op;
                continue;
            }
            add_edge(outline, node, i, writer->output, EDGE_INPUT);
            bytes_from_within += link->bytes;
            has_certain_writer |= use_writes_for_certain(writer);
        }
        /* Kernels that all may write a buffer may just as well share it, as they do weights. Its
         * certain writer is then before the run. */
        bool may_be_shared = use->access == ACCESS_MAY_WRITE && !has_certain_writer;
        if (use_reads(use) &&
            (!bytes_from_within || bytes_from_within < use->bytes || may_be_shared)) {
            uint64_t operand = external_for(outline, commands, node, i);
            outline->operands.items[operand].carried |= carried;
            if (written_by)
                outline->operands.items[operand].written_by = written_by;
            add_edge(outline, node, i, operand, EDGE_INPUT);
        }
    }
    for (; next_link < command->links.count; next_link++)
        if (command->links.items[next_link].distance - 1 < node)
            add_edge(outline, node, 0, node - command->links.items[next_link].distance,
                     EDGE_ORDERING);
}

void outline_describe(struct outline *outline, struct opencl_command *const *commands, size_t count,
                      bool follows_round)
{
    clear(outline, commands, count);
    outline->signature = 0;
    for (size_t node = 0; node < count; node++) {
        struct opencl_command *command = commands[node];
        add_inputs(outline, commands, node, follows_round ? node + count : 0);
        for (size_t i = 0; i < command->uses.count; i++) {
            if (use_writes(&command->uses.items[i])) {
                command->uses.items[i].output = add_operand(outline, commands, node, i, false);
                add_edge(outline, node, i, command->uses.items[i].output, EDGE_OUTPUT);
            }
        }
        outline->signature = hash_step(outline->signature, command->token);
    }
}
