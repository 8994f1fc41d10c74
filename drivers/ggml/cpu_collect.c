/* Turns the logs of a CPU pass into node times, after the pass and on the calling thread.
 *
 * A node lasts from the moment its first thread is free to start it until the first thread leaves
 * its closing barrier. So nodes never overlap, and the barrier counts toward the node it ends. */
#include "drivers/ggml/cpu_pass.h"
#include "schemas/records.h"

enum {
    /* A thread with nothing to do still walks through the operation's dispatch and checks. That
     * takes a few cache misses, as passing a barrier does. So a thread counts as active if it is
     * the busiest, or works for several barriers' time and not far less than the busiest. */
    IDLE_BARRIERS_MAX = 4,
    BARRIER_RISE_DIVISOR = 16,
    ACTIVE_SHARE_DIVISOR = 20,
    PREFETCHED_PHASES_MAX = 16384, /* what a core's cache holds with ease */
};

struct collector {
    struct cpu_pass *pass;
    struct library *library;
    struct node_list nodes;
    const struct collection *out;
    uint64_t checksum;
    /* Workers join at the first node that has a start, so their logs lack the phases before it.
     * SIZE_MAX if their logs cannot be used. */
    size_t unlogged;
    /* Where the last node that was timed ended. */
    size_t next_stride;
    uint64_t next_start_ticks;
};

static size_t phase_begin(const struct cpu_pass *pass, size_t stride)
{
    return stride ? pass->strides.items[stride - 1].phase_end : 0;
}

static size_t count_unlogged(const struct cpu_pass *pass)
{
    size_t total = pass->lanes[0].count, first = 0;
    if (!pass->barriers_seen || !pass->threads || pass->threads > pass->thread_limit ||
        total > pass->phase_capacity)
        return SIZE_MAX;
    if (pass->threads == 1)
        return 0;
    while (first < pass->strides.count && !pass->strides.items[first].node)
        first++;
    size_t unlogged = phase_begin(pass, first);
    for (size_t thread = 1; thread < pass->threads; thread++)
        if (pass->lanes[thread].generation != pass->lanes[0].generation ||
            pass->lanes[thread].count != total - unlogged)
            return SIZE_MAX;
    return unlogged;
}

static const struct phase *phase_of(const struct collector *collector, size_t thread, size_t phase)
{
    const struct cpu_pass *pass = collector->pass;
    return &pass->phases[thread * pass->phase_capacity + phase -
                         (thread ? collector->unlogged : 0)];
}

/* When stride `index` began; for the index after the last, when that one ended. */
static uint64_t boundary(const struct collector *collector, size_t index)
{
    const struct cpu_pass *pass = collector->pass;
    uint64_t ticks = index ? pass->strides.items[index - 1].end_ticks : pass->start_ticks;
    size_t phase = phase_begin(pass, index);
    if (phase < collector->unlogged || phase >= pass->lanes[0].count)
        return ticks;
    for (size_t thread = 1; thread < pass->threads; thread++) {
        uint64_t start_ticks = phase_of(collector, thread, phase)->start_ticks;
        ticks = start_ticks < ticks ? start_ticks : ticks;
    }
    return ticks;
}

static uint64_t busy_ticks(const struct collector *collector, size_t thread, size_t begin,
                           size_t end)
{
    uint64_t ticks = 0;
    for (const struct phase *phase = phase_of(collector, thread, begin); begin < end;
         begin++, phase++)
        ticks += phase->end_ticks > phase->start_ticks ? phase->end_ticks - phase->start_ticks : 0;
    return ticks;
}

/* The estimate falls at once and rises slowly, so a thread that was preempted hardly moves it. */
static uint64_t note_barrier(struct cpu_pass *pass, uint64_t ticks)
{
    uint64_t risen = pass->barrier_ticks + pass->barrier_ticks / BARRIER_RISE_DIVISOR + 1;
    return pass->barrier_ticks = !ticks                                  ? pass->barrier_ticks
                                 : !pass->barrier_ticks || ticks < risen ? ticks
                                                                         : risen;
}

/* Gives a node the strides from `first` up to `end`. */
static void time_node(struct collector *collector, size_t node, size_t first, size_t end)
{
    const struct cpu_pass *pass = collector->pass;
    struct node_time *time = &collector->out->times[node];
    uint64_t from =
        first == collector->next_stride ? collector->next_start_ticks : boundary(collector, first);
    uint64_t to = collector->next_start_ticks = boundary(collector, end);
    collector->next_stride = end;
    time->timing = TIMING_HOOK;
    time->start_ticks = from;
    time->ticks = to > from ? to - from : 0;

    size_t begin_phase = phase_begin(pass, first), end_phase = phase_begin(pass, end);
    if (begin_phase < collector->unlogged)
        return;
    uint64_t *busy = pass->busy_ticks.items, total = 0, most = 0;
    for (size_t thread = 0; thread < pass->threads; thread++) {
        busy[thread] = busy_ticks(collector, thread, begin_phase, end_phase);
        total += busy[thread];
        most = busy[thread] > most ? busy[thread] : most;
    }
    struct thread_times *each = collector->out->thread_times;
    if (each && ARRAY_RESERVE(*each, each->count + pass->threads))
        for (size_t thread = 0; thread < pass->threads; thread++)
            each->items[each->count++] =
                (struct thread_time){collector->out->first_node + node, thread, busy[thread]};

    uint64_t enough = most / ACTIVE_SHARE_DIVISOR,
             idle_ticks =
                 IDLE_BARRIERS_MAX *
                 note_barrier(collector->pass, time->ticks > most ? time->ticks - most : 0);
    enough = enough > idle_ticks ? enough : idle_ticks;
    uint16_t active = 0;
    for (size_t thread = 0; thread < pass->threads; thread++)
        active += busy[thread] >= enough;
    time->threads_active = active ? active : 1;
    uint64_t available = pass->threads * time->ticks;
    time->wait_ticks = pass->threads > 1 && available > total ? available - total : 0;
}

static bool is_empty(const struct library *library, const struct tensor *node)
{
    const uint64_t *elements = tensor_sizes(library, node);
    return !elements[0] || !elements[1] || !elements[2] || !elements[3];
}

/* Whether ggml's loop stops at the node at all. */
static bool is_executed(const struct collector *collector, size_t index)
{
    return tensor_runs(collector->library, collector->nodes.items[index]);
}

static bool does_work(const struct collector *collector, size_t index)
{
    return is_executed(collector, index) &&
           !is_empty(collector->library, collector->nodes.items[index]);
}

/* Gives the strides to the first node of the range that does work, and fuses the others into it. */
static void time_group(struct collector *collector, size_t node, size_t node_end, size_t first,
                       size_t end)
{
    for (bool timed = false; node < node_end; node++) {
        if (!does_work(collector, node))
            continue;
        collector->checksum =
            tensor_checksum(collector->library, collector->nodes.items[node], collector->checksum) +
            tensor_name_checksum(collector->library, collector->nodes.items[node]);
        if (timed)
            collector->out->times[node].timing = TIMING_FUSED;
        else
            time_node(collector, node, first, end);
        timed = true;
    }
}

/* How many nodes the stride that starts at `node` covers, by the one fusion that ggml is known for.
 */
static size_t known_group_size(const struct collector *collector, size_t node, size_t node_end)
{
    const struct tensor *const *nodes = collector->nodes.items;
    if (node + 1 == node_end || tensor_class(collector->library, nodes[node]) != OP_RMS_NORM ||
        tensor_class(collector->library, nodes[node + 1]) != OP_MUL)
        return 1;
    const struct tensor *const *factors = tensor_sources(collector->library, nodes[node + 1]);
    return factors[0] == nodes[node] || factors[1] == nodes[node] ? 2 : 1;
}

/* The ways in which ggml's loop has gone through nodes, oldest first. */
enum habit { STOPS_AT_ALL, SKIPS_VIEWS, FUSES, HABIT_COUNT };

static size_t group_size(const struct collector *collector, enum habit habit, size_t node,
                         size_t node_end)
{
    return habit == FUSES ? known_group_size(collector, node, node_end) : 1;
}

static bool stops_at(const struct collector *collector, enum habit habit, size_t node)
{
    return habit == STOPS_AT_ALL || is_executed(collector, node);
}

/* Shares out strides that had no start among the nodes that they covered, if one of ggml's habits
 * accounts for their number. */
static bool time_by_count(struct collector *collector, size_t node, size_t node_end, size_t first,
                          size_t end)
{
    enum habit habit = 0;
    for (; habit < HABIT_COUNT; habit++) {
        size_t stops = 0;
        for (size_t at = node; at < node_end; at += group_size(collector, habit, at, node_end))
            stops += stops_at(collector, habit, at);
        if (stops == end - first)
            break;
    }
    for (size_t size; habit < HABIT_COUNT && node < node_end; node += size) {
        size = group_size(collector, habit, node, node_end);
        if (stops_at(collector, habit, node)) {
            time_group(collector, node, node + size, first, first + 1);
            first++;
        }
    }
    return habit < HABIT_COUNT;
}

/* Between two starts, what cannot be told apart is one fused group. */
static void time_unstarted(struct collector *collector, size_t node, size_t node_end, size_t first,
                           size_t end)
{
    if (end - first == 1 || !time_by_count(collector, node, node_end, first, end))
        time_group(collector, node, node_end, first, end);
}

static size_t find_node(struct node_list nodes, size_t from, const struct tensor *tensor)
{
    while (from < nodes.count && nodes.items[from] != tensor)
        from++;
    return from;
}

/* The logs are in distant caches, and the nodes that had no start are in none. */
static void prefetch(const struct collector *collector)
{
    const struct cpu_pass *pass = collector->pass;
    const size_t line_phases = CACHE_LINE_BYTES / sizeof(struct phase);
    for (size_t thread = 0; collector->unlogged != SIZE_MAX && thread < pass->threads; thread++)
        for (size_t phase = 0;
             phase < pass->lanes[thread].count && phase < PREFETCHED_PHASES_MAX / pass->threads;
             phase += line_phases)
            __builtin_prefetch(&pass->phases[thread * pass->phase_capacity + phase]);

    size_t next_node = 0;
    for (size_t stride = 1; stride < pass->strides.count; stride++) {
        if (!pass->strides.items[stride].node)
            continue;
        size_t node = find_node(collector->nodes, next_node, pass->strides.items[stride].node);
        for (; !pass->strides.items[stride - 1].node && next_node < node; next_node++)
            tensor_prefetch(collector->nodes.items[next_node], collector->library->at.name);
        next_node = node + 1;
    }
}

uint64_t cpu_pass_collect(struct cpu_pass *pass, const struct collection *collection)
{
    struct library *library = collection->library;
    struct node_list nodes = collection->nodes;
    struct collector collector = {.pass = pass,
                                  .library = library,
                                  .nodes = nodes,
                                  .out = collection,
                                  .checksum = pass->checksum,
                                  .unlogged = count_unlogged(pass),
                                  .next_stride = SIZE_MAX};
    /* This build shows no starts. A tick comes before its node's barrier, so with ticks alone a
     * node's wait for its slowest thread would count toward the next node. */
    if (!pass->threads) {
        if (!pass->aborted && (pass->thread_limit == 1 || pass->barriers_seen ||
                               pass->next_nodes_seen || pass->strides.count == 1))
            time_by_count(&collector, 0, nodes.count, 0, pass->strides.count);
        return collector.checksum;
    }

    prefetch(&collector);
    size_t next_node = 0, next_stride = 0;
    for (size_t stride = 0; stride < pass->strides.count; stride++) {
        const struct tensor *started = pass->strides.items[stride].node;
        if (!started)
            continue;
        size_t node = find_node(nodes, next_node, started);
        if (node == nodes.count)
            return 0;
        if (next_stride < stride)
            time_unstarted(&collector, next_node, node, next_stride, stride);
        if (library->at.compute_flag ||
            tensor_class(library, started) != OP_VIEW) /* older ones run views */
            time_node(&collector, node, stride, stride + 1);
        next_node = node + 1;
        next_stride = stride + 1;
    }
    if (next_stride < pass->strides.count && !pass->aborted)
        time_unstarted(&collector, next_node, nodes.count, next_stride, pass->strides.count);
    return collector.checksum;
}
