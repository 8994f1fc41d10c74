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
    const struct graph *graph = folding->graph;
    for (size_t i = 0; i < graph->operands.count; i++)
        folding->sources[i] = i;
    for (size_t place = 0; place < graph->order.count; place++) {
        size_t index = graph->order.items[place];
        const struct node *node = &graph->nodes.items[index];
        bool passes = passes_through(graph, node, options);
        bool hidden = passes || !selected->nodes[index] || (node->inserted && !options.placement);
        folding->nodes[index] = (struct folded_node){.hidden = hidden,
                                                     .stands_as = index,
                                                     .block = ABSENT,
                                                     .repeat = ABSENT,
                                                     .place = place};
        folding->folded_views += passes && !node->inserted && selected->nodes[index];
        if (passes)
            folding->sources[node->outputs.items[0]] = folding->sources[node->inputs.items[0]];
    }
    for (size_t i = 0; i < graph->repeats.count; i++)
        for (size_t place = graph->repeats.items[i].first; place < graph->repeats.items[i].end;
             place++)
            folding->nodes[graph->order.items[place]].repeat = i;
}

static uint64_t hash_operand(uint64_t hash, const struct graph_totals *sums, size_t index)
{
    const struct operand *operand = &sums->graph->operands.items[index];
    hash = hash_step(hash, (uintptr_t)operand->subgraph);
    return XXH3_64bits_withSeed(shapes_dimensions(sums->shapes, index),
                                graph_extent(sums, index)->rank * sizeof(uint64_t),
                                hash_text(hash_text(hash, operand->type), operand->value));
}

/* Whatever comes from outside the repeat is alike, unless it is a constant or state. */
static uint64_t hash_input(uint64_t hash, const struct folding *folding, const size_t *ranks,
                           size_t reader, uint64_t input)
{
    const struct operand *operand = &folding->graph->operands.items[folding->sources[input]];
    if (operand->producer != ABSENT &&
        folding->nodes[operand->producer].repeat == folding->nodes[reader].repeat)
        return hash_step(hash, ranks[operand->producer]);
    enum role role = folding->sums.operands[folding->sources[input]].role;
    bool is_own = operand->producer == ABSENT && role != ROLE_INPUT && role != ROLE_TEMPORARY;
    return is_own ? hash_operand(hash_step(hash, role), &folding->sums, folding->sources[input])
                  : hash_step(hash, ABSENT);
}

/* 0 if nothing of it is drawn. */
static uint64_t signature_of(const struct folding *folding, const struct repeat *repeat,
                             size_t *ranks, bool placement)
{
    const struct graph *graph = folding->graph;
    uint64_t hash = repeat->series, first_split = ABSENT;
    size_t rank = 0;
    for (size_t place = repeat->first; place < repeat->end; place++) {
        size_t index = graph->order.items[place];
        const struct node *node = &graph->nodes.items[index];
        if (folding->nodes[index].hidden)
            continue;
        ranks[index] = ++rank;
        first_split = rank == 1 ? node->split : first_split;
        hash = hash_step(hash_text(hash, node->op), folding->sums.nodes[index].timing);
        if (placement)
            hash = hash_step(hash_step(hash_step(hash, node->device),
                                       shapes_plan(folding->sums.shapes, index).fallback),
                             node->split - first_split);
        const struct work_size *size = shapes_work_size(folding->sums.shapes, index);
        if (size)
            hash = XXH3_64bits_withSeed(size->global, sizeof size->global, hash);
        EACH_ITEM (kernel, node_details_of(&folding->sums, index)->kernels)
            hash = hash_text(hash, kernel->name);
        EACH_ITEM (input, node->inputs)
            hash = hash_input(hash, folding, ranks, index, *input);
        EACH_ITEM (output, node->outputs)
            hash = hash_operand(hash, &folding->sums, *output);
    }
    return rank ? hash_step(hash, rank) | 1 : 0;
}

static void add_launches(struct launch_sums *sums, const struct launch_sums *more)
{
    for (size_t i = 0; i < sums->count && i < more->count; i++) {
        sums->items[i].launches += more->items[i].launches;
        sums->items[i].time.time_ns += more->items[i].time.time_ns;
    }
}

static void add_node(struct node_totals *sum, const struct node_totals *node)
{
    sum->time.time_ns += node->time.time_ns;
    add_if_present(&sum->busy_ns, node->busy_ns);
    add_if_present(&sum->wait_ns, node->wait_ns);
    add_if_present(&sum->copied_bytes, node->copied_bytes);
    if (!sum->details || !node->details)
        return;
    sum->details->queue_delay.time_ns += node->details->queue_delay.time_ns;
    sum->details->blocked_ns += node->details->blocked_ns;
    add_launches(&sum->details->kernels, &node->details->kernels);
    add_launches(&sum->details->transfers, &node->details->transfers);
}

static size_t next_shown(const struct folding *folding, size_t place, size_t end)
{
    while (place < end && folding->nodes[folding->graph->order.items[place]].hidden)
        place++;
    return place;
}

/* The first repeat joins its own block too. */
static void join(struct folding *folding, uint64_t number, const struct repeat *repeat)
{
    const struct graph *graph = folding->graph;
    struct block *block = &folding->blocks.items[number];
    size_t model = block->first->first, last_split = ABSENT;
    block->count++;
    for (size_t place = repeat->first;
         (place = next_shown(folding, place, repeat->end)) < repeat->end &&
         (model = next_shown(folding, model, block->first->end)) < block->first->end;
         place++, model++) {
        size_t index = graph->order.items[place], first = graph->order.items[model];
        const struct node *node = &graph->nodes.items[index], *sum = &graph->nodes.items[first];
        folding->nodes[index].stands_as = first;
        folding->nodes[index].block = number;
        block->time_ns += folding->sums.nodes[index].time.time_ns;
        block->split = (block->count == 1 && last_split == ABSENT) || block->split == node->split
                           ? node->split
                           : ABSENT;
        if (first != index)
            add_node(&folding->sums.nodes[first], &folding->sums.nodes[index]);
        if (node->split != last_split && node->split != sum->split && node->split != ABSENT &&
            sum->split != ABSENT && folding->split_is_whole[sum->split]) {
            folding->sums.splits[sum->split].time.time_ns +=
                folding->sums.splits[node->split].time.time_ns;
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
    const struct graph *graph = folding->graph;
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

static void fold_repeats(struct folding *folding, bool placement)
{
    AUTO_FREE size_t *ranks = heap_new(folding->graph->nodes.count, sizeof *ranks);
    struct likeness *known = NULL, *likeness;
    find_whole_splits(folding);
    EACH_ITEM (repeat, folding->graph->repeats) {
        uint64_t signature = signature_of(folding, repeat, ranks, placement);
        HASH_FIND(hh, known, &signature, sizeof signature, likeness);
        if (signature && !likeness) {
            likeness = heap_new(1, sizeof *likeness);
            *likeness = (struct likeness){.signature = signature, .first = repeat, .block = ABSENT};
            HASH_ADD(hh, known, signature, sizeof signature, likeness);
        } else if (signature) {
            if (likeness->block == ABSENT) {
                likeness->block = folding->blocks.count;
                LIST_APPEND(folding->blocks, (struct block){.first = likeness->first});
                join(folding, likeness->block, likeness->first);
            }
            join(folding, likeness->block, repeat);
        }
    }
    HASH_TABLE_FREE(known, NO_FINI);
}

/* A split that reaches out of a block has no one time for what is drawn of it. */
static void settle_whole_splits(struct folding *folding)
{
    const struct graph *graph = folding->graph;
    AUTO_FREE bool *is_cut = heap_new(graph->splits.count, sizeof *is_cut);
    for (size_t i = 0; folding->blocks.items && i < graph->nodes.count; i++) {
        uint64_t split = graph->nodes.items[i].split, block = folding->nodes[i].block;
        if (split != ABSENT && block != ABSENT && folding->blocks.items[block].split == ABSENT)
            is_cut[split] |= !folding->split_is_whole[split];
    }
    for (size_t i = 0; i < graph->splits.count; i++)
        folding->split_is_whole[i] = !is_cut[i];
}

struct folding folding_new(const struct graph_totals *sums, const struct selected *selected,
                           struct fold_options options)
{
    const struct graph *graph = sums->graph;
    struct folding folding = {.graph = graph,
                              .sums = *sums,
                              .nodes = heap_new(graph->nodes.count, sizeof *folding.nodes),
                              .sources = heap_new(graph->operands.count, sizeof *folding.sources),
                              .split_is_whole =
                                  heap_new(graph->splits.count, sizeof *folding.split_is_whole)};
    folding.sums.nodes = heap_copy(sums->nodes, graph->nodes.count, sizeof *sums->nodes);
    folding.sums.splits = heap_copy(sums->splits, graph->splits.count, sizeof *sums->splits);
    for (size_t i = 0; i < graph->nodes.count; i++)
        folding.sums.nodes[i].details = node_details_copy(sums->nodes[i].details);
    hide(&folding, selected, options);
    if (options.repeats)
        fold_repeats(&folding, options.placement);
    settle_whole_splits(&folding);
    for (size_t i = 0; i < graph->nodes.count; i++)
        folding.drawn += folding_draws(&folding, i);
    return folding;
}

void folding_fini(struct folding *folding)
{
    for (size_t i = 0; i < folding->graph->nodes.count; i++)
        node_details_free(folding->sums.nodes[i].details);
    EACH_ITEM (block, folding->blocks)
        free(block->layers.items);
    free(folding->blocks.items);
    free(folding->sums.nodes);
    free(folding->sums.splits);
    free(folding->nodes);
    free(folding->sources);
    free(folding->split_is_whole);
}

uint64_t folding_operand(const struct folding *folding, uint64_t operand)
{
    const struct graph *graph = folding->graph;
    operand = folding->sources[operand];
    uint64_t producer = graph->operands.items[operand].producer;
    if (producer == ABSENT || folding->nodes[producer].stands_as == producer)
        return operand;
    const struct index_list *own = &graph->nodes.items[producer].outputs;
    const struct index_list *drawn =
        &graph->nodes.items[folding->nodes[producer].stands_as].outputs;
    for (size_t i = 0; i < own->count && i < drawn->count; i++)
        if (own->items[i] == operand)
            return drawn->items[i];
    return operand;
}
