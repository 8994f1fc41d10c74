/* Gives ids to the buffers that a capture's dumps show. */
#include "engine/analysis/totals.h"

struct known_buffer {
    UT_hash_handle hh;
    uint64_t key;
    size_t id;
    bool holds_state, holds_other;
};

static struct known_buffer *entry_for(struct totals *totals, struct known_buffer **known,
                                      struct buffer *buffer)
{
    uint64_t key = hash_text(buffer->key, buffer->runtime);
    struct known_buffer *found;
    HASH_FIND(hh, *known, &key, sizeof key, found);
    if (!found) {
        found = heap_new(1, sizeof *found);
        found->key = key;
        found->id = totals->buffers.count;
        HASH_ADD(hh, *known, key, sizeof key, found);
        LIST_APPEND(totals->buffers, (struct listed_buffer){.buffer = buffer, .use = buffer->use});
    }
    return found;
}

/* Where a runtime has no word for state, that is a buffer all of whose leaves are state. */
static void note_operand(struct totals *totals, struct known_buffer *found,
                         const struct operand *operand)
{
    struct listed_buffer *listed = &totals->buffers.items[found->id];
    if (!listed->buffer->may_be_state || operand->producer != ABSENT)
        return;
    *(operand->role == ROLE_STATE ? &found->holds_state : &found->holds_other) = true;
    listed->use = found->holds_state && !found->holds_other ? BUFFER_USE_STATE : BUFFER_USE_UNKNOWN;
}

void totals_list_buffers(struct totals *totals)
{
    struct known_buffer *known = NULL;
    EACH_ITEM (item, totals->graphs) {
        struct graph_totals *sums = *item;
        for (size_t i = 0; i < sums->graph->operands.count; i++) {
            struct buffer *buffer = graph_extent(sums, i)->buffer;
            if (!buffer)
                continue;
            struct known_buffer *found = entry_for(totals, &known, buffer);
            sums->operands[i].buffer = found->id;
            note_operand(totals, found, &sums->graph->operands.items[i]);
        }
    }
    EACH_ITEM (buffer, totals->other_buffers)
        entry_for(totals, &known, *buffer);
    HASH_TABLE_FREE(known, NO_FINI);
}
