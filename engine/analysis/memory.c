#include "engine/analysis/memory.h"

#include "engine/base/hash_table.h"
#include "engine/base/scope.h"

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
    size_t operand; /* the latest to begin there */
};

static bool is_passing(const struct graph_totals *sums, size_t operand)
{
    enum role role = sums->operands[operand].role;
    return graph_extent(sums, operand)->bytes != ABSENT && role != ROLE_CONSTANT &&
           role != ROLE_STATE;
}

static bool is_placed(const struct graph_totals *sums, size_t operand)
{
    return graph_extent(sums, operand)->buffer && graph_extent(sums, operand)->offset != ABSENT;
}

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
            uint64_t shared = node->kind == NODE_VIEW && node->inputs.count
                                  ? node->inputs.items[0]
                                  : graph->operands.items[*output].storage;
            if (shared != ABSENT)
                lives[*output].root = lives[shared].root;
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
    return a->place != b->place ? order_of(a->place, b->place) : b->begins - a->begins;
}

static struct site *site_of(struct site **sites, const struct graph_totals *sums, size_t index)
{
    const uint64_t key[2] = {is_placed(sums, index) ? sums->operands[index].buffer : ABSENT,
                             is_placed(sums, index) ? graph_extent(sums, index)->offset : index};
    struct site *site;
    HASH_FIND(hh, *sites, key, sizeof key, site);
    if (!site) {
        site = heap_new(1, sizeof *site);
        memcpy(site->key, key, sizeof key);
        HASH_ADD(hh, *sites, key, sizeof key, site);
    }
    return site;
}

static size_t list_changes(const struct graph_totals *sums, struct change *changes)
{
    const struct graph *graph = sums->graph;
    AUTO_FREE struct life *lives = heap_new(graph->operands.count, sizeof *lives);
    size_t count = 0;
    trace_lives(graph, lives);
    for (size_t i = 0; i < graph->operands.count; i++) {
        if (lives[i].is_used && is_passing(sums, i)) {
            changes[count++] = (struct change){lives[i].first, i, true};
            changes[count++] = (struct change){lives[i].last, i, false};
        }
    }
    qsort(changes, count, sizeof *changes, compare_changes);
    return count;
}

/* Returns by how much the live bytes grow, modulo 2^64. */
static uint64_t apply(struct site **sites, const struct graph_totals *sums,
                      const struct change *change)
{
    struct site *site = site_of(sites, sums, change->operand);
    uint64_t before_bytes = site->bytes;
    site->users += change->begins ? 1 : ABSENT;
    if (change->begins) {
        site->operand = change->operand;
        site->bytes = greatest_of(site->bytes, graph_extent(sums, change->operand)->bytes);
    } else if (!site->users) {
        site->bytes = 0;
    }
    return site->bytes - before_bytes;
}

static int compare_alive(const void *left, const void *right)
{
    const struct alive *a = left, *b = right;
    return a->bytes != b->bytes ? order_of(b->bytes, a->bytes) : order_of(a->operand, b->operand);
}

static void list_alive(struct memory_use *use, const struct change *changes, size_t count)
{
    struct site *sites = NULL;
    for (size_t i = 0; i < count; i++)
        apply(&sites, use->sums, &changes[i]);
    for (const struct site *site = sites; site; site = site->hh.next)
        if (site->bytes)
            LIST_APPEND(use->alive, (struct alive){site->operand, site->bytes});
    HASH_TABLE_FREE(sites, NO_FINI);
    LIST_SORT(use->alive, compare_alive);
}

static int compare_reaches(const void *left, const void *right)
{
    const struct reach *a = left, *b = right;
    return a->buffer != b->buffer ? order_of(a->buffer, b->buffer)
                                  : order_of(b->end_bytes, a->end_bytes);
}

static void list_reaches(struct memory_use *use)
{
    for (size_t i = 0; i < use->sums->graph->operands.count; i++) {
        const struct extent *extent = graph_extent(use->sums, i);
        if (is_passing(use->sums, i) && is_placed(use->sums, i) &&
            extent->buffer->use == BUFFER_USE_COMPUTE)
            LIST_APPEND(use->reaches, (struct reach){.buffer = use->sums->operands[i].buffer,
                                                     .end_bytes = extent->offset + extent->bytes});
    }
    LIST_SORT(use->reaches, compare_reaches);
    size_t count = 0;
    EACH_ITEM (reach, use->reaches)
        if (!count || use->reaches.items[count - 1].buffer != reach->buffer)
            use->reaches.items[count++] = *reach;
    use->reaches.count = count;
}

struct memory_use memory_use_of(const struct graph_totals *sums)
{
    const struct graph *graph = sums->graph;
    struct memory_use use = {.sums = sums, .peak_node = ABSENT};
    AUTO_FREE struct change *changes = heap_new(2 * graph->operands.count, sizeof *changes);
    size_t count = list_changes(sums, changes), next = 0, before_peak = 0;
    struct site *sites = NULL;
    uint64_t live_bytes = 0;
    for (size_t place = 0; place < graph->order.count; place++) {
        for (; next < count && changes[next].place + !changes[next].begins <= place; next++)
            live_bytes += apply(&sites, sums, &changes[next]);
        LIST_APPEND(use.live_bytes, live_bytes);
        if (live_bytes > use.peak_bytes) {
            use.peak_bytes = live_bytes;
            use.peak_node = graph->order.items[place];
            before_peak = next;
        }
    }
    HASH_TABLE_FREE(sites, NO_FINI);
    list_alive(&use, changes, before_peak);
    list_reaches(&use);
    return use;
}

void memory_use_fini(struct memory_use *use)
{
    free(use->live_bytes.items);
    free(use->alive.items);
    free(use->reaches.items);
}

uint64_t memory_held_bytes(const struct totals *totals, const struct graph_totals *sums)
{
    uint64_t bytes = 0, own_bytes = 0;
    for (size_t i = 0; i < sums->graph->operands.count; i++) {
        const struct operand *operand = &sums->graph->operands.items[i];
        if (operand->role == ROLE_CONSTANT && operand->storage == ABSENT)
            own_bytes += zero_if_absent(graph_extent(sums, i)->bytes);
    }
    EACH_ITEM (listed, totals->buffers)
        if (listed->use == BUFFER_USE_WEIGHTS || listed->use == BUFFER_USE_STATE)
            bytes += zero_if_absent(listed->buffer->bytes);
    return bytes ? bytes : own_bytes;
}
