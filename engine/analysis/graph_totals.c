#include "engine/analysis/graph_totals.h"

#include "engine/model/scalar.h"

enum { POOLS_MAX = 1024, LAUNCH_NAMES_MAX = 256 /* for one node; later ones count in the last */ };

struct graph_totals *graph_totals_new(const struct graph *graph)
{
    struct graph_totals *sums = heap_new(1, sizeof *sums);
    sums->graph = graph;
    sums->tokens_min = ABSENT;
    sums->shapes = shapes_keep(graph->shapes);
    sums->nodes = heap_resize(NULL, graph->nodes.count, sizeof *sums->nodes);
    sums->operands = heap_resize(NULL, graph->operands.count, sizeof *sums->operands);
    sums->splits = heap_resize(NULL, graph->splits.count, sizeof *sums->splits);
    for (size_t i = 0; i < graph->nodes.count; i++)
        sums->nodes[i] = (struct node_totals){.busy_ns = ABSENT,
                                              .wait_ns = ABSENT,
                                              .copied_bytes = ABSENT,
                                              .fused_into = ABSENT,
                                              .threads = ABSENT,
                                              .threads_active = ABSENT};
    for (size_t i = 0; i < graph->operands.count; i++)
        sums->operands[i] =
            (struct operand_totals){.role = graph->operands.items[i].role, .buffer = ABSENT};
    for (size_t i = 0; i < graph->splits.count; i++)
        sums->splits[i] = (struct split_totals){.wait_ns = ABSENT};
    return sums;
}

struct node_details *node_details_copy(const struct node_details *details)
{
    if (!details)
        return NULL;
    struct node_details *copy = heap_copy(details, 1, sizeof *copy);
    LIST_UNSHARE(copy->thread_busy_ns);
    LIST_UNSHARE(copy->kernels);
    LIST_UNSHARE(copy->transfers);
    LIST_UNSHARE(copy->arguments);
    return copy;
}

void node_details_free(struct node_details *details)
{
    if (!details)
        return;
    free(details->thread_busy_ns.items);
    free(details->kernels.items);
    free(details->transfers.items);
    free(details->arguments.items);
    free(details);
}

void graph_totals_free(struct graph_totals *sums)
{
    if (!sums)
        return;
    for (size_t i = 0; i < sums->graph->nodes.count; i++)
        node_details_free(sums->nodes[i].details);
    for (size_t i = 0; i < sums->graph->operands.count; i++)
        free(sums->operands[i].least);
    for (size_t i = 0; i < sums->graph->splits.count; i++)
        free(sums->splits[i].kernels.items);
    free(sums->kernel_places.items);
    free(sums->nodes);
    free(sums->operands);
    free(sums->splits);
    free(sums->pools.items);
    free((void *)sums->file.data);
    shapes_release(sums->shapes);
    shapes_release(sums->last_shapes);
    free(sums);
}

static struct node_details *details_for(struct graph_totals *sums, size_t node)
{
    if (!sums->nodes[node].details)
        sums->nodes[node].details = heap_new(1, sizeof(struct node_details));
    return sums->nodes[node].details;
}

/* A fused node counts in the last one before it that its split has timed. */
static void note_untimed(struct graph_totals *sums, const struct run *run, size_t index)
{
    struct node_totals *node = &sums->nodes[index];
    uint64_t split = run->graph->nodes.items[index].split;
    if (run->nodes[index].timing == TIMING_SPLIT && node->timing == TIMING_NONE)
        node->timing = TIMING_SPLIT;
    if (run->nodes[index].timing != TIMING_FUSED || node->time.runs ||
        node->timing == TIMING_FUSED || split == ABSENT)
        return;
    for (size_t i = index; i-- > run->graph->splits.items[split].first;) {
        if (run->nodes[i].timing != TIMING_NONE && run->nodes[i].timing != TIMING_FUSED) {
            node->timing = TIMING_FUSED;
            node->fused_into = i;
            return;
        }
    }
}

/* The loop that every node's time goes through. It adds the threads' work and waiting to `use`. */
static void add_nodes(struct graph_totals *sums, const struct run *run, size_t first, size_t end,
                      struct pool_use *use)
{
    const struct node_run *own = run->nodes + first;
    struct node_totals *node = sums->nodes + first;
    uint64_t threads = use->threads, all_busy_ns = 0, all_wait_ns = 0;
    for (size_t i = first; i < end; i++, own++, node++) {
        uint64_t time_ns = own->at.time_ns, wait_ns = own->wait_ns;
        add_if_present(&node->copied_bytes, own->copied_bytes);
        if (time_ns == ABSENT) {
            if (own->timing != TIMING_NONE)
                note_untimed(sums, run, i);
            continue;
        }
        timed_add(&node->time, time_ns);
        if (__builtin_expect(node->timing != own->timing, 0)) {
            node->timing = own->timing;
            node->fused_into = ABSENT;
        }
        if (wait_ns == ABSENT || threads == ABSENT)
            continue;
        uint64_t busy_ns = excess_of(threads * time_ns, wait_ns);
        if (__builtin_expect(node->wait_ns == ABSENT, 0))
            node->wait_ns = node->busy_ns = 0;
        node->wait_ns += wait_ns;
        node->busy_ns += busy_ns;
        all_wait_ns += wait_ns;
        all_busy_ns += busy_ns;
    }
    use->wait_ns += all_wait_ns;
    use->busy_ns += all_busy_ns;
}

static void add_pool(struct graph_totals *sums, struct pool_use use)
{
    EACH_ITEM (known, sums->pools) {
        if (known->threads == use.threads && known->cpus == use.cpus &&
            known->cpu_quota == use.cpu_quota) {
            known->time_ns += use.time_ns;
            known->busy_ns += use.busy_ns;
            known->wait_ns += use.wait_ns;
            known->descheduled_ns += use.descheduled_ns;
            return;
        }
    }
    if (sums->pools.count < POOLS_MAX)
        LIST_APPEND(sums->pools, use);
}

/* A thread is often preempted just as its run returns. That time is its pool's too. */
static uint64_t descheduled_between_splits_ns(const struct run *run)
{
    uint64_t rest_ns = zero_if_absent(run->at.time_ns);
    for (size_t i = 0; i < run->graph->splits.count; i++)
        rest_ns = excess_of(rest_ns, zero_if_absent(run->splits[i].at.time_ns));
    return least_of(rest_ns, zero_if_absent(run->descheduled_ns));
}

/* With all nodes, also those in no split's range. Returns whether any ran on CPU threads. */
static bool add_splits(struct graph_totals *sums, const struct run *run)
{
    struct pool_use none = {.threads = ABSENT};
    bool has_threads = false;
    size_t next = 0;
    uint64_t descheduled_ns = zero_if_absent(run->descheduled_ns),
             between_ns = descheduled_between_splits_ns(run);
    for (size_t i = 0; i < run->graph->splits.count; i++) {
        const struct split *split = &run->graph->splits.items[i];
        const struct split_run *own = &run->splits[i];
        struct pool_use use = {.threads = own->threads,
                               .cpus = run->cpus,
                               .cpu_quota = run->cpu_quota,
                               .time_ns = own->at.time_ns};
        if (next < split->first)
            add_nodes(sums, run, next, split->first, &none);
        add_nodes(sums, run, split->first, next = split->first + split->count, &use);
        add_if_present(&sums->splits[i].wait_ns, own->wait_ns);
        if (use.time_ns != ABSENT)
            timed_add(&sums->splits[i].time, use.time_ns);
        if (use.time_ns != ABSENT && use.threads != ABSENT) {
            use.time_ns += between_ns;
            descheduled_ns -= use.descheduled_ns = least_of(descheduled_ns, use.time_ns);
            between_ns = 0;
            add_pool(sums, use);
        }
        has_threads |= use.threads != ABSENT;
    }
    if (next < run->graph->nodes.count)
        add_nodes(sums, run, next, run->graph->nodes.count, &none);
    EACH_ITEM (work, run->threads) {
        struct numbers *busy_ns = &details_for(sums, work->node)->thread_busy_ns;
        if (work->thread == busy_ns->count)
            LIST_APPEND(*busy_ns, 0);
        if (work->thread < busy_ns->count)
            busy_ns->items[work->thread] += work->busy_ns;
    }
    return has_threads;
}

static struct launch_sum *launch_sum_for(struct launch_sums *launches, const char *name,
                                         uint64_t device)
{
    size_t place = 0;
    while (place < launches->count && place + 1 < LAUNCH_NAMES_MAX &&
           (launches->items[place].name != name || launches->items[place].device != device))
        place++;
    if (place == launches->count)
        LIST_APPEND(*launches,
                    (struct launch_sum){.name = place + 1 < LAUNCH_NAMES_MAX ? name : "others",
                                        .device = device,
                                        .copied_bytes = ABSENT});
    return &launches->items[place];
}

static void add_split_kernels(struct graph_totals *sums, const struct run *run)
{
    for (size_t i = 0; i < run->graph->kernels.count; i++) {
        const struct split_kernel *kernel = &run->graph->kernels.items[i];
        struct launch_sums *all = &sums->splits[kernel->split].kernels;
        if (i == sums->kernel_places.count) {
            const struct launch_sum *own =
                launch_sum_for(all, kernel->name, run->graph->splits.items[kernel->split].device);
            LIST_APPEND(sums->kernel_places, (uint64_t)(own - all->items));
        }
        struct launch_sum *sum = &all->items[sums->kernel_places.items[i]];
        sum->launches += run->splits[kernel->split].at.time_ns != ABSENT;
        if (i < run->kernel_ns.count && run->kernel_ns.items[i] != ABSENT)
            timed_add(&sum->time, run->kernel_ns.items[i]);
    }
}

static void add_launch(struct launch_sums *launches, const struct command *command)
{
    struct launch_sum *sum = launch_sum_for(launches, command->name, command->device);
    sum->launches++;
    if (command->at.time_ns != ABSENT)
        timed_add(&sum->time, command->at.time_ns);
    add_if_present(&sum->copied_bytes, command->bytes);
}

static void add_upload_sample(struct upload_sums *sums, const struct upload_sample *sample)
{
    sums->sampled++;
    sums->compared += sample->is_compared;
    sums->repeats += sample->repeats;
    sums->returns += sample->returns;
    sums->returned_from = sample->returned_from ? sample->returned_from : sums->returned_from;
}

static void add_commands(struct graph_totals *sums, const struct run *run)
{
    EACH_ITEM (command, run->commands) {
        if (command->node == ABSENT)
            continue;
        struct node_details *details = details_for(sums, command->node);
        sums->nodes[command->node].overlaps |= run->nodes[command->node].overlaps;
        if (!run->graph->traits->nodes_are_commands) {
            add_launch(command->kind == NODE_COMPUTE ? &details->kernels : &details->transfers,
                       command);
            continue;
        }
        details->runs++;
        details->blocked_ns += command->blocked_ns;
        if (command->upload.is_sampled)
            add_upload_sample(&details->uploads, &command->upload);
        if (command->at.time_ns != ABSENT && command->queue_delay_ns != ABSENT)
            timed_add(&details->queue_delay, command->queue_delay_ns);
        for (size_t i = 0; i < command->argument_count && i < details->arguments.count; i++)
            details->arguments.items[i].varied |=
                details->arguments.items[i].argument.value !=
                run->arguments.items[command->first_argument + i].value;
    }
}

/* A dimension that a shape lacks has the size 1. */
static void lower_least(struct operand_totals *operand, const uint64_t *dimensions, size_t rank)
{
    if (!operand->least) {
        operand->least = heap_copy(dimensions, rank, sizeof *dimensions);
        operand->least_rank = (uint32_t)rank;
    }
    if (rank > operand->least_rank)
        operand->least = heap_resize(operand->least, rank, sizeof *dimensions);
    while (operand->least_rank < rank)
        operand->least[operand->least_rank++] = 1;
    for (size_t i = 0; i < operand->least_rank; i++)
        operand->least[i] = least_of(operand->least[i], i < rank ? dimensions[i] : 1);
}

static void note_new_shapes(struct graph_totals *sums, const struct shapes *shapes)
{
    const struct shapes *last = sums->last_shapes;
    for (size_t i = 0; i < shapes->extents.count; i++) {
        size_t rank = shapes->extents.items[i].rank,
               last_rank = last ? last->extents.items[i].rank : 0;
        const uint64_t *dimensions = shapes_dimensions(shapes, i);
        struct operand_totals *operand = &sums->operands[i];
        if (shapes->extents.items[i].is_carried)
            operand->role = ROLE_STATE;
        if (!operand->least && rank && last_rank &&
            (rank != last_rank ||
             memcmp(dimensions, shapes_dimensions(last, i), rank * sizeof *dimensions) != 0))
            lower_least(operand, shapes_dimensions(last, i), last_rank);
        if (operand->least && rank)
            lower_least(operand, dimensions, rank);
    }
    for (size_t i = 0; last && i < shapes->work_sizes.count && i < last->work_sizes.count; i++) {
        const struct work_size *now = &shapes->work_sizes.items[i],
                               *before = &last->work_sizes.items[i];
        if (memcmp(now->local, before->local, sizeof now->local) != 0)
            details_for(sums, i)->local_size_varied = true;
        if (memcmp(now->global, before->global, sizeof now->global) != 0)
            details_for(sums, i)->global_size_varied = true;
    }
    sums->size_min = last ? least_of(sums->size_min, shapes->size) : shapes->size;
    sums->size_max = greatest_of(sums->size_max, shapes->size);
    sums->last_shapes = shapes_keep(shapes);
    shapes_release(last);
}

static void show_command(struct node_details *details, const struct run *run,
                         const struct command *command)
{
    const struct node *node = &run->graph->nodes.items[command->node];
    details->is_command = true;
    details->shown = *command;
    for (size_t i = 0; i < command->argument_count && i < node->parameters.count; i++) {
        if (i == details->arguments.count)
            LIST_APPEND(details->arguments, (struct shown_argument){0});
        struct shown_argument *shown = &details->arguments.items[i];
        shown->argument = run->arguments.items[command->first_argument + i];
        shown->text = shown->argument.kind == ARGUMENT_SCALAR
                          ? scalar_show(node->parameters.items[i].type, &shown->argument)
                          : (struct shown){""};
    }
}

static void show_run(struct graph_totals *sums, const struct run *run)
{
    const struct graph *graph = run->graph;
    shapes_release(sums->shapes);
    sums->shapes = shapes_keep(run->shapes);
    sums->shown_time_ns = run->at.time_ns;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        sums->nodes[i].threads =
            node_is_work(node) && node->split != ABSENT ? run->splits[node->split].threads : ABSENT;
        sums->nodes[i].threads_active = run->nodes[i].timing == TIMING_HOOK
                                            ? absent_if_zero(run->nodes[i].threads_active)
                                            : ABSENT;
    }
    for (size_t i = 0; graph->traits->nodes_are_commands && i < run->commands.count; i++)
        show_command(details_for(sums, run->commands.items[i].node), run, &run->commands.items[i]);
}

void graph_totals_add(struct graph_totals *sums, const struct run *run)
{
    sums->runs++;
    sums->runs_seen++;
    sums->checked_runs += run->is_checked;
    sums->tokens_min = least_of(sums->tokens_min, run->tokens);
    sums->tokens_max = greatest_of(sums->tokens_max, zero_if_absent(run->tokens));
    if (run->at.time_ns != ABSENT)
        timed_add(&sums->time, run->at.time_ns);
    sums->hindrance.descheduled_ns += zero_if_absent(run->descheduled_ns);
    if (run->number) {
        sums->hindrance.faults += zero_if_absent(run->faults);
        sums->hindrance.major_faults += zero_if_absent(run->major_faults);
        sums->hindrance.fault_ns += zero_if_absent(run->fault_ns);
    }
    bool has_threads = add_splits(sums, run);
    add_commands(sums, run);
    add_split_kernels(sums, run);
    if (run->shapes != sums->last_shapes)
        note_new_shapes(sums, run->shapes);
    uint64_t size = run->shapes->size, shown_size = sums->shapes->size;
    if (sums->runs == 1 || size > shown_size ||
        (size == shown_size && has_threads && run->at.time_ns < sums->shown_time_ns))
        show_run(sums, run);
    for (size_t i = 0; run->graph->traits->nodes_are_commands && i < run->commands.count; i++)
        if (!details_for(sums, run->commands.items[i].node)->is_command)
            show_command(details_for(sums, run->commands.items[i].node), run,
                         &run->commands.items[i]);
}
