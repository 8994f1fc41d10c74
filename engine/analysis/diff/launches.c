/* Compares graphs of commands kernel by kernel, where their runs do not hold equal work: two
 * captures can have had their steps grouped differently, and a typical run has none of the chores.
 * The second capture is scaled to the first by the kernels that both have. */
#include "engine/analysis/diff/changes.h"
#include "engine/base/hash_table.h"
#include "engine/base/scope.h"

#include <math.h>

/* docs/questions/diff.md repeats the first. */
static const double UNEVEN_SHARE_MIN = 0.1, USUAL_SHARE_MIN = 0.9, EFFECT_SHARE_MIN = 0.02;
enum { LAUNCHES_MIN = 4 };

struct kernel_work {
    UT_hash_handle hh;
    const char *op;
    struct shift shift; /* The time of all launches, each taken as typical of its node. */
    uint64_t launches[SIDES];
    double heaviest_ns[SIDES];
    size_t comparison, node; /* The heaviest of the second capture. */
};

static bool is_loop(const struct graph_totals *sums)
{
    return sums && sums->graph->traits->nodes_are_commands && sums->runs > 1;
}

static struct kernel_work *work_of_op(struct kernel_work *all, const char *op)
{
    struct kernel_work *work;
    HASH_FIND_STR(all, op, work);
    return work;
}

static bool is_common(struct kernel_work *all, const char *op)
{
    const struct kernel_work *work = work_of_op(all, op);
    return work && work->launches[BEFORE] && work->launches[AFTER];
}

static struct typical typical_launch(const struct run_sample *sample, size_t node)
{
    AUTO_FREE float *times_ns = heap_new(sample->count, sizeof *times_ns);
    size_t count = 0;
    EACH_ITEM (run, *sample)
        if (run->nodes_ns[node] > 0)
            times_ns[count++] = run->nodes_ns[node];
    return typical_of(times_ns, count);
}

static void add_graph(struct kernel_work **all, const struct diff *diff, size_t comparison,
                      enum side side, struct samples *samples)
{
    const struct graph_totals *sums = diff->comparisons.items[comparison].graphs[side];
    for (size_t i = 0; is_loop(sums) && i < sums->graph->nodes.count; i++) {
        const char *op = sums->graph->nodes.items[i].op;
        struct typical typical = typical_launch(samples_of(samples, sums->graph), i);
        struct kernel_work *work = work_of_op(*all, op);
        if (!typical.blocks)
            continue;
        if (!work) {
            work = heap_new(1, sizeof *work);
            work->op = op;
            HASH_ADD_KEYPTR(hh, *all, op, strlen(op), work);
        }
        double time_ns = typical.time_ns * (double)sums->nodes[i].time.runs;
        typical.time_ns = work->shift.sides[side].time_ns + time_ns;
        work->launches[side] += sums->nodes[i].time.runs;
        work->shift.sides[side].time_ns = typical.time_ns;
        if (time_ns <= work->heaviest_ns[side])
            continue;
        work->heaviest_ns[side] = time_ns;
        work->shift.sides[side] = typical;
        work->comparison = side == AFTER ? comparison : work->comparison;
        work->node = side == AFTER ? i : work->node;
    }
}

/* Whether much time is in nodes that only some runs have, or whose counterparts lie elsewhere. */
static bool is_uneven(const struct diff *diff, struct kernel_work *all)
{
    double all_ns[SIDES] = {0}, uneven_ns[SIDES] = {0};
    EACH_ITEM (comparison, diff->comparisons) {
        const struct graph_totals *const *graphs = comparison->graphs;
        uint64_t *partners[SIDES] = {0};
        if (is_loop(graphs[BEFORE]) && is_loop(graphs[AFTER]))
            match_nodes((const struct graph *const[]){graphs[BEFORE]->graph, graphs[AFTER]->graph},
                        partners);
        for (enum side side = 0; side < SIDES; side++) {
            for (size_t i = 0; is_loop(graphs[side]) && i < graphs[side]->graph->nodes.count; i++) {
                const struct timed *time = &graphs[side]->nodes[i].time;
                bool is_placed =
                    partners[side] && (partners[side][i] != ABSENT ||
                                       !is_common(all, graphs[side]->graph->nodes.items[i].op));
                all_ns[side] += (double)time->time_ns;
                if (!is_placed || (double)time->runs < USUAL_SHARE_MIN * (double)graphs[side]->runs)
                    uneven_ns[side] += (double)time->time_ns;
            }
            free(partners[side]);
        }
    }
    return uneven_ns[BEFORE] > UNEVEN_SHARE_MIN * all_ns[BEFORE] ||
           uneven_ns[AFTER] > UNEVEN_SHARE_MIN * all_ns[AFTER];
}

static int compare_reals(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* How many times as much work the second capture has; 0 if they have none in common. */
static double scale_of(const struct kernel_work *all)
{
    LIST_OF(double) ratios = {0};
    for (const struct kernel_work *work = all; work; work = work->hh.next)
        if (least_of(work->launches[BEFORE], work->launches[AFTER]) >= LAUNCHES_MIN)
            LIST_APPEND(ratios, (double)work->launches[AFTER] / (double)work->launches[BEFORE]);
    LIST_SORT(ratios, compare_reals);
    double scale = ratios.count ? ratios.items[(ratios.count - 1) / 2] : 0;
    free(ratios.items);
    return scale;
}

/* What was said of whole runs, or of nodes that both captures have somewhere, does not hold. */
static void drop_changes_of_runs(struct diff *diff, struct kernel_work *all)
{
    size_t kept = 0;
    if (!diff->comparisons.items)
        return;
    EACH_ITEM (change, diff->changes) {
        const struct graph_totals *const *graphs =
            diff->comparisons.items[change->comparison].graphs;
        enum side side = change->kind == CHANGE_REMOVED || !graphs[AFTER] ? BEFORE : AFTER;
        const struct graph *graph = graphs[side]->graph;
        bool holds = !is_loop(graphs[side]) || change->kind > CHANGE_REMOVED;
        for (size_t i = 0; change->kind > CHANGE_FASTER && i < graph->nodes.count; i++)
            holds |= (change->extent == EXTENT_GRAPH || i == change->nodes[side]) &&
                     !is_common(all, graph->nodes.items[i].op);
        if (holds)
            diff->changes.items[kept++] = *change;
    }
    diff->changes.count = kept;
}

static void add_changes(struct diff *diff, const struct kernel_work *all, double runs)
{
    double total_ns = 0;
    struct shifts common = {0};
    for (const struct kernel_work *work = all; work; work = work->hh.next) {
        total_ns += work->shift.sides[BEFORE].time_ns;
        if (work->launches[BEFORE] && work->launches[AFTER])
            LIST_APPEND(common, work->shift);
    }
    for (const struct kernel_work *work = all; work; work = work->hh.next) {
        const struct typical *sides = work->shift.sides;
        double effect_ns = sides[AFTER].time_ns - sides[BEFORE].time_ns,
               limit = common.count > 2 ? noise_limit_among(&work->shift, common)
                                        : noise_limit(&work->shift, CONFIDENCE_99_9);
        if (work->launches[BEFORE] && work->launches[AFTER] &&
            fabs(effect_ns) >= EFFECT_SHARE_MIN * total_ns &&
            fabs(shift_change(&work->shift)) > fmax(limit, PART_CHANGE_MIN))
            LIST_APPEND(diff->changes,
                        (struct change){
                            .kind = effect_ns > 0 ? CHANGE_SLOWER : CHANGE_FASTER,
                            .extent = EXTENT_OP,
                            .comparison = work->comparison,
                            .count = 1,
                            .nodes = {ABSENT, work->node},
                            .time_ns = {sides[BEFORE].time_ns / runs, sides[AFTER].time_ns / runs},
                            .noise = expm1(limit),
                            .effect_ns = effect_ns});
    }
    free(common.items);
}

void launches_compare(struct diff *diff, struct samples *const samples[SIDES])
{
    struct kernel_work *all = NULL;
    struct work_by_kernel *result = &diff->by_kernel;
    for (size_t i = 0; i < diff->comparisons.count; i++) {
        const struct graph_totals *first = diff->comparisons.items[i].graphs[BEFORE];
        for (enum side side = 0; side < SIDES; side++)
            add_graph(&all, diff, i, side, samples[side]);
        if (is_loop(first) && !result->runs) {
            result->runs = (double)first->runs;
            result->phase = first->graph->phase;
        }
    }
    double scale = scale_of(all);
    if (scale > 0 && is_uneven(diff, all)) {
        for (struct kernel_work *work = all; work; work = work->hh.next) {
            work->shift.sides[AFTER].time_ns /= scale;
            /* A kernel that a capture has seldom or never adds no noise of its own. */
            for (enum side side = 0; side < SIDES; side++)
                if (work->launches[side] < LAUNCHES_MIN)
                    work->shift.sides[side] = (struct typical){
                        .time_ns = work->shift.sides[side].time_ns, .blocks = LAUNCHES_MIN};
            LIST_APPEND(result->shifts, work->shift);
        }
        drop_changes_of_runs(diff, all);
        add_changes(diff, all, result->runs);
    }
    HASH_TABLE_FREE(all, NO_FINI);
}
