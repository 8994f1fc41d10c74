#include "engine/analysis/folding.h"

#include "engine/base/hash_table.h"
#include "engine/base/scope.h"

struct likeness {
    UT_hash_handle hh;
    uint64_t signature;
    const struct repeat *first;
    uint64_t block;
};

static bool passes_through(const struct graph *graph, const struct node *node,
                           struct fold_options options)
{
    if (!node->inputs.count || node->outputs.count != 1)
        return false;
    return node->inserted ? !options.placement
                          : node->kind == NODE_VIEW && options.views &&
                                graph->operands.items[node->outputs.items[0]].role != ROLE_OUTPUT;
}

static void hide(struct folding *folding, const struct selected *selected,
                 struct fold_options options)
{
    const struct graph *graph = &folding->graph;
    for (size_t i = 0; i < graph->operands.count; i++)
        folding->sources[i] = i;
    for (size_t place = 0; place < graph->order.count; place++) {
        size_t index = graph->order.items[place];
        const struct node *node = &graph->nodes.items[index];
        bool passes = passes_through(graph, node, options);
        bool hidden = passes || !selected->nodes[index] || (node->inserted && !options.placement);
        folding->nodes[index] = (struct folded_node){hidden, index, ABSENT, ABSENT, place};
        folding->folded_views += passes && !node->inserted && selected->nodes[index];
        if (passes)
            folding->sources[node->outputs.items[0]] = folding->sources[node->inputs.items[0]];
    }
    for (size_t i = 0; i < graph->repeats.count; i++)
        for (size_t place = graph->repeats.items[i].first; place < graph->repeats.items[i].end;
             place++)
            folding->nodes[graph->order.items[place]].repeat = i;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? XXH3_64bits_withSeed(text, strlen(text), hash) : hash_step(hash, 0);
}

static uint64_t hash_operand(uint64_t hash, const struct operand *operand)
{
    hash = hash_text(hash_text(hash_step(hash, operand->subgraph), operand->type), operand->value);
    return XXH3_64bits_withSeed(operand->shape, operand->dimensions * sizeof *operand->shape, hash);
}

/* Whatever comes from outside the repeat is alike, unless it is a constant or state. */
static uint64_t hash_input(uint64_t hash, const struct folding *folding, const size_t *ranks,
                           size_t reader, uint64_t input)
{
    const struct operand *operand = &folding->graph.operands.items[folding->sources[input]];
    if (operand->producer != ABSENT &&
        folding->nodes[operand->producer].repeat == folding->nodes[reader].repeat)
        return hash_step(hash, ranks[operand->producer]);
    bool is_own = operand->producer == ABSENT && operand->role != ROLE_INPUT &&
                  operand->role != ROLE_TEMPORARY;
    return is_own ? hash_operand(hash_step(hash, operand->role), operand) : hash_step(hash, ABSENT);
}

/* 0 if nothing of it is drawn. */
static uint64_t signature_of(const struct folding *folding, const struct repeat *repeat,
                             size_t *ranks, bool placement)
{
    const struct graph *graph = &folding->graph;
    uint64_t hash = repeat->series, first_split = ABSENT;
    size_t rank = 0;
    for (size_t place = repeat->first; place < repeat->end; place++) {
        size_t index = graph->order.items[place];
        const struct node *node = &graph->nodes.items[index];
        if (folding->nodes[index].hidden)
            continue;
        ranks[index] = ++rank;
        first_split = rank == 1 ? node->split : first_split;
        hash = hash_step(hash_text(hash, node->op), node->timing);
        if (placement)
            hash = hash_step(hash_step(hash_step(hash, node->device), node->fallback),
                             node->split - first_split);
        hash = XXH3_64bits_withSeed(node->global_size,
                                    node->work_dimensions * sizeof *node->global_size, hash);
        EACH_ITEM (kernel, node->kernels)
            hash = hash_text(hash, kernel->name);
        EACH_ITEM (input, node->inputs)
            hash = hash_input(hash, folding, ranks, index, *input);
        EACH_ITEM (output, node->outputs)
            hash = hash_operand(hash, &graph->operands.items[*output]);
    }
    return rank ? hash_step(hash, rank) | 1 : 0;
}

static void add_number(uint64_t *sum, uint64_t value)
{
    if (value != ABSENT)
        *sum = (*sum == ABSENT ? 0 : *sum) + value;
}

static void add_launches(struct launch_sums *sums, const struct launch_sums *more)
{
    for (size_t i = 0; i < sums->count && i < more->count; i++) {
        sums->items[i].launches += more->items[i].launches;
        sums->items[i].time.time_ns += more->items[i].time.time_ns;
    }
}

static void add_node(struct node *sum, const struct node *node)
{
    sum->time.time_ns += node->time.time_ns;
    sum->latency.time_ns += node->latency.time_ns;
    sum->blocked_ns += node->blocked_ns;
    add_number(&sum->busy_ns, node->busy_ns);
    add_number(&sum->wait_ns, node->wait_ns);
    add_number(&sum->copied_bytes, node->copied_bytes);
    add_launches(&sum->kernels, &node->kernels);
    add_launches(&sum->transfers, &node->transfers);
}

static size_t next_shown(const struct folding *folding, size_t place, size_t end)
{
    while (place < end && folding->nodes[folding->graph.order.items[place]].hidden)
        place++;
    return place;
}

/* The first repeat joins its own block too. */
static void join(struct folding *folding, uint64_t number, const struct repeat *repeat)
{
    struct graph *graph = &folding->graph;
    struct block *block = &folding->blocks.items[number];
    size_t model = block->first->first, last_split = ABSENT;
    block->count++;
    for (size_t place = repeat->first;
         (place = next_shown(folding, place, repeat->end)) < repeat->end &&
         (model = next_shown(folding, model, block->first->end)) < block->first->end;
         place++, model++) {
        size_t index = graph->order.items[place], first = graph->order.items[model];
        struct node *node = &graph->nodes.items[index], *sum = &graph->nodes.items[first];
        folding->nodes[index].stands_as = first;
        folding->nodes[index].block = number;
        block->time_ns += node->time.time_ns;
        block->split = (block->count == 1 && last_split == ABSENT) || block->split == node->split
                           ? node->split
                           : ABSENT;
        if (first != index)
            add_node(sum, node);
        if (node->split != last_split && node->split != sum->split && node->split != ABSENT &&
            sum->split != ABSENT && folding->split_is_whole[sum->split]) {
            graph->splits.items[sum->split].time.time_ns +=
                graph->splits.items[node->split].time.time_ns;
            folding->split_is_whole[sum->split] = folding->split_is_whole[node->split];
        }
        last_split = node->split;
    }
    uint64_t layer = graph->nodes.items[graph->order.items[repeat->first]].layer;
    if (layer != ABSENT)
        LIST_APPEND(block->layers, layer);
}

/* For now: whether it lies within one repeat. */
static void find_whole_splits(struct folding *folding)
{
    const struct graph *graph = &folding->graph;
    AUTO_FREE uint64_t *repeats = heap_new(graph->splits.count, sizeof *repeats); /* plus two */
    for (size_t i = 0; i < graph->nodes.count; i++) {
        uint64_t split = graph->nodes.items[i].split;
        if (split == ABSENT || graph->nodes.items[i].kind == NODE_VIEW)
            continue;
        folding->split_is_whole[split] =
            !repeats[split] ||
            (folding->split_is_whole[split] && repeats[split] == folding->nodes[i].repeat + 2);
        repeats[split] = folding->nodes[i].repeat + 2;
    }
}

static void fold_repeats(struct folding *folding, const struct graph *original, bool placement)
{
    AUTO_FREE size_t *ranks = heap_new(original->nodes.count, sizeof *ranks);
    struct likeness *known = NULL, *likeness;
    find_whole_splits(folding);
    EACH_ITEM (repeat, original->repeats) {
        uint64_t signature = signature_of(folding, repeat, ranks, placement);
        HASH_FIND(hh, known, &signature, sizeof signature, likeness);
        if (signature && !likeness) {
            likeness = heap_new(1, sizeof *likeness);
            *likeness = (struct likeness){.signature = signature, repeat, ABSENT};
            HASH_ADD(hh, known, signature, sizeof signature, likeness);
        } else if (signature) {
            if (likeness->block == ABSENT) {
                likeness->block = folding->blocks.count;
                LIST_APPEND(folding->blocks, (struct block){likeness->first});
                join(folding, likeness->block, likeness->first);
            }
            join(folding, likeness->block, repeat);
        }
    }
    TABLE_FREE(known, NO_FINI);
}

/* A split that reaches out of a block has no one time for what is drawn of it. */
static void settle_whole_splits(struct folding *folding)
{
    const struct graph *graph = &folding->graph;
    AUTO_FREE bool *is_cut = heap_new(graph->splits.count, sizeof *is_cut);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        uint64_t split = graph->nodes.items[i].split, block = folding->nodes[i].block;
        if (split != ABSENT && block != ABSENT && folding->blocks.items[block].split == ABSENT)
            is_cut[split] |= !folding->split_is_whole[split];
    }
    for (size_t i = 0; i < graph->splits.count; i++)
        folding->split_is_whole[i] = !is_cut[i];
}

struct folding folding_new(const struct graph *graph, const struct selected *selected,
                           struct fold_options options)
{
    struct folding folding = {*graph, heap_new(graph->nodes.count, sizeof *folding.nodes),
                              heap_new(graph->operands.count, sizeof *folding.sources),
                              heap_new(graph->splits.count, sizeof *folding.split_is_whole)};
    folding.graph.nodes.items =
        heap_copy(graph->nodes.items, graph->nodes.count, sizeof *graph->nodes.items);
    folding.graph.splits.items =
        heap_copy(graph->splits.items, graph->splits.count, sizeof *graph->splits.items);
    EACH_ITEM (node, folding.graph.nodes) {
        node->kernels.items =
            node->kernels.count
                ? heap_copy(node->kernels.items, node->kernels.count, sizeof(struct launch_sum))
                : NULL;
        node->transfers.items =
            node->transfers.count
                ? heap_copy(node->transfers.items, node->transfers.count, sizeof(struct launch_sum))
                : NULL;
    }
    hide(&folding, selected, options);
    if (options.repeats)
        fold_repeats(&folding, graph, options.placement);
    settle_whole_splits(&folding);
    for (size_t i = 0; i < graph->nodes.count; i++)
        folding.drawn += folding_draws(&folding, i);
    return folding;
}

void folding_fini(struct folding *folding)
{
    EACH_ITEM (node, folding->graph.nodes) {
        free(node->kernels.items);
        free(node->transfers.items);
    }
    EACH_ITEM (block, folding->blocks)
        free(block->layers.items);
    free(folding->blocks.items);
    free(folding->graph.nodes.items);
    free(folding->graph.splits.items);
    free(folding->nodes);
    free(folding->sources);
    free(folding->split_is_whole);
}

uint64_t folding_operand(const struct folding *folding, uint64_t operand)
{
    const struct graph *graph = &folding->graph;
    operand = folding->sources[operand];
    uint64_t producer = graph->operands.items[operand].producer;
    if (producer == ABSENT || folding->nodes[producer].stands_as == producer)
        return operand;
    const struct numbers *own = &graph->nodes.items[producer].outputs;
    const struct numbers *drawn = &graph->nodes.items[folding->nodes[producer].stands_as].outputs;
    for (size_t i = 0; i < own->count && i < drawn->count; i++)
        if (own->items[i] == operand)
            return drawn->items[i];
    return operand;
}
