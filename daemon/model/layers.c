/* Finds a graph's repeats from its ops and edges alone, since names cannot be relied on. Views and
 * a scheduler's copies are no part of the pattern, and go with the working node that follows them.
 * The repeats of the longest series are the graph's layers. */
#include "daemon/model/build.h"
#include "daemon/model/tandem.h"
#include "daemon/scope.h"

enum { SERIES_MAX = 64, PERIOD_OF_TWO_MIN = 4, COPIES_OF_ONE_MIN = 8 };

struct finder {
    struct graph *graph;
    size_t count;
    uint64_t *tokens;
    size_t *places;    /* of each working node, in the graph's order */
    size_t *last_read; /* the last working node that reads its results */
    size_t series;
};

static bool works(const struct node *node)
{
    return node->kind != NODE_VIEW && !node->inserted;
}

static void list_working_nodes(struct finder *finder)
{
    const struct graph *graph = finder->graph;
    AUTO_FREE size_t *source =
        heap_new(graph->operands.count, sizeof *source); /* a working node, plus one */
    for (size_t place = 0; place < graph->order.count; place++) {
        const struct node *node = &graph->nodes.items[graph->order.items[place]];
        size_t made_by = node->inputs.count ? source[node->inputs.items[0]] : 0;
        if (works(node)) {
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

/* What comes before a series can look like the end of a repeat. A repeat begins where the fewest
 * results are handed on, and of such places at the first. */
static size_t best_start(const struct finder *finder, struct tandem tandem)
{
    size_t base = tandem.start + tandem.period, best = 0, fewest = SIZE_MAX;
    size_t choices = tandem.length - 2 * tandem.period < tandem.period
                         ? tandem.length - 2 * tandem.period + 1
                         : tandem.period;
    for (size_t shift = 0; shift < choices; shift++) {
        size_t crossing = 0;
        for (size_t i = base + shift - tandem.period; i < base + shift; i++)
            crossing += finder->last_read[i] >= base + shift;
        if (crossing < fewest) {
            fewest = crossing;
            best = shift;
        }
    }
    return tandem.start + best;
}

static void mark(struct finder *finder, size_t begin, size_t end, size_t number)
{
    struct graph *graph = finder->graph;
    struct repeat repeat = {begin ? finder->places[begin - 1] + 1 : 0, finder->places[end - 1] + 1,
                            finder->series};
    LIST_APPEND(graph->repeats, repeat);
    for (size_t place = repeat.first; !finder->series && place < repeat.end; place++)
        graph->nodes.items[graph->order.items[place]].layer = number;
}

// NOLINTNEXTLINE(misc-no-recursion): SERIES_MAX bounds it
static void find_series(struct finder *finder, size_t begin, size_t end)
{
    struct tandem tandem = finder->series < SERIES_MAX
                               ? tandem_find(finder->tokens + begin, end - begin)
                               : (struct tandem){0};
    size_t copies = tandem.length ? tandem.length / tandem.period : 0;
    if (copies < (tandem.period == 1                  ? COPIES_OF_ONE_MIN
                  : tandem.period < PERIOD_OF_TWO_MIN ? 3
                                                      : 2))
        return;
    tandem.start += begin;
    size_t first = best_start(finder, tandem), period = tandem.period, last = first, number = 0;
    const uint64_t *pattern = finder->tokens + first;

    struct numbers earlier = {0};
    for (size_t length;
         first > begin && (length = tandem_match(pattern + period - 1, period,
                                                 finder->tokens + first - 1, first - begin, -1));
         first -= length)
        LIST_APPEND(earlier, length);
    for (size_t at = first; earlier.count; at += earlier.items[earlier.count])
        mark(finder, at, at + earlier.items[--earlier.count], number++);
    free(earlier.items);
    for (size_t length;
         (length = tandem_match(pattern, period, finder->tokens + last, end - last, 1));
         last += length)
        mark(finder, last, last + length, number++);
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
