#include "engine/import/attribution.h"

#include "engine/base/scope.h"
#include "engine/model/build.h"

/* Beyond these, the oldest run is counted with what has come. */
enum { RUNS_MAX = 1 << 17, COMMANDS_MAX = 1 << 20, NAMES_MAX = 256 /* for one node */ };

struct open_run {
    UT_hash_handle hh;
    uint64_t start_ns;
    uint64_t expected; /* ABSENT until the run's record has come */
    struct graph *graph;
    LIST_OF(struct node_command) commands;
};

struct attribution {
    struct model *model;
    struct open_run *runs;
    size_t commands;
};

struct attribution *attribution_new(struct model *model)
{
    struct attribution *attribution = heap_new(1, sizeof *attribution);
    attribution->model = model;
    return attribution;
}

static void add_to_list(struct model *model, struct launch_sums *sums,
                        const struct node_command *command)
{
    struct launch_sum *sum = NULL;
    EACH_ITEM (known, *sums)
        if (known->name == command->name && known->device == command->device)
            sum = known;
    if (!sum && sums->count == NAMES_MAX) {
        model->lost[LOSS_MODEL_LIMIT]++;
        return;
    }
    if (!sum) {
        LIST_APPEND(*sums,
                    (struct launch_sum){command->name, command->device, .copied_bytes = ABSENT});
        sum = &sums->items[sums->count - 1];
    }
    sum->launches++;
    if (command->run.at.time_ns != ABSENT)
        timed_add(&sum->time, command->run.at.time_ns);
    if (command->bytes != ABSENT)
        sum->copied_bytes = (sum->copied_bytes == ABSENT ? 0 : sum->copied_bytes) + command->bytes;
}

/* A node has a time in a run only if all of its commands have. A time of its own comes first. */
static void count_run(struct model *model, const struct open_run *run)
{
    struct graph *graph = run->graph;
    AUTO_FREE struct timed *times = heap_new(graph->nodes.count, sizeof *times);
    AUTO_FREE uint64_t *starts_ns = heap_new(graph->nodes.count, sizeof *starts_ns);
    EACH_ITEM (command, run->commands) {
        if (command->node >= graph->nodes.count) {
            model->lost[LOSS_UNREADABLE]++;
            continue;
        }
        struct node *node = &graph->nodes.items[command->node];
        struct timed *time = &times[command->node];
        add_to_list(model, command->is_kernel ? &node->kernels : &node->transfers, command);
        if (model->watcher && model->watcher->command)
            model->watcher->command(model->watcher, graph, command);
        if (!time->runs)
            starts_ns[command->node] = command->run.at.start_ns;
        if (command->run.at.time_ns == ABSENT || time->time_ns == ABSENT)
            *time = (struct timed){ABSENT, 0};
        else
            timed_add(time, command->run.at.time_ns);
    }
    for (size_t i = 0; run->commands.count == run->expected && i < graph->nodes.count; i++) {
        struct node *node = &graph->nodes.items[i];
        if (times[i].runs && (node->timing == TIMING_DEVICE || !node->time.runs)) {
            node->timing = TIMING_DEVICE;
            timed_add(&node->time, times[i].time_ns);
            if (model->watcher && model->watcher->amend)
                model->watcher->amend(
                    model->watcher, graph,
                    (struct amendment){
                        run->start_ns, AMENDS_NODE, i, {starts_ns[i], times[i].time_ns}});
        }
    }
}

static void close_run(struct attribution *attribution, struct open_run *run)
{
    if (run->graph)
        count_run(attribution->model, run);
    else if (run->expected == ABSENT)
        attribution->model->lost[LOSS_UNREADABLE] += run->commands.count;
    attribution->commands -= run->commands.count;
    HASH_DEL(attribution->runs, run);
    free(run->commands.items);
    free(run);
}

static struct open_run *run_at(struct attribution *attribution, uint64_t start_ns)
{
    while (attribution->runs &&
           (HASH_COUNT(attribution->runs) >= RUNS_MAX || attribution->commands >= COMMANDS_MAX))
        close_run(attribution, attribution->runs);
    struct open_run *run;
    HASH_FIND(hh, attribution->runs, &start_ns, sizeof start_ns, run);
    if (!run) {
        run = heap_new(1, sizeof *run);
        run->start_ns = start_ns;
        run->expected = ABSENT;
        HASH_ADD(hh, attribution->runs, start_ns, sizeof start_ns, run);
    }
    return run;
}

void attribution_add_command(struct attribution *attribution, uint64_t run_start_ns,
                             const struct node_command *command)
{
    struct open_run *run = run_at(attribution, run_start_ns);
    LIST_APPEND(run->commands, *command);
    attribution->commands++;
    if (run->commands.count == run->expected)
        close_run(attribution, run);
}

void attribution_add_run(struct attribution *attribution, uint64_t run_start_ns, uint64_t commands,
                         struct graph *graph)
{
    struct open_run *run = run_at(attribution, run_start_ns);
    run->expected = commands;
    run->graph = graph;
    if (run->commands.count >= run->expected)
        close_run(attribution, run);
}

void attribution_finish(struct attribution *attribution)
{
    while (attribution->runs)
        close_run(attribution, attribution->runs);
    free(attribution);
}
