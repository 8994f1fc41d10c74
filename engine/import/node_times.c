#include "engine/import/node_times.h"

#include "engine/base/scope.h"
#include "engine/import/launch_times.h"

static bool times_its_nodes(const struct run *run, const struct split *split)
{
    for (size_t i = split->first; i < split->first + split->count; i++)
        if (run->nodes[i].timing != TIMING_NONE && run->nodes[i].timing != TIMING_FUSED)
            return true;
    return false;
}

/* Returns whether there is such a split. */
static bool mark_splits_timed_whole(struct run *run, bool are_in_commands)
{
    const struct graph *graph = run->graph;
    bool has_any = false;
    for (size_t index = 0; index < graph->splits.count; index++) {
        const struct split *split = &graph->splits.items[index];
        if (run->splits[index].at.time_ns == ABSENT ||
            run->splits[index].is_in_commands != are_in_commands || times_its_nodes(run, split))
            continue;
        has_any = true;
        for (size_t i = split->first; i < split->first + split->count; i++)
            if (node_runs(&graph->nodes.items[i]))
                run->nodes[i].timing = TIMING_SPLIT;
    }
    return has_any;
}

/* A node gets a time only if all of its commands have one. A time of its own comes before
 * OpenCL's. */
static void take_from_commands(struct run *run)
{
    AUTO_FREE struct command_sum {
        struct interval at;
        size_t count;
        bool is_launched;
    } *sums = heap_new(run->graph->nodes.count, sizeof *sums);
    EACH_ITEM (command, run->commands) {
        if (command->node == ABSENT)
            continue;
        struct command_sum *sum = &sums[command->node];
        sum->is_launched = command->is_launch;
        if (!sum->count++)
            sum->at.start_ns = command->at.start_ns;
        sum->at.time_ns = sum->at.time_ns == ABSENT || command->at.time_ns == ABSENT
                              ? ABSENT
                              : sum->at.time_ns + command->at.time_ns;
    }
    for (size_t i = 0; i < run->graph->nodes.count; i++) {
        if (sums[i].count && sums[i].at.time_ns != ABSENT &&
            (run->nodes[i].at.time_ns == ABSENT || sums[i].is_launched)) {
            run->nodes[i].at = sums[i].at;
            run->nodes[i].timing = TIMING_DEVICE;
        }
    }
}

static void divide_split(struct run *run, size_t index)
{
    const struct split *split = &run->graph->splits.items[index];
    struct split_run *own = &run->splits[index];
    if (split->only_worker != ABSENT && run->nodes[split->only_worker].timing == TIMING_SPLIT) {
        run->nodes[split->only_worker].at = own->at;
        return;
    }
    uint64_t taken_ns = 0;
    bool is_shared = false;
    for (size_t i = split->first; i < split->first + split->count; i++) {
        taken_ns += zero_if_absent(run->nodes[i].at.time_ns);
        is_shared |= run->nodes[i].timing == TIMING_SPLIT;
    }
    own->remainder_ns = is_shared ? excess_of(own->at.time_ns, taken_ns) : ABSENT;
}

void node_times_derive(struct run *run, bool has_all_commands)
{
    if (run->graph->traits->nodes_are_commands)
        return;
    bool has_commands = has_all_commands && run->commands.count;
    if (has_commands)
        launch_times_find_splits(run);
    bool has_whole_splits = mark_splits_timed_whole(run, false);
    if (has_commands) {
        take_from_commands(run);
        launch_times_mark_nodes(run);
        has_whole_splits |= mark_splits_timed_whole(run, true);
    }
    for (size_t i = 0; has_whole_splits && i < run->graph->splits.count; i++)
        divide_split(run, i);
}
