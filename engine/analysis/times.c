#include "engine/analysis/times.h"

#include "engine/analysis/flow.h"
#include "engine/analysis/parts.h"
#include "engine/analysis/runs.h"
#include "engine/base/hash_table.h"
#include "engine/base/scope.h"

enum { SHAPE_ROWS_MAX = 20000, PHASES_MAX = 64 /* later runtimes count in the last */ };

struct entry {
    struct time_row row; /* first: it is freed as a row */
    UT_hash_handle hh;
    uint64_t run_ns; /* of a layer or a block, in the run at hand */
    bool is_in_run;
};

/* Where the time of a node, or of a whole split, is counted. */
struct item {
    struct entry *rows[TABLE_COUNT];
    struct work work;
    bool has_fused; /* others' time is in its own */
};

struct plan {
    size_t phase;
    struct item *nodes, *splits;
    bool has_sizes;
    uint64_t sizes_version;
};

struct measurer {
    struct times *times;
    struct entry *entries;
    size_t shape_rows;
    struct plan *plans;
    LIST_OF(struct entry *) in_run;
};

const char *phase_name(const char *runtime, enum batch batch)
{
    return batch == BATCH_SINGLE ? "decode" : batch == BATCH_BATCH ? "prefill" : runtime;
}

static struct entry *entry_for(struct measurer *measurer, struct time_key key)
{
    struct entry *entry;
    HASH_FIND(hh, measurer->entries, &key, sizeof key, entry);
    if (!entry && key.table == TABLE_SHAPES && measurer->shape_rows >= SHAPE_ROWS_MAX) {
        key.form = (struct form){0};
        HASH_FIND(hh, measurer->entries, &key, sizeof key, entry);
    }
    if (entry)
        return entry;
    entry = heap_new(1, sizeof *entry);
    entry->row.key = key;
    measurer->shape_rows += key.table == TABLE_SHAPES;
    HASH_ADD(hh, measurer->entries, row.key, sizeof key, entry);
    return entry;
}

static size_t phase_for(struct times *times, const struct graph *graph)
{
    size_t place = 0;
    while (place < times->phases.count && place + 1 < PHASES_MAX &&
           (times->phases.items[place].batch != graph->batch ||
            strcmp(times->phases.items[place].runtime, graph->runtime) != 0))
        place++;
    if (place == times->phases.count)
        LIST_APPEND(times->phases, (struct phase){graph->runtime, graph->batch});
    LIST_APPEND(times->phases.items[place].graphs, graph->id);
    return place;
}

/* What a node, or all nodes of a whole split, have in common. */
struct traits {
    bool is_set;
    const char *op;
    uint64_t device, layer, part;
    bool has_layer;
};

static void merge(struct traits *all, struct traits one)
{
    if (!all->is_set)
        *all = one;
    all->op = all->op == one.op ? one.op : NULL;
    all->layer = all->layer == one.layer ? one.layer : ABSENT;
    all->part = all->part == one.part ? one.part : ABSENT;
    all->has_layer |= one.has_layer;
}

static void place_item(struct measurer *measurer, struct item *item, struct time_key key,
                       const struct traits *traits)
{
    item->rows[TABLE_OPS] = entry_for(measurer, (struct time_key){key.phase, TABLE_OPS, traits->op,
                                                                  traits->device, key.is_whole});
    if (key.is_whole)
        item->rows[TABLE_SHAPES] = entry_for(
            measurer, (struct time_key){key.phase, TABLE_SHAPES, traits->op, traits->device, true});
    if (traits->has_layer)
        item->rows[TABLE_LAYERS] =
            entry_for(measurer, (struct time_key){key.phase, TABLE_LAYERS, .graph = key.graph,
                                                  .number = traits->layer});
    item->rows[TABLE_BLOCKS] =
        entry_for(measurer, (struct time_key){key.phase, TABLE_BLOCKS, .number = traits->part});
}

static struct traits traits_of(const struct graph *graph, size_t index, const uint8_t *parts)
{
    const struct node *node = &graph->nodes.items[index];
    return (struct traits){true,
                           node->op,
                           node->device,
                           node->layer,
                           parts ? parts[index] : PART_OTHER,
                           node->layer != ABSENT};
}

/* A layer that shares a split with others has no time of its own, so all of it counts with them. */
static void make_plan(struct measurer *measurer, struct plan *plan, const struct graph *graph)
{
    AUTO_FREE uint8_t *parts = parts_find(graph);
    AUTO_FREE struct traits *wholes = heap_new(graph->splits.count, sizeof *wholes);
    AUTO_FREE bool *is_shared = heap_new(graph->repeats.count, sizeof *is_shared); /* by layer */
    const struct node *nodes = graph->nodes.items;
    plan->phase = phase_for(measurer->times, graph);
    plan->nodes = heap_new(graph->nodes.count, sizeof *plan->nodes);
    plan->splits = heap_new(graph->splits.count, sizeof *plan->splits);
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (flow_shares_split(&nodes[i]))
            merge(&wholes[nodes[i].split], traits_of(graph, i, parts));
    EACH_ITEM (node, graph->nodes)
        if (flow_shares_split(node) && node->layer != ABSENT && wholes[node->split].layer == ABSENT)
            is_shared[node->layer] = true;
    for (size_t i = 0; i < graph->nodes.count + graph->splits.count; i++) {
        bool is_whole = i >= graph->nodes.count;
        size_t index = is_whole ? i - graph->nodes.count : i;
        struct traits traits = is_whole ? wholes[index] : traits_of(graph, i, parts);
        if (traits.is_set && traits.layer != ABSENT && is_shared[traits.layer])
            traits.layer = ABSENT;
        if (is_whole ? traits.is_set : nodes[i].time.runs != 0)
            place_item(measurer, is_whole ? &plan->splits[index] : &plan->nodes[i],
                       (struct time_key){plan->phase, .is_whole = is_whole, .graph = graph->id},
                       &traits);
        else if (!is_whole && nodes[i].fused_into != ABSENT)
            plan->nodes[nodes[i].fused_into].has_fused = true;
    }
}

/* Only whole splits of one op have a rate. */
static void take_sizes(struct measurer *measurer, struct plan *plan, const struct settled_run *run)
{
    const struct graph *graph = run->graph;
    plan->has_sizes = true;
    plan->sizes_version = run->sizes_version;
    for (size_t i = 0; i < graph->splits.count; i++)
        plan->splits[i].work = (struct work){0};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        struct item *item = &plan->nodes[i],
                    *split = node->timing == TIMING_SPLIT ? &plan->splits[node->split] : NULL;
        if (item->rows[TABLE_OPS]) {
            item->work = item->has_fused ? (struct work){0} : work_of(graph, node, run->sizes);
            item->rows[TABLE_SHAPES] = entry_for(
                measurer, (struct time_key){
                              plan->phase, TABLE_SHAPES, node->op, node->device,
                              .form = form_of(graph, node, run->sizes, run->nodes[i].work_items)});
        } else if (split && split->rows[TABLE_OPS] && split->rows[TABLE_OPS]->row.key.op) {
            struct work work = work_of(graph, node, run->sizes);
            split->work.bytes += work.bytes;
            split->work.flops += work.flops;
        }
    }
}

/* Returns the time that it has counted. */
static uint64_t count_item(struct measurer *measurer, const struct item *item, uint64_t time_ns)
{
    if (time_ns == ABSENT || !item->rows[TABLE_OPS])
        return 0;
    for (size_t table = TABLE_OPS; table <= TABLE_SHAPES; table++) {
        struct time_row *row = &item->rows[table]->row;
        histogram_add(&row->times, time_ns);
        row->work.bytes += item->work.bytes;
        row->work.flops += item->work.flops;
        row->bytes_ns += item->work.bytes > 0 ? time_ns : 0;
        row->flops_ns += item->work.flops > 0 ? time_ns : 0;
    }
    for (size_t table = TABLE_LAYERS; table <= TABLE_BLOCKS; table++) {
        struct entry *entry = item->rows[table];
        if (!entry)
            continue;
        if (!entry->is_in_run)
            LIST_APPEND(measurer->in_run, entry);
        entry->is_in_run = true;
        entry->run_ns += time_ns;
    }
    return time_ns;
}

static void take_run(void *data, const struct settled_run *run)
{
    struct measurer *measurer = data;
    struct plan *plan = &measurer->plans[run->place];
    if (!plan->nodes)
        make_plan(measurer, plan, run->graph);
    if (!plan->has_sizes || plan->sizes_version != run->sizes_version)
        take_sizes(measurer, plan, run);
    uint64_t counted_ns = 0;
    for (size_t i = 0; i < run->graph->nodes.count; i++)
        counted_ns += count_item(measurer, &plan->nodes[i], run->nodes[i].at.time_ns);
    for (size_t i = 0; i < run->graph->splits.count; i++)
        counted_ns += count_item(measurer, &plan->splits[i], run->rests_ns[i]);
    EACH_ITEM (entry, measurer->in_run) {
        histogram_add(&(*entry)->row.times, (*entry)->run_ns);
        (*entry)->run_ns = 0;
        (*entry)->is_in_run = false;
    }
    measurer->in_run.count = 0;

    struct phase *phase = &measurer->times->phases.items[plan->phase];
    uint64_t time_ns = run->at.time_ns == ABSENT ? counted_ns : run->at.time_ns;
    if (run->at.time_ns != ABSENT)
        histogram_add(&phase->runs, time_ns);
    phase->time_ns += time_ns;
    phase->unaccounted_ns += time_ns > counted_ns ? time_ns - counted_ns : 0;
}

/* Rows of equal time keep the order in which they were made, since qsort() merges. */
static int compare_rows(const void *left, const void *right)
{
    const struct time_row *a = *(struct time_row *const *)left,
                          *b = *(struct time_row *const *)right;
    if (a->key.table != TABLE_LAYERS)
        return order_of(b->times.sum, a->times.sum);
    return a->key.graph != b->key.graph ? order_of(a->key.graph, b->key.graph)
                                        : order_of(a->key.number, b->key.number);
}

static int compare_phases(const void *left, const void *right)
{
    return order_of(((const struct phase *)right)->time_ns, ((const struct phase *)left)->time_ns);
}

static void row_free(struct time_row *row)
{
    histogram_fini(&row->times);
    free(row);
}

static void hand_over(struct measurer *measurer)
{
    struct entry *entry = measurer->entries, *next;
    HASH_CLEAR(hh, measurer->entries);
    for (; entry; entry = next) {
        struct time_row *row = &entry->row;
        next = entry->hh.next;
        if (row->times.count)
            LIST_APPEND(measurer->times->phases.items[row->key.phase].tables[row->key.table], row);
        else
            free(entry);
    }
    EACH_ITEM (phase, measurer->times->phases) {
        struct time_rows *blocks = &phase->tables[TABLE_BLOCKS];
        if (blocks->count == 1 && blocks->items[0]->key.number == PART_OTHER) /* no transformer */
            row_free(blocks->items[--blocks->count]);
        for (size_t table = 0; table < TABLE_COUNT; table++)
            LIST_SORT(phase->tables[table], compare_rows);
    }
    LIST_SORT(measurer->times->phases, compare_phases);
}

int times_measure(const struct model *model, struct times *out)
{
    AUTO_FREE struct plan *plans = heap_new(model->graphs.count, sizeof *plans);
    struct measurer measurer = {out, .plans = plans};
    *out = (struct times){0};
    int result = runs_each(model, take_run, &measurer);
    hand_over(&measurer);
    for (size_t i = 0; i < model->graphs.count; i++) {
        free(plans[i].nodes);
        free(plans[i].splits);
    }
    free(measurer.in_run.items);
    return result;
}

void times_fini(struct times *times)
{
    EACH_ITEM (phase, times->phases) {
        for (size_t table = 0; table < TABLE_COUNT; table++) {
            EACH_ITEM (row, phase->tables[table])
                row_free(*row);
            free(phase->tables[table].items);
        }
        histogram_fini(&phase->runs);
        free(phase->graphs.items);
    }
    free(times->phases.items);
}
