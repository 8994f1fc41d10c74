#include "engine/analysis/times.h"

#include "engine/analysis/parts.h"
#include "engine/base/hash_table.h"
#include "engine/base/scope.h"

enum { PHASES_MAX = 64 /* later ones count in the last */, PART_SEVERAL = PART_COUNT };
/* The distribution of a layer's times can take 10 KiB. Only so many layers get one, in the order in
 * which their graphs have run a third time; up to two times need none. */
enum { LAYER_DISTRIBUTIONS_MAX = 8192, RUNS_WITHOUT_DISTRIBUTION = 2 };
#define NO_LAYER UINT32_MAX

struct op_entry {
    struct op_times row; /* first */
    UT_hash_handle hh;
    uint64_t key;
};

/* Where the time of a node, or of a whole split, is counted. */
struct item {
    struct op_times *row;
    struct work work;
    uint64_t count, time_ns; /* Its row does not have the work of these yet. */
    uint32_t layer;          /* The graph's number of layers stands for several. */
    uint8_t part;
    uint8_t way; /* How the node was timed in the run that this was planned for. */
};

struct run_sum {
    uint64_t time_ns;
    bool is_in_run;
};

struct plan {
    size_t phase, graph_id, layer_count, item_count;
    uint64_t runs, shapes_version;
    bool has_distributions;
    uint8_t *parts;     /* NULL unless the graph is a transformer. */
    struct item *items; /* Those of the nodes, and then those of the splits. */
    struct histogram *layers;
};

struct times_sink {
    struct times times; /* first */
    struct op_entry *entries;
    struct arena shapes;
    struct graph_slots plans;
    size_t layer_distributions;
    LIST_OF(struct run_sum) layer_sums;
    struct histogram blocks[PHASES_MAX][PART_SEVERAL + 1];
};

static struct op_times *row_for(struct times_sink *self, size_t phase, struct op_times wanted,
                                bool is_by_op)
{
    uint64_t key = hash_step(
        hash_step(op_signature_hash(&wanted.signature) + wanted.program, (uintptr_t)wanted.op),
        wanted.device << 16 | phase << 2 | wanted.is_whole << 1 | is_by_op);
    struct op_entry *entry;
    HASH_FIND(hh, self->entries, &key, sizeof key, entry);
    if (!entry) {
        entry = heap_new(1, sizeof *entry);
        *entry = (struct op_entry){.row = wanted, .key = key};
        op_signature_detach(&entry->row.signature, &self->shapes);
        HASH_ADD(hh, self->entries, key, sizeof key, entry);
        struct phase *own = &self->times.phases.items[phase];
        LIST_APPEND(*(is_by_op ? &own->ops : &own->shapes), &entry->row);
    }
    return &entry->row;
}

static struct plan *plan_new(struct times *times, const struct graph *graph)
{
    struct plan *plan = heap_new(1, sizeof *plan);
    while (plan->phase < times->phases.count && plan->phase + 1 < PHASES_MAX &&
           (strcmp(times->phases.items[plan->phase].name, graph->phase) != 0 ||
            times->phases.items[plan->phase].model != graph->model))
        plan->phase++;
    if (plan->phase == times->phases.count)
        LIST_APPEND(times->phases,
                    (struct phase){.name = graph->phase,
                                   .model = graph->model,
                                   .is_nested = graph->is_nested,
                                   .is_runtime = strcmp(graph->phase, graph->runtime) == 0});
    LIST_APPEND(times->phases.items[plan->phase].graphs, graph->id);
    plan->graph_id = graph->id;
    plan->layer_count = graph->layer_count;
    plan->parts = parts_find(graph);
    plan->items =
        heap_new(plan->item_count = graph->nodes.count + graph->splits.count, sizeof *plan->items);
    plan->layers = heap_new(graph->layer_count + 1, sizeof *plan->layers);
    return plan;
}

static void settle_work(const struct plan *plan)
{
    for (const struct item *item = plan->items; item < plan->items + plan->item_count; item++) {
        if (!item->count)
            continue;
        item->row->work.bytes += item->work.bytes * (double)item->count;
        item->row->work.flops += item->work.flops * (double)item->count;
        item->row->bytes_ns += item->work.bytes > 0 ? item->time_ns : 0;
        item->row->flops_ns += item->work.flops > 0 ? item->time_ns : 0;
    }
}

static void plan_free(struct plan *plan)
{
    for (size_t i = 0; plan && plan->layers && i <= plan->layer_count; i++)
        histogram_fini(&plan->layers[i]);
    if (plan) {
        settle_work(plan);
        free(plan->layers);
        free(plan->items);
        free(plan->parts);
    }
    free(plan);
}

static uint8_t way_of(const struct node_run *node)
{
    return (uint8_t)(node->timing * 2 + (node->at.time_ns != ABSENT));
}

static bool shares_split(const struct node_run *node)
{
    return node->timing == TIMING_SPLIT && node->at.time_ns == ABSENT;
}

/* Returns the op that all nodes of a whole split have; NULL if they differ. */
static const char *plan_whole_split(struct plan *plan, const struct run *run, size_t index)
{
    const struct graph *graph = run->graph;
    const struct split *split = &graph->splits.items[index];
    struct item *whole = &plan->items[graph->nodes.count + index];
    const char *op = NULL;
    bool is_first = true;
    for (size_t i = split->first; i < split->first + split->count; i++) {
        const struct item *item = &plan->items[i];
        if (!shares_split(&run->nodes[i]))
            continue;
        struct work work = work_of(graph, &graph->nodes.items[i], run->shapes);
        if (is_first)
            *whole = (struct item){.layer = item->layer, .part = item->part};
        op = is_first || op == graph->nodes.items[i].op ? graph->nodes.items[i].op : NULL;
        whole->layer = whole->layer == item->layer ? item->layer : (uint32_t)plan->layer_count;
        whole->part = whole->part == item->part ? item->part : PART_SEVERAL;
        whole->work.bytes += work.bytes;
        whole->work.flops += work.flops;
        is_first = false;
    }
    whole->work = op ? whole->work : (struct work){0}; /* only those of one op have a rate */
    return op;
}

/* A layer that shares a split with others has no time of its own, so all of it counts with them. */
static void plan_splits(struct times_sink *self, struct plan *plan, const struct run *run)
{
    const struct graph *graph = run->graph;
    struct item *wholes = plan->items + graph->nodes.count;
    AUTO_FREE bool *is_shared = heap_new(plan->layer_count + 1, sizeof *is_shared);
    for (size_t i = 0; i < graph->splits.count; i++) {
        wholes[i] = (struct item){.layer = NO_LAYER};
        if (run->splits[i].remainder_ns == ABSENT)
            continue;
        struct op_times wanted = {.op = plan_whole_split(plan, run, i),
                                  .device = graph->splits.items[i].device,
                                  .program = ABSENT,
                                  .is_whole = true};
        wholes[i].row = row_for(self, plan->phase, wanted, false);
    }
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (shares_split(&run->nodes[i]) && plan->items[i].layer != NO_LAYER &&
            wholes[graph->nodes.items[i].split].layer == plan->layer_count)
            is_shared[plan->items[i].layer] = true;
    for (struct item *item = plan->items; item < wholes + graph->splits.count; item++)
        if (item->layer != NO_LAYER && is_shared[item->layer])
            item->layer = (uint32_t)plan->layer_count;
}

/* A node that others are fused into has no rate. */
static void make_plan(struct times_sink *self, struct plan *plan, const struct run *run)
{
    const struct graph *graph = run->graph;
    struct item *last_timed = NULL;
    settle_work(plan);
    plan->shapes_version = run->shapes->version;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        struct item *item = &plan->items[i];
        *item = (struct item){.layer = node->layer == ABSENT ? NO_LAYER : (uint32_t)node->layer,
                              .part = plan->parts ? plan->parts[i] : PART_OTHER,
                              .way = way_of(&run->nodes[i])};
        if (run->nodes[i].timing == TIMING_FUSED && last_timed)
            last_timed->work = (struct work){0};
        if (run->nodes[i].at.time_ns == ABSENT)
            continue;
        struct op_times wanted = {
            .op = node->op,
            .device = node->device,
            .program = node->program,
            .reads_constant = node->inputs.count &&
                              graph->operands.items[node->inputs.items[0]].role == ROLE_CONSTANT,
            .part = item->part,
            .signature = op_signature_of(graph, run->shapes, i)};
        item->row = row_for(self, plan->phase, wanted, false);
        item->work = work_of(graph, node, run->shapes);
        last_timed = item;
    }
    plan_splits(self, plan, run);
}

static bool is_planned(const struct plan *plan, const struct run *run)
{
    unsigned differences = plan->shapes_version != run->shapes->version;
    for (size_t i = 0; i < run->graph->nodes.count; i++)
        differences |= plan->items[i].way ^ way_of(&run->nodes[i]);
    return !differences;
}

/* Neighbours mostly have one layer and one part, so their times are summed in a register first. */
struct stretch {
    uint32_t layer;
    uint8_t part;
    struct run_sum sum;
};

static inline void end_stretch(struct stretch stretch, struct run_sum *layers,
                               struct run_sum *parts)
{
    if (!stretch.sum.is_in_run)
        return;
    parts[stretch.part] = (struct run_sum){parts[stretch.part].time_ns + stretch.sum.time_ns, true};
    if (stretch.layer != NO_LAYER)
        layers[stretch.layer] =
            (struct run_sum){layers[stretch.layer].time_ns + stretch.sum.time_ns, true};
}

static inline void count_item(struct item *item, uint64_t time_ns, struct stretch *stretch,
                              struct run_sum *layers, struct run_sum *parts)
{
    if (time_ns == ABSENT || !item->row)
        return;
    histogram_add(&item->row->times, time_ns);
    item->count++;
    item->time_ns += time_ns;
    if (item->layer != stretch->layer || item->part != stretch->part) {
        end_stretch(*stretch, layers, parts);
        *stretch = (struct stretch){.layer = item->layer, .part = item->part};
    }
    stretch->sum = (struct run_sum){stretch->sum.time_ns + time_ns, true};
}

/* Returns their total. */
static uint64_t add_sums(struct histogram *histograms, const struct run_sum *sums, size_t count,
                         bool has_distributions)
{
    uint64_t total_ns = 0;
    for (size_t i = 0; i < count; i++) {
        if (sums[i].is_in_run && has_distributions)
            histogram_add(&histograms[i], sums[i].time_ns);
        else if (sums[i].is_in_run)
            histogram_add_to_sums(&histograms[i], sums[i].time_ns);
        total_ns += sums[i].time_ns;
    }
    return total_ns;
}

static void on_run(struct run_sink *sink, const struct run *run)
{
    struct times_sink *self = (struct times_sink *)sink;
    const struct graph *graph = run->graph;
    void **slot = graph_slot(&self->plans, graph);
    struct plan *plan = *slot ? *slot : (*slot = plan_new(&self->times, graph));
    if (!is_planned(plan, run))
        make_plan(self, plan, run);

    struct run_sum parts[PART_SEVERAL + 1] = {0};
    LIST_RESERVE(self->layer_sums, plan->layer_count + 1);
    struct run_sum *layers =
        memset(self->layer_sums.items, 0, (plan->layer_count + 1) * sizeof *layers);
    struct stretch stretch = {0};
    struct item *item = plan->items;
    for (const struct node_run *node = run->nodes, *end = node + graph->nodes.count; node < end;
         node++)
        count_item(item++, node->at.time_ns, &stretch, layers, parts);
    for (size_t i = 0; i < graph->splits.count; i++)
        count_item(item++, run->splits[i].remainder_ns, &stretch, layers, parts);
    end_stretch(stretch, layers, parts);
    if (plan->runs++ == RUNS_WITHOUT_DISTRIBUTION &&
        self->layer_distributions < LAYER_DISTRIBUTIONS_MAX) {
        plan->has_distributions = true;
        self->layer_distributions += plan->layer_count;
    }
    add_sums(plan->layers, layers, plan->layer_count + 1, plan->has_distributions);
    uint64_t counted_ns = add_sums(self->blocks[plan->phase], parts, COUNT_OF(parts), true);

    struct phase *phase = &self->times.phases.items[plan->phase];
    uint64_t time_ns = run->at.time_ns == ABSENT ? counted_ns : run->at.time_ns;
    if (run->at.time_ns != ABSENT)
        histogram_add(&phase->runs, time_ns);
    phase->time_ns += time_ns;
    phase->whole_ns += counted_ns;
    phase->tokens += zero_if_absent(run->tokens);
    phase->tokens_ns += run->tokens == ABSENT ? 0 : time_ns;
}

static void on_retire(struct run_sink *sink, const struct graph *graph)
{
    plan_free(graph_slot_take(&((struct times_sink *)sink)->plans, graph));
}

/* Moves the histograms that are not empty. The last stands for several. */
static void list_groups(struct group_times_list *list, uint64_t graph, struct histogram *histograms,
                        size_t last)
{
    for (size_t i = 0; i <= last; i++) {
        if (histograms[i].count)
            LIST_APPEND(*list, (struct group_times){.graph = graph,
                                                    .number = i == last ? ABSENT : i,
                                                    .times = histograms[i]});
        histograms[i] = (struct histogram){0};
    }
}

static void sum_by_op(struct times_sink *self, size_t phase)
{
    EACH_ITEM (item, self->times.phases.items[phase].shapes) {
        const struct op_times *row = *item;
        struct op_times wanted = {.op = row->op,
                                  .device = row->device,
                                  .program = row->program,
                                  .is_whole = row->is_whole};
        struct op_times *sum = row_for(self, phase, wanted, true);
        histogram_merge(&sum->times, &row->times);
        sum->work.bytes += row->work.bytes;
        sum->work.flops += row->work.flops;
        sum->bytes_ns += row->bytes_ns;
        sum->flops_ns += row->flops_ns;
    }
}

static int compare_names(const void *left, const void *right)
{
    return order_of((uintptr_t)(*(struct op_times *const *)left)->op,
                    (uintptr_t)(*(struct op_times *const *)right)->op);
}

static void find_namesakes(struct op_times_list rows)
{
    if (!rows.count)
        return;
    AUTO_FREE struct op_times **sorted =
        heap_copy(rows.items, rows.count, sizeof(struct op_times *));
    qsort(sorted, rows.count, sizeof(struct op_times *), compare_names);
    for (size_t first = 0, end = 0; first < rows.count; first = end) {
        bool differ = false;
        for (; end < rows.count && sorted[end]->op == sorted[first]->op; end++)
            differ |= sorted[end]->program != sorted[first]->program;
        for (size_t i = first; i < end; i++)
            sorted[i]->has_namesake = differ && sorted[i]->program != ABSENT;
    }
}

static int compare_ops(const void *left, const void *right)
{
    return order_of((*(struct op_times *const *)right)->times.sum,
                    (*(struct op_times *const *)left)->times.sum);
}

static int compare_blocks(const void *left, const void *right)
{
    return order_of(((const struct group_times *)right)->times.sum,
                    ((const struct group_times *)left)->times.sum);
}

static int compare_plans(const void *left, const void *right)
{
    const struct plan *a = *(void *const *)left, *b = *(void *const *)right;
    return order_of(a ? a->graph_id : ABSENT, b ? b->graph_id : ABSENT);
}

static int compare_phases(const void *left, const void *right)
{
    return order_of(((const struct phase *)right)->time_ns, ((const struct phase *)left)->time_ns);
}

static void on_end(struct run_sink *sink)
{
    struct times_sink *self = (struct times_sink *)sink;
    LIST_SORT(self->plans, compare_plans);
    EACH_ITEM (slot, self->plans) {
        struct plan *plan = *slot;
        if (plan)
            list_groups(&self->times.phases.items[plan->phase].layers, plan->graph_id, plan->layers,
                        plan->layer_count);
        plan_free(plan);
    }
    self->plans.count = 0;
    for (size_t i = 0; i < self->times.phases.count; i++) {
        struct phase *phase = &self->times.phases.items[i];
        phase->unaccounted_ns = excess_of(phase->time_ns, phase->whole_ns);
        phase->whole_ns = greatest_of(phase->whole_ns, phase->time_ns);
        sum_by_op(self, i);
        find_namesakes(phase->ops);
        find_namesakes(phase->shapes);
        list_groups(&phase->blocks, ABSENT, self->blocks[i], PART_SEVERAL);
        if (phase->blocks.count == 1 && phase->blocks.items[0].number == PART_OTHER)
            histogram_fini(&phase->blocks.items[--phase->blocks.count].times); /* no transformer */
        LIST_SORT(phase->ops, compare_ops);
        LIST_SORT(phase->shapes, compare_ops);
        LIST_SORT(phase->blocks, compare_blocks);
    }
    LIST_SORT(self->times.phases, compare_phases);
}

static void entry_fini(struct op_entry *entry)
{
    histogram_fini(&entry->row.times);
}

static void groups_fini(struct group_times_list *groups)
{
    EACH_ITEM (group, *groups)
        histogram_fini(&group->times);
    free(groups->items);
}

static void on_free(struct run_sink *sink)
{
    struct times_sink *self = (struct times_sink *)sink;
    EACH_ITEM (plan, self->plans)
        plan_free(*plan);
    EACH_ITEM (phase, self->times.phases) {
        groups_fini(&phase->layers);
        groups_fini(&phase->blocks);
        histogram_fini(&phase->runs);
        free(phase->ops.items);
        free(phase->shapes.items);
        free(phase->graphs.items);
    }
    HASH_TABLE_FREE(self->entries, entry_fini);
    arena_fini(&self->shapes);
    free(self->times.phases.items);
    free(self->plans.items);
    free(self->layer_sums.items);
    free(self);
}

struct times *times_new(void)
{
    struct times_sink *self = heap_new(1, sizeof *self);
    self->times.sink =
        (struct run_sink){.run = on_run, .retire = on_retire, .end = on_end, .free = on_free};
    return &self->times;
}

/* The last stands for several. */
static void visit_groups(const struct phase *phase, uint64_t graph, const struct histogram *groups,
                         size_t last, times_visitor *visit, void *context)
{
    for (size_t i = 0; i <= last; i++)
        visit(context, times_key_of_group(phase, graph, i == last ? ABSENT : i), false,
              groups[i].count, groups[i].sum);
}

void times_visit_sums(const struct times *times, times_visitor *visit, void *context)
{
    const struct times_sink *self = (const struct times_sink *)times;
    EACH_ITEM (phase, times->phases) {
        visit(context, times_key_of_phase(phase->name, phase->model), false, phase->runs.count,
              phase->time_ns);
        visit_groups(phase, ABSENT, self->blocks[phase - times->phases.items], PART_SEVERAL, visit,
                     context);
        EACH_ITEM (row, phase->shapes) {
            visit(context, times_key_of_op(phase, *row), false, (*row)->times.count,
                  (*row)->times.sum);
            visit(context, times_key_of_shape(*row), true, (*row)->times.count, (*row)->times.sum);
        }
    }
    EACH_ITEM (slot, self->plans) {
        const struct plan *plan = *slot;
        if (plan)
            visit_groups(&times->phases.items[plan->phase], plan->graph_id, plan->layers,
                         plan->layer_count, visit, context);
    }
}
