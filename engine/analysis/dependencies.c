#include "engine/analysis/dependencies.h"

#include "engine/base/scope.h"

/* docs/opencl.md repeats the first. */
enum { EDGES_DRAWN_IN_FULL = 24, NODES_MAX = 8192 };

/* For each node, a bit for each earlier one that it follows from. */
struct ancestry {
    size_t words;
    uint64_t *by_any, *by_certain;
};

static bool has_bit(const uint64_t *bits, size_t index)
{
    return bits[index / 64] >> index % 64 & 1;
}

static bool is_only_writer(const struct graph *graph, const struct shapes *shapes, size_t operand)
{
    for (size_t i = 0; i < graph->operands.count; i++)
        if (i != operand && graph->operands.items[i].producer != ABSENT &&
            shapes->extents.items[i].buffer == shapes->extents.items[operand].buffer)
            return false;
    return true;
}

/* A kernel has some effect, so it writes its only argument that can be written. And what the
 * program copies in every step was written by the only node that could. */
static void find_guesses(struct dependencies *found, const struct shapes *shapes)
{
    const struct graph *graph = found->graph;
    EACH_ITEM (node, graph->nodes)
        EACH_ITEM (output, node->may_write)
            found->is_guess[*output] = node->outputs.count > 1 || node->opaque;
    if (graph->nodes.count > NODES_MAX)
        return;
    EACH_ITEM (node, graph->nodes)
        EACH_ITEM (input, node->inputs)
            if (node->kind == NODE_COPY && found->is_guess[*input])
                found->is_guess[*input] = !is_only_writer(graph, shapes, *input);
}

static void inherit(uint64_t *all, size_t words, size_t node, size_t earlier)
{
    for (size_t i = 0; i < words; i++)
        all[node * words + i] |= all[earlier * words + i];
    all[node * words + earlier / 64] |= 1ULL << earlier % 64;
}

/* The position of the input to judge next: the latest producer's, and a certain one first. */
static size_t next_input(const struct dependencies *found, const struct node *node,
                         const bool *is_judged)
{
    size_t best = node->inputs.count;
    uint64_t best_rank = 0;
    for (size_t i = 0; i < node->inputs.count; i++) {
        uint64_t input = node->inputs.items[i],
                 rank = 2 * (found->graph->operands.items[input].producer + 1) +
                        !found->is_guess[input];
        if (!is_judged[i] && (best == node->inputs.count || rank > best_rank)) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

/* A certain edge gives way only to certain ones. What was there before the run is drawn at its
 * first reader, and at those that do not follow from that. */
static void judge_node(struct dependencies *found, struct ancestry *ancestry,
                       uint64_t *first_readers, size_t index)
{
    const struct node *node = &found->graph->nodes.items[index];
    const uint64_t *by_any = ancestry->by_any + index * ancestry->words,
                   *by_certain = ancestry->by_certain + index * ancestry->words;
    AUTO_FREE bool *is_judged = heap_new(node->inputs.count, sizeof *is_judged);
    for (size_t position; (position = next_input(found, node, is_judged)) < node->inputs.count;) {
        uint64_t input = node->inputs.items[position],
                 producer = found->graph->operands.items[input].producer;
        bool *is_implied = &found->is_implied[found->first_inputs[index] + position];
        is_judged[position] = true;
        if (producer == ABSENT) {
            *is_implied = first_readers[input] && (first_readers[input] == index + 1 ||
                                                   has_bit(by_any, first_readers[input] - 1));
            first_readers[input] = first_readers[input] ? first_readers[input] : index + 1;
            continue;
        }
        *is_implied = has_bit(found->is_guess[input] ? by_any : by_certain, producer);
        inherit(ancestry->by_any, ancestry->words, index, producer);
        if (!found->is_guess[input])
            inherit(ancestry->by_certain, ancestry->words, index, producer);
    }
}

/* An event says nothing new if the node follows from that command anyway. */
static void judge_orderings(struct dependencies *found, struct ancestry *ancestry, size_t index)
{
    const struct node *node = &found->graph->nodes.items[index];
    bool *is_implied = &found->is_implied[found->first_inputs[index] + node->inputs.count];
    for (size_t i = 0; i < node->after.count; i++) {
        const uint64_t *earlier = node->after.items;
        is_implied[i] = has_bit(ancestry->by_any + index * ancestry->words, earlier[i]);
        for (size_t k = 0; k < node->after.count; k++)
            is_implied[i] |= has_bit(ancestry->by_any + earlier[k] * ancestry->words, earlier[i]);
    }
    EACH_ITEM (earlier, node->after)
        inherit(ancestry->by_any, ancestry->words, index, *earlier);
}

struct dependencies dependencies_of(const struct graph *graph, const struct shapes *shapes,
                                    bool may_reduce)
{
    struct dependencies found = {.graph = graph,
                                 .is_guess = heap_new(graph->operands.count, sizeof(bool)),
                                 .first_inputs = heap_new(graph->nodes.count, sizeof(size_t))};
    size_t inputs = 0, outputs = 0, count = graph->nodes.count;
    find_guesses(&found, shapes);
    for (size_t i = 0; i < count; i++) {
        found.first_inputs[i] = inputs;
        inputs += graph->nodes.items[i].inputs.count + graph->nodes.items[i].after.count;
        outputs += graph->nodes.items[i].outputs.count;
    }
    if (!may_reduce || !graph->traits->nodes_are_commands ||
        inputs + outputs <= EDGES_DRAWN_IN_FULL || count > NODES_MAX)
        return found;
    size_t words = count / 64 + 1;
    AUTO_FREE uint64_t *bits = heap_new(2 * count * words, sizeof *bits),
                       *first_readers =
                           heap_new(graph->operands.count, sizeof *first_readers); /* plus one */
    struct ancestry ancestry = {.words = words, .by_any = bits, .by_certain = bits + count * words};
    found.is_implied = heap_new(inputs, sizeof(bool));
    for (size_t i = 0; i < count; i++) {
        judge_node(&found, &ancestry, first_readers, i);
        judge_orderings(&found, &ancestry, i);
    }
    return found;
}

void dependencies_fini(struct dependencies *dependencies)
{
    free(dependencies->is_guess);
    free(dependencies->first_inputs);
    free(dependencies->is_implied);
}
