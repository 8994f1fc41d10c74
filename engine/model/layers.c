/* Finds a graph's repeats from its ops and edges alone, since names cannot be relied on. Views and
 * a scheduler's copies are no part of the pattern, and go with the working node that follows them.
 * The repeats of the longest series are the graph's layers. */
#include "engine/base/hash_table.h"
#include "engine/base/scope.h"
#include "engine/model/graph.h"
#include "engine/model/repeat_finder.h"
#include "engine/model/shapes.h"

enum {
    SERIES_MAX = 64,
    STARTS_MAX = 4,
    PERIOD_OF_TWO_MIN = 4,
    COPIES_OF_ONE_MIN = 8,
    FEW_REPEATS = 4
};

struct finder {
    struct graph *graph;
    size_t count;
    uint64_t *tokens;
    size_t *places;    /* of each working node, in the graph's order */
    size_t *last_read; /* the last working node that reads its results */
    size_t series;
};

static void list_working_nodes(struct finder *finder)
{
    const struct graph *graph = finder->graph;
    AUTO_FREE size_t *source =
        heap_new(graph->operands.count, sizeof *source); /* a working node, plus one */
    for (size_t place = 0; place < graph->order.count; place++) {
        const struct node *node = &graph->nodes.items[graph->order.items[place]];
        size_t made_by = node->inputs.count ? source[node->inputs.items[0]] : 0;
        if (node_is_work(node)) {
            EACH_ITEM (input, node->inputs)
                if (source[*input])
                    finder->last_read[source[*input] - 1] = finder->count;
            finder->tokens[finder->count] = XXH3_64bits(node->op, strlen(node->op));
            finder->places[finder->count] = place;
            made_by = ++finder->count;
        }
        EACH_ITEM (output, node->outputs)
            source[*output] = made_by;
    }
}

struct range {
    size_t begin, end;
};

/* The bounds of the repeats of the pattern at `start`, one more than there are repeats. */
static struct numbers find_bounds(const struct finder *finder, struct range range, size_t start,
                                  size_t period)
{
    const uint64_t *pattern = finder->tokens + start;
    struct numbers earlier = {0}, bounds = {0};
    for (size_t at = start, length;
         at > range.begin &&
         (length = repeat_match(pattern + period - 1, period, finder->tokens + at - 1,
                                at - range.begin, -1));)
        LIST_APPEND(earlier, at -= length);
    while (earlier.count)
        LIST_APPEND(bounds, earlier.items[--earlier.count]);
    free(earlier.items);
    LIST_APPEND(bounds, start);
    for (size_t at = start, length;
         (length = repeat_match(pattern, period, finder->tokens + at, range.end - at, 1));)
        LIST_APPEND(bounds, at += length);
    return bounds;
}

static size_t count_crossing(const struct finder *finder, size_t start, size_t period)
{
    size_t crossing = 0;
    for (size_t i = start; i < start + period; i++)
        crossing += finder->last_read[i] >= start + period;
    return crossing;
}

/* What comes before a series can look like the end of a repeat. A repeat begins where the fewest
 * results are handed on. A transformer has two such places, and if its first layer is odd, the
 * exact repetition starts at the wrong one. So the first place that gives the most repeats wins. */
static struct numbers best_bounds(const struct finder *finder, struct range range,
                                  struct repetition repetition)
{
    size_t period = repetition.period, spare = repetition.length - 2 * period, fewest = SIZE_MAX;
    size_t end = repetition.start + (spare < period ? spare + 1 : period);
    for (size_t start = repetition.start; start < end; start++) {
        size_t crossing = count_crossing(finder, start, period);
        fewest = crossing < fewest ? crossing : fewest;
    }
    struct numbers best = {0};
    for (size_t start = repetition.start, tried = 0; start < end && tried < STARTS_MAX; start++) {
        if (count_crossing(finder, start, period) != fewest)
            continue;
        tried++;
        struct numbers bounds = find_bounds(finder, range, start, period);
        free(bounds.count > best.count ? best.items : bounds.items);
        best = bounds.count > best.count ? bounds : best;
    }
    return best;
}

static void mark(struct finder *finder, size_t begin, size_t end, size_t number)
{
    struct graph *graph = finder->graph;
    struct repeat repeat = {begin ? finder->places[begin - 1] + 1 : 0, finder->places[end - 1] + 1,
                            finder->series};
    LIST_APPEND(graph->repeats, repeat);
    graph->layer_count += !finder->series;
    for (size_t place = repeat.first; !finder->series && place < repeat.end; place++)
        graph->nodes.items[graph->order.items[place]].layer = number;
}

/* The planes or tiles of a picture repeat too, but neither follows from the one before. Kernels
 * that may write a scratch buffer look as if they did, so a few repeats need a certain read. */
static bool are_layers(const struct finder *finder, const struct numbers *bounds)
{
    const struct graph *graph = finder->graph;
    if (!graph->traits->nodes_are_commands)
        return true;
    size_t begin = bounds->count > 2 ? bounds->items[1] : 0,
           end = bounds->count > 2 ? bounds->items[2] : 0;
    struct index_list first = graph->nodes.items[bounds->items[0]].inputs,
                      second = graph->nodes.items[begin].inputs;
    /* Rounds of a marked run that start from one input are no planes. */
    if (graph->name && first.count && second.count && first.items[0] == second.items[0])
        return true;
    for (size_t i = begin; i < end; i++) {
        const struct node *node = &graph->nodes.items[i];
        EACH_ITEM (input, node->inputs) {
            uint64_t producer = graph->operands.items[*input].producer;
            bool is_only_read = true;
            EACH_ITEM (output, node->outputs)
                is_only_read &= graph->shapes->extents.items[*output].buffer !=
                                graph->shapes->extents.items[*input].buffer;
            if (producer >= bounds->items[0] && producer < begin &&
                (is_only_read || bounds->count > FEW_REPEATS + 1))
                return true;
        }
    }
    return false;
}

// NOLINTNEXTLINE(misc-no-recursion): SERIES_MAX bounds it
static void find_series(struct finder *finder, size_t begin, size_t end)
{
    struct repetition repetition = finder->series < SERIES_MAX
                                       ? repeat_find(finder->tokens + begin, end - begin)
                                       : (struct repetition){0};
    size_t copies = repetition.length ? repetition.length / repetition.period : 0;
    if (copies < (repetition.period == 1                  ? COPIES_OF_ONE_MIN
                  : repetition.period < PERIOD_OF_TWO_MIN ? 3
                                                          : 2))
        return;
    repetition.start += begin;
    struct numbers bounds = best_bounds(finder, (struct range){begin, end}, repetition);
    if (!bounds.count)
        return;
    finder->series += !finder->series && !are_layers(finder, &bounds);
    for (size_t i = 0; i + 1 < bounds.count; i++)
        mark(finder, bounds.items[i], bounds.items[i + 1], i);
    size_t first = bounds.items[0], last = bounds.items[bounds.count - 1];
    free(bounds.items);
    finder->series++;
    find_series(finder, begin, first);
    find_series(finder, last, end);
}

void layers_find(struct graph *graph)
{
    AUTO_FREE uint64_t *tokens = heap_new(graph->order.count, sizeof *tokens);
    AUTO_FREE size_t *places = heap_new(graph->order.count, sizeof *places);
    AUTO_FREE size_t *last_read = heap_new(graph->order.count, sizeof *last_read);
    struct finder finder = {graph, 0, tokens, places, last_read};
    list_working_nodes(&finder);
    find_series(&finder, 0, finder.count);
}
