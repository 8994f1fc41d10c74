#include "engine/analysis/fallbacks.h"

#include "engine/analysis/flow.h"
#include "engine/analysis/op_signature.h"
#include "engine/analysis/weights.h"
#include "engine/base/scope.h"

enum { COSTS_MAX = 256 /* later kinds count in the last */ };

/* Of a node, beside the place of a cost. */
#define NOT_CHARGED ABSENT
#define BY_DESIGN (ABSENT - 1)

const char *const cause_names[CAUSE_COUNT] = {"unsupported", "weights_on_cpu", "state_on_cpu",
                                              "unknown"};

struct search {
    const struct model *model;
    struct fallback_costs *costs;
    const struct graph_totals *sums;
    const struct graph *graph;
    uint64_t device;
    uint64_t *sources, *costs_ns, *charged; /* by operand, by node and by node */
    bool has_weights_on_cpu;                /* then the cache is there because its layers are */
};

static bool is_on_cpu(const struct search *search, uint64_t operand)
{
    const struct buffer *buffer = graph_extent(search->sums, operand)->buffer;
    return buffer && buffer->device != ABSENT &&
           !model_is_offload_device(search->model, buffer->device);
}

static bool reads_from_cpu(const struct search *search, const struct node *node, enum role role)
{
    EACH_ITEM (input, node->inputs) {
        uint64_t source = search->sources[*input];
        if (search->graph->operands.items[source].role == role && is_on_cpu(search, source))
            return true;
    }
    return false;
}

static enum fallback reason_given(const struct search *search, const struct node *node)
{
    return shapes_plan(search->sums->shapes, (size_t)(node - search->graph->nodes.items)).fallback;
}

static enum cause cause_of(const struct search *search, const struct node *node)
{
    if (reason_given(search, node) == FALLBACK_UNSUPPORTED)
        return CAUSE_UNSUPPORTED;
    if (reason_given(search, node) == FALLBACK_WEIGHTS_ON_CPU ||
        reads_from_cpu(search, node, ROLE_CONSTANT))
        return CAUSE_WEIGHTS_ON_CPU;
    if (!reads_from_cpu(search, node, ROLE_STATE))
        return CAUSE_UNKNOWN;
    return search->has_weights_on_cpu ? CAUSE_WEIGHTS_ON_CPU : CAUSE_STATE_ON_CPU;
}

static bool is_lookup(const struct search *search, const struct node *node)
{
    return node->traits & OP_LOOKUP && node->inputs.count >= 2 &&
           flow_is_given(search->graph, search->sources[node->inputs.items[0]]) &&
           flow_is_given(search->graph, search->sources[node->inputs.items[1]]);
}

static bool is_alike(const struct fallback_cost *cost, const struct graph_totals *sums, size_t node)
{
    struct op_signature own = op_signature_shown(cost->sums, cost->node),
                        other = op_signature_shown(sums, node);
    return cost->sums->graph->nodes.items[cost->node].op == sums->graph->nodes.items[node].op &&
           op_signature_same_types(&own, &other);
}

static uint64_t cost_for(struct search *search, enum cause cause, size_t node)
{
    struct fallback_costs *costs = search->costs;
    size_t place = 0;
    while (place < costs->count && place + 1 < COSTS_MAX &&
           (costs->items[place].cause != cause ||
            (cause == CAUSE_UNSUPPORTED && !is_alike(&costs->items[place], search->sums, node))))
        place++;
    if (place == costs->count)
        LIST_APPEND(*costs, (struct fallback_cost){.cause = cause,
                                                   .sums = search->sums,
                                                   .node = node,
                                                   .device = search->device});
    struct fallback_cost *cost = &costs->items[place];
    if (!cost->graphs.count || cost->graphs.items[cost->graphs.count - 1] != search->graph->id)
        LIST_APPEND(cost->graphs, search->graph->id);
    if (search->costs_ns[node] > cost->node_ns) {
        cost->sums = search->sums;
        cost->node = node;
        cost->node_ns = search->costs_ns[node];
    }
    cost->nodes++;
    return place;
}

/* Consecutive nodes on the CPU. One with no cause goes with the last before it that has one, or
 * else with the first. */
static void charge_stretch(struct search *search, size_t first, size_t end)
{
    const struct node *nodes = search->graph->nodes.items;
    uint64_t current = NOT_CHARGED, first_work = ABSENT;
    for (size_t i = first; i < end; i++) {
        if (!node_runs(&nodes[i]))
            continue;
        enum cause cause = cause_of(search, &nodes[i]);
        first_work = first_work == ABSENT ? i : first_work;
        if (nodes[i].traits & OP_HOLDS_GRAPHS ||
            (!search->graph->traits->cpu_devices && is_lookup(search, &nodes[i])))
            search->charged[i] = BY_DESIGN;
        else if (cause != CAUSE_UNKNOWN)
            search->charged[i] = cost_for(search, cause, i);
        current =
            current >= BY_DESIGN && search->charged[i] < current ? search->charged[i] : current;
    }
    if (current == NOT_CHARGED && first_work != ABSENT)
        current = search->charged[first_work] = cost_for(search, CAUSE_UNKNOWN, first_work);
    struct fallback_cost *costs = search->costs->items;
    for (size_t i = first; i < end && costs && current < BY_DESIGN; i++) {
        if (!node_runs(&nodes[i]) || search->charged[i] == BY_DESIGN)
            continue;
        bool follows = search->charged[i] == NOT_CHARGED;
        current = search->charged[i] = follows ? current : search->charged[i];
        costs[current].followers += follows;
        costs[current].time_ns += search->costs_ns[i];
    }
}

/* A copy to a device goes with what made its source, and one to the CPU with its first reader. */
static void charge_copies(struct search *search)
{
    const struct graph *graph = search->graph;
    AUTO_FREE uint64_t *readers = heap_new(graph->operands.count, sizeof *readers); /* plus one */
    for (size_t i = graph->nodes.count; i-- > 0;)
        EACH_ITEM (input, graph->nodes.items[i].inputs)
            if (node_is_work(&graph->nodes.items[i]))
                readers[*input] = i + 1;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *copy = &graph->nodes.items[i];
        if (!copy->inserted)
            continue;
        uint64_t owner =
            model_is_offload_device(search->model, copy->device)
                ? graph->operands.items[search->sources[copy->outputs.items[0]]].producer
                : readers[copy->outputs.items[0]] - 1;
        if (owner == ABSENT || search->charged[owner] >= BY_DESIGN)
            continue;
        struct fallback_cost *cost = &search->costs->items[search->charged[owner]];
        cost->copy_ns += search->sums->nodes[i].time.time_ns;
        cost->copied_bytes += flow_copied_bytes(search->sums, i);
    }
}

static bool runs_on_cpu(const struct model *model, const struct node *node)
{
    return !node->inserted && node->device != ABSENT &&
           !model_is_offload_device(model, node->device);
}

static void search_graph(const struct model *model, const struct graph_totals *sums,
                         uint64_t device, struct fallback_costs *costs)
{
    const struct graph *graph = sums->graph;
    AUTO_FREE uint64_t *sources = flow_sources(graph), *costs_ns = flow_costs_ns(sums),
                       *charged = heap_new(graph->nodes.count, sizeof *charged);
    struct search search = {.model = model,
                            .costs = costs,
                            .sums = sums,
                            .graph = graph,
                            .device = device,
                            .sources = sources,
                            .costs_ns = costs_ns,
                            .charged = charged};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        charged[i] = NOT_CHARGED;
        search.has_weights_on_cpu |= node_is_work(node) && !is_lookup(&search, node) &&
                                     reason_given(&search, node) != FALLBACK_UNSUPPORTED &&
                                     reads_from_cpu(&search, node, ROLE_CONSTANT);
    }
    for (size_t first = 0, end = 0; end <= graph->nodes.count; end++) {
        if (end < graph->nodes.count && runs_on_cpu(model, &graph->nodes.items[end]))
            continue;
        charge_stretch(&search, first, end);
        first = end + 1;
    }
    charge_copies(&search);
}

static uint64_t size_of(const struct graph_totals *sums, size_t node)
{
    const struct node *own = &sums->graph->nodes.items[node];
    return own->inputs.count ? zero_if_absent(graph_extent(sums, own->inputs.items[0])->bytes) : 0;
}

/* Nodes of the same graph are taken only for want of another graph's, since they play other parts.
 * A node with the same shapes shows that the size is not the reason. */
static void find_accepted(const struct totals *totals, struct fallback_cost *cost)
{
    struct op_signature refused = op_signature_shown(cost->sums, cost->node);
    uint64_t best = 0;
    EACH_ITEM (item, totals->graphs) {
        const struct graph_totals *sums = *item;
        bool is_namesake = sums != cost->sums &&
                           strcmp(sums->graph->topology, cost->sums->graph->topology) == 0 &&
                           sums->graph->batch == cost->sums->graph->batch;
        for (size_t i = 0; sums->runs && i < sums->graph->nodes.count; i++) {
            const struct node *node = &sums->graph->nodes.items[i];
            if (!node_runs(node) || node->device != cost->device || !is_alike(cost, sums, i))
                continue;
            struct op_signature accepted = op_signature_shown(sums, i);
            if (op_signature_same_shapes(&accepted, &refused)) {
                cost->accepted = NULL;
                return;
            }
            uint64_t rank = (uint64_t)is_namesake << 63 | size_of(sums, i) >> 1 | 1;
            if (rank > best) {
                best = rank;
                cost->accepted = sums;
                cost->accepted_node = i;
            }
        }
    }
}

static int compare_costs(const void *left, const void *right)
{
    const struct fallback_cost *a = left, *b = right;
    return order_of(b->time_ns + b->copy_ns, a->time_ns + a->copy_ns);
}

struct fallback_costs fallbacks_find(const struct totals *totals)
{
    const struct model *model = totals->model;
    struct fallback_costs costs = {0};
    EACH_ITEM (sums, totals->graphs) {
        uint64_t device = ABSENT;
        EACH_ITEM (split, (*sums)->graph->splits)
            if (device == ABSENT && model_is_offload_device(model, split->device))
                device = split->device;
        if (device != ABSENT && (*sums)->runs)
            search_graph(model, *sums, device, &costs);
    }
    EACH_ITEM (cost, costs) {
        cost->is_kept_on_cpu =
            cost->cause == CAUSE_WEIGHTS_ON_CPU && weights_are_kept_on_cpu(model, cost->sums);
        if (cost->cause == CAUSE_UNSUPPORTED && !cost->sums->graph->traits->cpu_devices)
            find_accepted(totals, cost);
    }
    LIST_SORT(costs, compare_costs);
    return costs;
}

void fallbacks_fini(struct fallback_costs *costs)
{
    EACH_ITEM (cost, *costs)
        free(cost->graphs.items);
    free(costs->items);
}
