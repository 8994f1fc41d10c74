#include "engine/analysis/parts.h"

#include "engine/analysis/flow.h"
#include "engine/base/scope.h"

const char *const part_names[PART_COUNT] = {"input", "attention", "feed-forward", "output",
                                            "other"};

struct stream {
    size_t place;    /* where it was computed */
    size_t products; /* with weights, that came before it */
    bool starts_block;
};

struct finder {
    const struct graph *graph;
    uint64_t *sources;
    struct stream *streams; /* by operand */
    size_t products;
    bool last_block_mixes; /* The block before this one mixes tokens, by attention or recurrence. */
};

static bool multiplies_weights(const struct finder *finder, const struct node *node)
{
    return node_is_product(node) &&
           flow_is_given(finder->graph, finder->sources[product_weights(finder->graph, node)]);
}

/* The softmax of a mixture's router is read by no product. */
static bool attends(const struct finder *finder, const struct node *node)
{
    if (!node_is_product(node))
        return node->traits & OP_ATTENTION;
    uint64_t maker =
        finder->graph->operands.items[finder->sources[product_factor(finder->graph, node)]]
            .producer;
    return maker != ABSENT && finder->graph->nodes.items[maker].traits & OP_SOFTMAX;
}

/* The stream that the node adds a block's result to; or NULL. */
static const struct stream *residual_of(const struct finder *finder, const struct node *node)
{
    const struct stream *found = NULL;
    for (size_t i = 0; node->traits & OP_ADDITION && i < node->inputs.count; i++) {
        const struct stream *stream = &finder->streams[finder->sources[node->inputs.items[i]]];
        if (stream->starts_block && stream->products < finder->products &&
            (!found || stream->place < found->place))
            found = stream;
    }
    return found;
}

static void follow(struct finder *finder, const struct node *node, size_t place)
{
    if (!node_is_work(node) || !node->inputs.count || !node->outputs.count)
        return;
    uint64_t first = finder->sources[node->inputs.items[0]], result = node->outputs.items[0];
    if (multiplies_weights(finder, node)) {
        finder->streams[finder->sources[product_factor(finder->graph, node)]].starts_block = true;
        finder->products++;
    }
    finder->streams[first].starts_block |= (node->traits & OP_NORM) != 0;
    /* A last layer keeps only the rows whose outputs are wanted. */
    bool picks_rows = node->traits & OP_LOOKUP && !flow_is_given(finder->graph, first);
    finder->streams[result] =
        picks_rows ? finder->streams[first] : (struct stream){place + 1, finder->products};
}

/* Some models put attention and feed-forward side by side in one block. */
static bool is_named_feed_forward(const struct finder *finder, const struct node *node)
{
    const char *name =
        multiplies_weights(finder, node)
            ? finder->graph->operands.items[finder->sources[product_weights(finder->graph, node)]]
                  .name
            : NULL;
    return name && (strstr(name, "ffn") || strstr(name, "mlp"));
}

/* Networks of other kinds have residual blocks too, such as the convolutions that follow a speech
 * model's encoder. So a block is feed-forward only by its place or by the names of its weights. */
static enum part mark_block(struct finder *finder, uint8_t *parts, size_t first, size_t end)
{
    const struct graph *graph = finder->graph;
    bool has_attention = false, is_recurrent = false, is_feed_forward = finder->last_block_mixes;
    for (size_t place = first; place < end; place++) {
        const struct node *node = &graph->nodes.items[graph->order.items[place]];
        has_attention |= attends(finder, node);
        is_recurrent |= (node->traits & OP_RECURRENT) != 0;
        is_feed_forward |= is_named_feed_forward(finder, node);
    }
    finder->last_block_mixes = has_attention || is_recurrent;
    enum part part = has_attention                      ? PART_ATTENTION
                     : is_feed_forward && !is_recurrent ? PART_FEED_FORWARD
                                                        : PART_OTHER;
    for (size_t place = first; place < end; place++) {
        size_t index = graph->order.items[place];
        parts[index] =
            is_named_feed_forward(finder, &graph->nodes.items[index]) ? PART_FEED_FORWARD : part;
    }
    return part;
}

uint8_t *parts_find(const struct graph *graph)
{
    AUTO_FREE uint64_t *sources = flow_sources_through(graph, OP_CONVERTS);
    AUTO_FREE struct stream *streams = heap_new(graph->operands.count, sizeof *streams);
    struct finder finder = {.graph = graph, .sources = sources, .streams = streams};
    uint8_t *parts = heap_new(graph->nodes.count, sizeof *parts);
    size_t first = 0;
    bool has_attention = false;
    for (size_t place = 0; place < graph->order.count; place++) {
        const struct node *node = &graph->nodes.items[graph->order.items[place]];
        const struct stream *residual = residual_of(&finder, node);
        if (residual) {
            has_attention |= mark_block(&finder, parts, first ? first : residual->place,
                                        place + 1) == PART_ATTENTION;
            first = place + 1;
        }
        follow(&finder, node, place);
    }
    for (size_t place = first; place < graph->order.count; place++)
        parts[graph->order.items[place]] = PART_OUTPUT;
    if (has_attention)
        return parts;
    free(parts);
    return NULL;
}

bool parts_sum(const struct graph_totals *sums, uint64_t time_ns[PART_COUNT])
{
    const struct graph *graph = sums->graph;
    AUTO_FREE uint8_t *parts = parts_find(graph);
    AUTO_FREE uint64_t *costs_ns = flow_costs_ns(sums);
    AUTO_FREE uint8_t *of_split = heap_new(graph->splits.count, sizeof *of_split); /* plus one */
    memset(time_ns, 0, PART_COUNT * sizeof *time_ns);
    for (size_t i = 0; parts && i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        time_ns[parts[i]] += costs_ns[i];
        if (!node_shares_split(&sums->nodes[i]))
            continue;
        if (of_split[node->split] && of_split[node->split] != parts[i] + 1)
            return false;
        of_split[node->split] = parts[i] + 1;
    }
    return parts;
}
