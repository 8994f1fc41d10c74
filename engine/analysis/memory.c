#include "engine/analysis/memory.h"

#include "engine/base/hash_table.h"
#include "engine/base/scope.h"

struct life {
    size_t root;        /* the operand whose memory it shares, or itself */
    size_t first, last; /* places in the graph's order */
    bool is_used;
    size_t first_use, last_use;
};

struct change {
    size_t place, operand;
    bool begins;
};

/* Operands that start at one place of one buffer. */
struct spot {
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
            life->first_use = life->is_used ? life->first_use : place;
            life->last_use = place;
            life->is_used = true;
        }
        EACH_ITEM (output, node->outputs) {
            uint64_t shared = node->kind == NODE_VIEW && node->inputs.count
                                  ? node->inputs.items[0]
                                  : graph->operands.items[*output].storage;
            if (shared != ABSENT)
                lives[*output].root = lives[shared].root;
            else
                lives[*output] = (struct life){*output, place, place, true, place, place};
            if (graph->operands.items[*output].role == ROLE_OUTPUT)
                lives[lives[*output].root].last = graph->order.count;
        }
    }
}

/* When the command at that place was enqueued, in the run that is shown; or ABSENT. */
static uint64_t queued_ns_at(const struct graph_totals *sums, size_t place)
{
    const struct node_details *details = node_details_of(sums, sums->graph->order.items[place]);
    return details->is_command && details->runs == sums->runs
               ? command_time_before(&details->shown, details->shown.queue_delay_ns)
               : ABSENT;
}

/* A buffer is not alive before it is made, or after its release and its last use. */
static void cut_to_buffer(const struct graph_totals *sums, const struct buffer *buffer,
                          struct life *life)
{
    size_t last_place = sums->graph->order.count - 1;
    if (buffer->created_ns != ABSENT && buffer->created_ns > queued_ns_at(sums, 0))
        life->first = life->first_use;
    if (buffer->released_ns < zero_if_absent(queued_ns_at(sums, last_place)))
        life->last = life->last_use;
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    return a->place != b->place ? order_of(a->place, b->place) : b->begins - a->begins;
}

static struct spot *spot_of(struct spot **spots, const struct graph_totals *sums, size_t index)
{
    const uint64_t key[2] = {is_placed(sums, index) ? sums->operands[index].buffer : ABSENT,
                             is_placed(sums, index) ? graph_extent(sums, index)->offset : index};
    struct spot *spot;
    HASH_FIND(hh, *spots, key, sizeof key, spot);
    if (!spot) {
        spot = heap_new(1, sizeof *spot);
        memcpy(spot->key, key, sizeof key);
        HASH_ADD(hh, *spots, key, sizeof key, spot);
    }
    return spot;
}

static size_t list_changes(const struct graph_totals *sums, struct change *changes)
{
    const struct graph *graph = sums->graph;
    AUTO_FREE struct life *lives = heap_new(graph->operands.count, sizeof *lives);
    size_t count = 0;
    trace_lives(graph, lives);
    for (size_t i = 0; i < graph->operands.count; i++) {
        if (lives[i].is_used && is_passing(sums, i)) {
            if (graph_extent(sums, i)->buffer)
                cut_to_buffer(sums, graph_extent(sums, i)->buffer, &lives[i]);
            changes[count++] = (struct change){lives[i].first, i, true};
            changes[count++] = (struct change){lives[i].last, i, false};
        }
    }
    qsort(changes, count, sizeof *changes, compare_changes);
    return count;
}

/* Returns by how much the live bytes grow, modulo 2^64. */
static uint64_t apply(struct spot **spots, const struct graph_totals *sums,
                      const struct change *change)
{
    struct spot *spot = spot_of(spots, sums, change->operand);
    uint64_t before_bytes = spot->bytes;
    spot->users += change->begins ? 1 : ABSENT;
    if (change->begins) {
        spot->operand = change->operand;
        spot->bytes = greatest_of(spot->bytes, graph_extent(sums, change->operand)->bytes);
    } else if (!spot->users) {
        spot->bytes = 0;
    }
    return spot->bytes - before_bytes;
}

static int compare_alive(const void *left, const void *right)
{
    const struct alive *a = left, *b = right;
    return a->bytes != b->bytes ? order_of(b->bytes, a->bytes) : order_of(a->operand, b->operand);
}

static void list_alive(struct memory_use *use, const struct change *changes, size_t count)
{
    struct spot *spots = NULL;
    for (size_t i = 0; i < count; i++)
        apply(&spots, use->sums, &changes[i]);
    for (const struct spot *spot = spots; spot; spot = spot->hh.next)
        if (spot->bytes)
            LIST_APPEND(use->alive, (struct alive){spot->operand, spot->bytes});
    HASH_TABLE_FREE(spots, NO_FINI);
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
    struct spot *spots = NULL;
    uint64_t live_bytes = 0;
    for (size_t place = 0; place < graph->order.count; place++) {
        for (; next < count && changes[next].place + !changes[next].begins <= place; next++)
            live_bytes += apply(&spots, sums, &changes[next]);
        LIST_APPEND(use.live_bytes, live_bytes);
        if (live_bytes > use.peak_bytes) {
            use.peak_bytes = live_bytes;
            use.peak_node = graph->order.items[place];
            before_peak = next;
        }
    }
    HASH_TABLE_FREE(spots, NO_FINI);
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
