/* Judges each phase of each model as a whole, and the program's own work between the runs. */
#include "engine/analysis/course.h"
#include "engine/analysis/diff/changes.h"
#include "engine/base/scope.h"

#include <math.h>

/* docs/questions/diff.md repeats these. */
enum { LIKE_RUNS_MIN = 4 };
static const double LIKE_SHARE_MIN = 0.5, SAME_NOISE_MAX = 0.25;

const char *const verdict_names[VERDICT_COUNT] = {"unknown", "same", "faster", "slower"};

/* A sum over kinds of work, each of which is weighed as it was in the first capture. */
struct total {
    double time_ns[SIDES], units, limit_squares[SIDES];
};

static void add_shift(struct total *total, const struct shift *shift, double weight, double units)
{
    double limit = noise_limit(shift, CONFIDENCE_99);
    for (enum side side = 0; side < SIDES; side++) {
        double time_ns = weight * shift->sides[side].time_ns;
        total->time_ns[side] += time_ns;
        total->limit_squares[side] += time_ns > 0 ? pow(limit * time_ns, 2) : 0;
    }
    total->units += weight * units;
}

static double limit_of(const struct total *total)
{
    return fmax(sqrt(total->limit_squares[BEFORE]) / total->time_ns[BEFORE],
                sqrt(total->limit_squares[AFTER]) / total->time_ns[AFTER]);
}

static int compare_work(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    return a->tokens != b->tokens ? order_of(a->tokens, b->tokens)
                                  : order_of(a->kv_length, b->kv_length);
}

/* First runs pay for compiling and for page faults, so they count only where there are no others.
 */
static const struct points *points_of(const struct course *course)
{
    return course->sample.count ? &course->sample : &course->firsts;
}

static double units_of(const struct point *point)
{
    return point->tokens == ABSENT ? 1 : (double)point->tokens;
}

/* Of the runs like that one. It adds their number and their time to the last two. */
static struct typical typical_like(const struct points *points, const struct point *like,
                                   size_t *count, double *time_ns)
{
    AUTO_FREE float *times_ns = heap_new(points->count, sizeof *times_ns);
    EACH_ITEM (point, *points) {
        if (compare_work(point, like))
            continue;
        times_ns[(*count)++] = (float)point->time_ns;
        *time_ns += (double)point->time_ns;
    }
    return typical_of(times_ns, *count);
}

/* False if like runs are too little of either course. */
static bool compare_like_runs(const struct course *const *courses, struct total *total)
{
    struct points kinds = *points_of(courses[BEFORE]);
    double like_ns[SIDES] = {0}, all_ns[SIDES] = {0};
    LIST_UNSHARE(kinds);
    LIST_SORT(kinds, compare_work);
    EACH_ITEM (kind, kinds) {
        if (kind > kinds.items && !compare_work(kind, kind - 1))
            continue;
        struct shift shift;
        size_t counts[SIDES] = {0};
        double time_ns[SIDES] = {0};
        for (enum side side = 0; side < SIDES; side++)
            shift.sides[side] =
                typical_like(points_of(courses[side]), kind, &counts[side], &time_ns[side]);
        if (counts[BEFORE] < LIKE_RUNS_MIN || counts[AFTER] < LIKE_RUNS_MIN)
            continue;
        add_shift(total, &shift, (double)(counts[BEFORE] * courses[BEFORE]->step), units_of(kind));
        like_ns[BEFORE] += time_ns[BEFORE];
        like_ns[AFTER] += time_ns[AFTER];
    }
    free(kinds.items);
    for (enum side side = 0; side < SIDES; side++)
        EACH_ITEM (point, *points_of(courses[side]))
            all_ns[side] += (double)point->time_ns;
    return like_ns[BEFORE] > LIKE_SHARE_MIN * all_ns[BEFORE] &&
           like_ns[AFTER] > LIKE_SHARE_MIN * all_ns[AFTER];
}

/* The host's time has rare long stretches, such as the loading of a model, so it takes medians. */
static struct total compare_per_unit(const struct course *const *courses, bool of_host)
{
    struct total total = {0};
    struct shift shift;
    double weight = 0;
    for (enum side side = 0; side < SIDES; side++) {
        const struct points *points = points_of(courses[side]);
        AUTO_FREE float *times_ns = heap_new(points->count, sizeof *times_ns),
                        *units = heap_new(points->count, sizeof *units);
        size_t count = 0;
        EACH_ITEM (point, *points) {
            if (of_host && point->host_ns == ABSENT)
                continue;
            units[count] = (float)fmax(units_of(point), 1);
            times_ns[count] =
                of_host ? (float)point->host_ns / units[count] : (float)point->time_ns;
            weight += side == BEFORE ? units[count] * (double)courses[side]->step : 0;
            count++;
        }
        shift.sides[side] =
            of_host ? typical_of(times_ns, count) : typical_rate_of(times_ns, units, count);
    }
    if (shift.sides[BEFORE].blocks && shift.sides[AFTER].blocks)
        add_shift(&total, &shift, weight, 1);
    return total;
}

/* Graphs that ran too seldom to be judged are left out, if the others have most of the time. */
static struct total compare_graphs(const struct diff *diff, const struct course *course)
{
    struct total all = {0}, judged = {0};
    if (diff->by_kernel.shifts.count && strcmp(diff->by_kernel.phase, course->phase) == 0) {
        EACH_ITEM (shift, diff->by_kernel.shifts)
            add_shift(&all, shift, 1, 0);
        all.units = diff->by_kernel.runs;
        return all;
    }
    EACH_ITEM (comparison, diff->comparisons) {
        const struct graph *graph = comparison->graphs[BEFORE] && comparison->graphs[AFTER]
                                        ? comparison->graphs[BEFORE]->graph
                                        : NULL;
        if (!graph || graph->model != course->model || strcmp(graph->phase, course->phase) != 0)
            continue;
        add_shift(&all, &comparison->shift, comparison->weight, 1);
        if (least_of(comparison->runs[BEFORE], comparison->runs[AFTER]) >= LIKE_RUNS_MIN)
            add_shift(&judged, &comparison->shift, comparison->weight, 1);
    }
    return judged.time_ns[BEFORE] > LIKE_SHARE_MIN * all.time_ns[BEFORE] &&
                   judged.time_ns[AFTER] > LIKE_SHARE_MIN * all.time_ns[AFTER]
               ? judged
               : all;
}

static enum verdict verdict_of(double change, double limit)
{
    return !(fabs(change) <= fmax(limit, CHANGE_MIN))
               ? (change > 0 ? VERDICT_SLOWER : VERDICT_FASTER)
           : limit <= log1p(SAME_NOISE_MAX) ? VERDICT_SAME
                                            : VERDICT_UNKNOWN;
}

/* By how much other work on the machine has stretched its runs. */
static double stretch_of(const struct course *course)
{
    double time_ns = 1, own_ns = 1;
    EACH_ITEM (point, *points_of(course)) {
        time_ns += (double)point->time_ns;
        own_ns += (double)(point->time_ns - point->descheduled_ns);
    }
    return log(time_ns / own_ns);
}

static bool has_tokens(const struct course *course)
{
    return points_of(course)->count && points_of(course)->items->tokens != ABSENT;
}

/* Returns the time that it stands for in the first capture. */
static double judge_phase(struct diff *diff, const struct course *const *courses)
{
    struct total total = {0};
    bool is_per_token = has_tokens(courses[BEFORE]) && has_tokens(courses[AFTER]);
    bool is_like = !is_per_token || compare_like_runs(courses, &total);
    total = !is_per_token ? compare_graphs(diff, courses[BEFORE])
            : is_like     ? total
                          : compare_per_unit(courses, false);
    if (total.time_ns[BEFORE] <= 0 || total.time_ns[AFTER] <= 0)
        return 0;
    double change = log(total.time_ns[AFTER] / total.time_ns[BEFORE]), limit = limit_of(&total);
    /* What other work took from one capture more than from the other could be the whole change. */
    if (!diff->pools_differ)
        limit += fabs(stretch_of(courses[AFTER]) - stretch_of(courses[BEFORE]));
    LIST_APPEND(diff->phases, (struct phase_change){.phase = courses[BEFORE]->phase,
                                                    .model = courses[BEFORE]->model,
                                                    .verdict = verdict_of(change, limit),
                                                    .is_per_token = is_per_token,
                                                    .is_like = is_like,
                                                    .time_ns = {total.time_ns[BEFORE] / total.units,
                                                                total.time_ns[AFTER] / total.units},
                                                    .change = expm1(change),
                                                    .noise = expm1(limit)});
    return total.time_ns[BEFORE];
}

static bool is_same_model(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Its phase of the same model. Failing that, the one of a model that only that capture has. */
static const struct course *partner_of(const struct course *course, const struct courses *own,
                                       const struct courses *other)
{
    const struct course *stranger = NULL;
    EACH_ITEM (candidate, other->all) {
        bool is_known = false;
        if (strcmp(candidate->phase, course->phase) != 0)
            continue;
        if (is_same_model(candidate->model, course->model))
            return candidate;
        EACH_ITEM (mine, own->all)
            is_known |= strcmp(mine->phase, course->phase) == 0 &&
                        is_same_model(mine->model, candidate->model);
        stranger = !is_known && (!stranger || candidate->time_ns > stranger->time_ns) ? candidate
                                                                                      : stranger;
    }
    return stranger;
}

static int compare_phases(const void *left, const void *right)
{
    const struct phase_change *a = left, *b = right;
    int order = strcmp(a->phase, b->phase);
    return order ? order : strcmp(a->model ? a->model : "", b->model ? b->model : "");
}

void verdicts_find(struct diff *diff, const struct courses *before, const struct courses *after)
{
    double graphs_ns = 0, host_ns[SIDES] = {0}, least_ns = 0, limit = 0, units = 0;
    bool is_per_token = true;
    EACH_ITEM (course, before->all) {
        const struct course *courses[SIDES] = {course, partner_of(course, before, after)};
        if (!courses[AFTER] || partner_of(courses[AFTER], after, before) != course)
            continue;
        graphs_ns += judge_phase(diff, courses);
        struct total host =
            least_of(course->sample.count, courses[AFTER]->sample.count) >= LIKE_RUNS_MIN
                ? compare_per_unit(courses, true)
                : (struct total){0};
        if (!host.units || !isfinite(limit_of(&host)))
            continue;
        /* The end of its interval that is nearer to no change. */
        least_ns +=
            host.time_ns[AFTER] *
            exp(host.time_ns[AFTER] > host.time_ns[BEFORE] ? -limit_of(&host) : limit_of(&host));
        host_ns[BEFORE] += host.time_ns[BEFORE];
        host_ns[AFTER] += host.time_ns[AFTER];
        units += host.units;
        is_per_token &= has_tokens(course);
    }
    LIST_SORT(diff->phases, compare_phases);
    if (!units || graphs_ns <= 0)
        return;
    double whole_ns = graphs_ns + host_ns[BEFORE],
           change = log((graphs_ns + host_ns[AFTER]) / whole_ns);
    limit = fabs(log((graphs_ns + host_ns[AFTER]) / (graphs_ns + least_ns)));
    LIST_APPEND(diff->phases,
                (struct phase_change){.phase = "host",
                                      .verdict = verdict_of(change, limit),
                                      .is_per_token = is_per_token,
                                      .is_overall = true,
                                      .time_ns = {host_ns[BEFORE] / units, host_ns[AFTER] / units},
                                      .change = expm1(change),
                                      .noise = expm1(limit)});
}
