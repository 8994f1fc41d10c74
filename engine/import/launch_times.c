#include "engine/import/launch_times.h"

#include "engine/base/scope.h"

static bool serves_split(const struct run *run, const struct command *command)
{
    return command->is_launch &&
           (command->node == ABSENT || !run->graph->nodes.items[command->node].inserted);
}

void launch_times_find_splits(struct run *run)
{
    AUTO_FREE struct bounds {
        uint64_t start_ns, end_ns;
        bool has_any, lacks_any;
    } *all = heap_new(run->graph->splits.count, sizeof *all);
    EACH_ITEM (command, run->commands) {
        if (!serves_split(run, command))
            continue;
        struct bounds *own = &all[command->split];
        own->lacks_any |= command->at.time_ns == ABSENT;
        if (command->at.time_ns == ABSENT)
            continue;
        own->start_ns =
            own->has_any ? least_of(own->start_ns, command->at.start_ns) : command->at.start_ns;
        own->end_ns = greatest_of(own->end_ns, command->at.start_ns + command->at.time_ns);
        own->has_any = true;
    }
    for (size_t i = 0; i < run->graph->splits.count; i++) {
        struct split_run *split = &run->splits[i];
        if (!all[i].has_any || all[i].lacks_any)
            continue;
        split->at = (struct interval){.start_ns = all[i].start_ns,
                                      .time_ns = excess_of(all[i].end_ns, all[i].start_ns)};
        split->is_in_commands = true;
        split->is_shared = false;
        run_last_until(run, all[i].end_ns);
    }
}

/* A backend launches a fused group's kernels for the first of its nodes. If no launch of a split
 * has a node, its backend's loop could not be followed. */
static void mark_fused(struct run *run, size_t index)
{
    const struct split *split = &run->graph->splits.items[index];
    bool has_leader = false;
    for (size_t i = split->first; i < split->first + split->count; i++) {
        has_leader |= run->nodes[i].timing == TIMING_DEVICE;
        if (has_leader && !run->nodes[i].timing && run_computes_node(run, i))
            run->nodes[i].timing = TIMING_FUSED;
    }
}

/* Nodes overlap if nothing kept them apart, or if their times show that they did. */
static void mark_overlaps(struct run *run)
{
    const struct command *last = NULL;
    EACH_ITEM (command, run->commands) {
        if (!serves_split(run, command) || command->node == ABSENT || command->at.time_ns == ABSENT)
            continue;
        if (last && last->split == command->split && last->node != command->node &&
            (command->is_unordered ||
             (command->at.start_ns < last->at.start_ns + last->at.time_ns &&
              last->at.start_ns < command->at.start_ns + command->at.time_ns)))
            run->nodes[last->node].overlaps = run->nodes[command->node].overlaps = true;
        last = command;
    }
}

void launch_times_mark_nodes(struct run *run)
{
    for (size_t i = 0; i < run->graph->splits.count; i++)
        if (run->splits[i].is_in_commands)
            mark_fused(run, i);
    mark_overlaps(run);
}
