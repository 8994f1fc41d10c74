#include "daemon/analysis/memory.h"

#include "daemon/scope.h"
#include "daemon/table.h"

struct life {
    size_t root;        /* the operand whose memory it shares, or itself */
    size_t first, last; /* places in the graph's order */
    bool is_used;
};

struct change {
    size_t place, operand;
    bool begins;
};

/* Operands that start at one place of one buffer. */
struct site {
    UT_hash_handle hh;
    uint64_t key[2];
    uint64_t users, bytes;
};

static void trace_lives(const struct graph *graph, struct life *lives)
{
    for (size_t i = 0; i < graph->operands.count; i++)
        lives[i].root = i;
    for (size_t place = 0; place < graph->order.count; place++) {
        const struct node *node = &graph->nodes.items[graph->order.items[place]];
        EACH_ITEM (input, node->inputs) {
            struct life *life = &lives[lives[*input].root];
            life->last = place > life->last ? place : life->last;
            life->is_used = true;
        }
        EACH_ITEM (output, node->outputs) {
            if (node->kind == NODE_VIEW && node->inputs.count)
                lives[*output].root = lives[node->inputs.items[0]].root;
            else
                lives[*output] = (struct life){*output, place, place, true};
            if (graph->operands.items[*output].role == ROLE_OUTPUT)
                lives[lives[*output].root].last = graph->order.count;
        }
    }
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    return a->place != b->place ? (a->place > b->place) - (a->place < b->place)
                                : b->begins - a->begins;
}

static struct site *site_of(struct site **sites, const struct operand *operand, size_t index)
{
    bool is_placed = operand->buffer != ABSENT && operand->offset != ABSENT;
    const uint64_t key[2] = {is_placed ? operand->buffer : ABSENT,
                             is_placed ? operand->offset : index};
    struct site *site;
    HASH_FIND(hh, *sites, key, sizeof key, site);
    if (!site) {
        site = heap_new(1, sizeof *site);
        memcpy(site->key, key, sizeof key);
        HASH_ADD(hh, *sites, key, sizeof key, site);
    }
    return site;
}

uint64_t memory_peak_bytes(const struct graph *graph)
{
    AUTO_FREE struct life *lives = heap_new(graph->operands.count, sizeof *lives);
    AUTO_FREE struct change *changes = heap_new(2 * graph->operands.count, sizeof *changes);
    size_t count = 0;
    trace_lives(graph, lives);
    for (size_t i = 0; i < graph->operands.count; i++) {
        const struct operand *operand = &graph->operands.items[i];
        if (lives[i].is_used && operand->bytes != ABSENT && operand->role != ROLE_CONSTANT &&
            operand->role != ROLE_STATE) {
            changes[count++] = (struct change){lives[i].first, i, true};
            changes[count++] = (struct change){lives[i].last, i, false};
        }
    }
    qsort(changes, count, sizeof *changes, compare_changes);

    struct site *sites = NULL;
    uint64_t live_bytes = 0, peak_bytes = 0;
    for (const struct change *change = changes; change < changes + count; change++) {
        const struct operand *operand = &graph->operands.items[change->operand];
        struct site *site = site_of(&sites, operand, change->operand);
        site->users += change->begins ? 1 : ABSENT;
        uint64_t bytes = !site->users                                     ? 0
                         : change->begins && operand->bytes > site->bytes ? operand->bytes
                                                                          : site->bytes;
        live_bytes += bytes - site->bytes;
        site->bytes = bytes;
        peak_bytes = live_bytes > peak_bytes ? live_bytes : peak_bytes;
    }
    TABLE_FREE(sites, NO_FINI);
    return peak_bytes;
}
