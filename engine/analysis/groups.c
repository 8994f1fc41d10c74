#include "engine/analysis/groups.h"

#include "engine/base/hash_table.h"

enum { GROUPS_MAX = 1 << 16 };

const char *const group_key_names[KEY_COUNT] = {"threads", "tokens", "kv_length",
                                                "layer",   "kernel", "site"};

/* Equal texts have one address, since they are the model's or constants. */
struct group_entry {
    struct run_group row;
    UT_hash_handle hh;
    uint64_t last_run;
};

static bool has_key(const struct run_groups *groups, enum group_key key)
{
    return groups->keys >> key & 1;
}

static void add(struct run_groups *groups, struct run_group part)
{
    struct group_entry *entry;
    if (part.time_ns == ABSENT)
        return;
    HASH_FIND(hh, groups->entries, &part.name, sizeof part.name, entry);
    if (!entry && groups->rows.count == GROUPS_MAX) {
        groups->left_out_ns += part.time_ns;
        return;
    }
    if (!entry) {
        entry = heap_new(1, sizeof *entry);
        entry->row.name = part.name;
        HASH_ADD(hh, groups->entries, row.name, sizeof part.name, entry);
        LIST_APPEND(groups->rows, &entry->row);
    }
    entry->row.runs += entry->last_run != groups->runs;
    entry->last_run = groups->runs;
    entry->row.time_ns += part.time_ns;
    entry->row.tokens += part.tokens;
    entry->row.launches += part.launches;
}

static struct group_name name_in_layer(const struct run_groups *groups, struct group_name name,
                                       const struct graph *graph, uint64_t node)
{
    name.numbers[KEY_LAYER] =
        has_key(groups, KEY_LAYER) && node != ABSENT ? graph->nodes.items[node].layer : ABSENT;
    return name;
}

static void on_run(struct run_sink *sink, const struct run *run)
{
    struct run_groups *groups = (struct run_groups *)sink;
    const struct graph *graph = run->graph;
    struct group_name name = {.phase = graph->phase,
                              .model = graph->model,
                              .program = ABSENT,
                              .numbers = {run_threads(run), run->tokens, run->kv_length, ABSENT}};
    groups->runs++;
    for (enum group_key key = 0; key < KEY_KERNEL; key++)
        name.numbers[key] = has_key(groups, key) ? name.numbers[key] : ABSENT;
    if (has_key(groups, KEY_KERNEL) || has_key(groups, KEY_SITE)) {
        for (size_t i = 0; has_key(groups, KEY_KERNEL) && i < run->kernel_ns.count; i++) {
            name.kernel = graph->kernels.items[i].name;
            add(groups, (struct run_group){
                            .name = name, .time_ns = run->kernel_ns.items[i], .launches = 1});
        }
        EACH_ITEM (command, run->commands) {
            name.kernel = has_key(groups, KEY_KERNEL) ? command->name : NULL;
            name.program = name.kernel ? (uint64_t)command->program - 1 : ABSENT;
            name.site = has_key(groups, KEY_SITE) ? command->site : NULL;
            if (command->kind == NODE_COMPUTE || (command->kind == NODE_COPY && !name.kernel))
                add(groups,
                    (struct run_group){.name = name_in_layer(groups, name, graph, command->node),
                                       .time_ns = command->at.time_ns,
                                       .launches = 1});
        }
    } else if (has_key(groups, KEY_LAYER)) {
        for (size_t i = 0; i < graph->nodes.count; i++)
            add(groups, (struct run_group){.name = name_in_layer(groups, name, graph, i),
                                           .time_ns = run->nodes[i].at.time_ns});
    } else {
        add(groups, (struct run_group){.name = name,
                                       .time_ns = run_time_ns(run),
                                       .tokens = zero_if_absent(run->tokens)});
    }
}

static int compare_texts(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int compare_rows(const void *left, const void *right)
{
    const struct run_group *a = *(struct run_group *const *)left,
                           *b = *(struct run_group *const *)right;
    int order = compare_texts(a->name.model, b->name.model);
    order = order ? order : compare_texts(a->name.phase, b->name.phase);
    for (enum group_key key = 0; key < KEY_KERNEL && !order; key++)
        order = order_of(a->name.numbers[key], b->name.numbers[key]);
    order = order ? order : order_of(b->time_ns, a->time_ns);
    return order ? order : compare_texts(a->name.kernel, b->name.kernel);
}

static void on_end(struct run_sink *sink)
{
    LIST_SORT(((struct run_groups *)sink)->rows, compare_rows);
}

static void on_free(struct run_sink *sink)
{
    struct run_groups *groups = (struct run_groups *)sink;
    HASH_TABLE_FREE(groups->entries, NO_FINI);
    free(groups->rows.items);
    free(groups);
}

struct run_groups *run_groups_new(unsigned keys)
{
    struct run_groups *groups = heap_new(1, sizeof *groups);
    *groups =
        (struct run_groups){.sink = {.run = on_run, .end = on_end, .free = on_free}, .keys = keys};
    return groups;
}
