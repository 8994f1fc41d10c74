/* Pairs the nodes of two graphs in passes, from the surest sign to the weakest. Neither indices nor
 * the order can be trusted: builds add and drop nodes, and some backends reorder them. */
#include "engine/analysis/diff/matching.h"

#include "engine/analysis/flow.h"
#include "engine/base/hash_table.h"
#include "engine/base/scope.h"

/* Each goes with the op. */
enum sign { BY_NAME_AND_WEIGHT, BY_WEIGHT, BY_ANCESTRY, BY_NAME, BY_NEIGHBOUR, BY_OP };

static const struct pass {
    enum sign sign;
    bool needs_equal_counts; /* else the first of each side go together */
} passes[] = {{BY_NAME_AND_WEIGHT, true}, {BY_WEIGHT, true}, {BY_NAME, true}, {BY_ANCESTRY, true},
              {BY_NEIGHBOUR, false},      {BY_OP, true},     {BY_NAME, false}};

struct party {
    const struct graph *graph;
    uint64_t *partners;
    uint64_t *sources, *ancestries; /* by operand, and by node */
};

struct keyed {
    uint64_t key, node;
};

struct keyed_list {
    struct keyed *items;
    size_t count, capacity;
};

static uint64_t hash_of(const char *text)
{
    return XXH3_64bits(text, strlen(text));
}

/* 0 for a name that ggml has made up from the node's index. */
static uint64_t name_hash(const char *name)
{
    return !name || !*name || *name == ' ' || strstr(name, "node_") || strstr(name, "leaf_")
               ? 0
               : hash_of(name) | 1;
}

static uint64_t weight_hash(const struct party *party, const struct node *node)
{
    EACH_ITEM (input, node->inputs) {
        const struct operand *source = &party->graph->operands.items[party->sources[*input]];
        if (source->role == ROLE_CONSTANT)
            return name_hash(source->name);
    }
    return 0;
}

static uint64_t *find_ancestries(const struct graph *graph, const uint64_t *sources)
{
    uint64_t *hashes = heap_new(graph->nodes.count, sizeof *hashes);
    EACH_ITEM (index, graph->order) {
        const struct node *node = &graph->nodes.items[*index];
        if (!node_is_work(node))
            continue;
        uint64_t hash = hash_of(node->op);
        EACH_ITEM (input, node->inputs) {
            uint64_t producer = graph->operands.items[sources[*input]].producer;
            hash = hash_step(hash, producer == ABSENT ? 0 : hashes[producer]);
        }
        hashes[*index] = hash | 1;
    }
    return hashes;
}

/* 0 if the node shows no such sign. `neighbour` names the pair that ran last before it. */
static uint64_t sign_of(const struct party *party, size_t index, enum sign sign, uint64_t neighbour)
{
    const struct node *node = &party->graph->nodes.items[index];
    switch (sign) {
    case BY_NAME_AND_WEIGHT:
        return name_hash(node->name)
                   ? hash_step(name_hash(node->name), weight_hash(party, node)) | 1
                   : 0;
    case BY_WEIGHT:
        return weight_hash(party, node);
    case BY_ANCESTRY:
        return party->ancestries[index];
    case BY_NAME:
        return name_hash(node->name);
    case BY_NEIGHBOUR:
        return neighbour + 1;
    default:
        return 1;
    }
}

static int compare_keyed(const void *left, const void *right)
{
    const struct keyed *a = left, *b = right;
    return a->key != b->key ? order_of(a->key, b->key) : order_of(a->node, b->node);
}

static struct keyed_list list_unpaired(const struct party *party, enum side side, enum sign sign)
{
    struct keyed_list list = {0};
    uint64_t neighbour = 0;
    for (size_t i = 0; i < party->graph->nodes.count; i++) {
        const struct node *node = &party->graph->nodes.items[i];
        if (party->partners[i] != ABSENT) {
            neighbour = 1 + (side == BEFORE ? i : party->partners[i]);
            continue;
        }
        uint64_t key = node_is_work(node) ? sign_of(party, i, sign, neighbour) : 0;
        if (key)
            LIST_APPEND(list, (struct keyed){hash_step(hash_of(node->op), key), i});
    }
    LIST_SORT(list, compare_keyed);
    return list;
}

static size_t count_with(const struct keyed_list *list, size_t first, uint64_t key)
{
    size_t end = first;
    while (end < list->count && list->items[end].key == key)
        end++;
    return end - first;
}

static void run_pass(const struct party *parties, struct pass pass)
{
    struct keyed_list a = list_unpaired(&parties[BEFORE], BEFORE, pass.sign),
                      b = list_unpaired(&parties[AFTER], AFTER, pass.sign);
    for (size_t i = 0, k = 0; i < a.count && k < b.count;) {
        uint64_t key = a.items[i].key < b.items[k].key ? a.items[i].key : b.items[k].key;
        size_t in_a = count_with(&a, i, key), in_b = count_with(&b, k, key);
        for (size_t n = 0; n < in_a && n < in_b && (in_a == in_b || !pass.needs_equal_counts);
             n++) {
            parties[BEFORE].partners[a.items[i + n].node] = b.items[k + n].node;
            parties[AFTER].partners[b.items[k + n].node] = a.items[i + n].node;
        }
        i += in_a;
        k += in_b;
    }
    free(a.items);
    free(b.items);
}

void match_nodes(const struct graph *const graphs[SIDES], uint64_t *partners[SIDES])
{
    struct party parties[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        size_t count = graphs[side]->nodes.count;
        uint64_t *sources = flow_sources(graphs[side]);
        partners[side] = memset(heap_new(count, sizeof(uint64_t)), 0xff, count * sizeof(uint64_t));
        parties[side] = (struct party){graphs[side], partners[side], sources,
                                       find_ancestries(graphs[side], sources)};
    }
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        run_pass(parties, passes[i]);
    for (enum side side = 0; side < SIDES; side++) {
        free(parties[side].sources);
        free(parties[side].ancestries);
    }
}
