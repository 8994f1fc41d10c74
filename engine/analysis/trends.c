#include "engine/analysis/trends.h"

#include "engine/base/scope.h"

/* docs/questions/time.md repeats these. */
enum {
    RUNS_MIN = 8, /* On each side of a comparison. */
    EARLY_PART = 8,
    LATE_PART = 4,
    WITH_CACHE_PERCENT = 150,
    WITH_TIME_PERCENT = 250,
    ATTENTION_POINTS = 10,
    FEW_TIMES = 10,
    FIRST_TIMES = 2,
    FIRST_EXTRA_MIN_NS = 1000000,
};

/* Runs with tokens do like work whatever the length of their cache. */
static int compare_work(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    return a->graph != b->graph                            ? order_of(a->graph, b->graph)
           : a->threads != b->threads                      ? order_of(a->threads, b->threads)
           : a->tokens != b->tokens || a->tokens != ABSENT ? order_of(a->tokens, b->tokens)
                                                           : order_of(a->size_class, b->size_class);
}

static int compare_in_order(const void *left, const void *right)
{
    int order = compare_work(left, right);
    return order ? order
                 : order_of(((const struct point *)left)->serial,
                            ((const struct point *)right)->serial);
}

static int compare_caches(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    return a->kv_length != b->kv_length ? order_of(a->kv_length, b->kv_length)
                                        : order_of(a->serial, b->serial);
}

struct quartiles {
    uint64_t low_ns, median_ns, high_ns;
    uint64_t attention_ns; /* Its median. */
};

static struct quartiles quartiles_of(const struct point *points, size_t count)
{
    AUTO_FREE uint64_t *times_ns = heap_new(count, sizeof *times_ns);
    for (size_t i = 0; i < count; i++)
        times_ns[i] = point_own_ns(&points[i]);
    qsort(times_ns, count, sizeof *times_ns, numbers_compare);
    struct quartiles found = {times_ns[count / 4], times_ns[count / 2], times_ns[count * 3 / 4]};
    for (size_t i = 0; i < count; i++)
        times_ns[i] = points[i].attention_ns;
    qsort(times_ns, count, sizeof *times_ns, numbers_compare);
    found.attention_ns = times_ns[count / 2];
    return found;
}

static void keep_costlier(struct slowing *kept, struct slowing found)
{
    if (found.cost_ns > kept->cost_ns) {
        found.course = kept->course;
        *kept = found;
    }
}

/* Holds the last `slow` of the runs against the first `fast`. True if they are slower. */
static bool judge_ends(struct slowing *kept, struct points runs, size_t fast, size_t slow,
                       enum slowing_kind kind)
{
    if (fast < RUNS_MIN || slow < RUNS_MIN || fast + slow > runs.count)
        return false;
    struct quartiles before = quartiles_of(runs.items, fast),
                     after = quartiles_of(runs.items + runs.count - slow, slow);
    if (percent_of(after.low_ns, before.high_ns) <
        (kind == SLOWING_WITH_CACHE ? WITH_CACHE_PERCENT : WITH_TIME_PERCENT))
        return false;
    /* A cache's length is padded, and flash attention skips the padding. Its share tells all the
     * same. */
    if (percent_of(after.attention_ns, after.median_ns) >
        percent_of(before.attention_ns, before.median_ns) + ATTENTION_POINTS)
        kind = SLOWING_WITH_CACHE;
    else if (kind == SLOWING_WITH_CACHE && after.attention_ns &&
             percent_of(after.attention_ns, after.median_ns) <=
                 percent_of(before.attention_ns, before.median_ns))
        return false;
    uint64_t all_ns = 0;
    for (size_t i = fast; i < runs.count; i++)
        all_ns += point_own_ns(&runs.items[i]);
    keep_costlier(kept, (struct slowing){
                            .kind = kind,
                            .fast_ns = before.median_ns,
                            .slow_ns = after.median_ns,
                            .fast = runs.items[0],
                            .slow = runs.items[runs.count - slow],
                            .runs = (runs.count - fast) * kept->course->step,
                            .cost_ns = excess_of(all_ns, (runs.count - fast) * before.median_ns) *
                                       kept->course->step});
    return true;
}

static bool judge_caches(struct slowing *kept, struct points runs)
{
    AUTO_FREE struct point *sorted = heap_copy(runs.items, runs.count, sizeof *sorted);
    qsort(sorted, runs.count, sizeof *sorted, compare_caches);
    size_t fast = RUNS_MIN, first_slow = excess_of(runs.count, RUNS_MIN);
    while (fast < runs.count && sorted[fast].kv_length == sorted[fast - 1].kv_length)
        fast++;
    while (first_slow && sorted[first_slow].kv_length == sorted[first_slow - 1].kv_length)
        first_slow--;
    return judge_ends(kept, (struct points){sorted, runs.count}, fast, runs.count - first_slow,
                      SLOWING_WITH_CACHE);
}

static void judge_longest(struct slowing *kept, struct points runs, struct quartiles usual)
{
    struct slowing found = {
        .kind = SLOWING_IN_A_FEW, .fast_ns = usual.median_ns, .fast = runs.items[0]};
    EACH_ITEM (point, kept->course->longest) {
        uint64_t time_ns = point_own_ns(point);
        if (runs.count < RUNS_MIN || compare_work(point, runs.items) ||
            2 * time_ns < point->time_ns || time_ns / FEW_TIMES < usual.high_ns)
            continue;
        found.runs++;
        found.cost_ns += time_ns - usual.median_ns;
        found.slow = time_ns > found.slow_ns ? *point : found.slow;
        found.slow_ns = greatest_of(found.slow_ns, time_ns);
    }
    keep_costlier(kept, found);
}

/* Without later runs, only its page faults show what it paid. */
static void judge_first(struct trends *trends, const struct course *course,
                        const struct point *first, struct points sorted)
{
    const struct point *like = sorted.count ? bsearch(first, sorted.items, sorted.count,
                                                      sizeof *first, compare_work)
                                            : NULL,
                       *end = like;
    while (like > sorted.items && !compare_work(first, like - 1))
        like--;
    while (end && end < sorted.items + sorted.count && !compare_work(first, end))
        end++;
    struct first_run found = {
        .course = course, .point = *first, .typical_ns = ABSENT, .extra_ns = first->fault_ns};
    uint64_t time_ns = excess_of(first->time_ns, first->descheduled_ns);
    if (like) {
        found.typical_ns = quartiles_of(like, (size_t)(end - like)).median_ns;
        found.extra_ns = excess_of(time_ns, found.typical_ns);
    }
    if (found.extra_ns >= FIRST_EXTRA_MIN_NS &&
        found.extra_ns * FIRST_TIMES >= time_ns * (FIRST_TIMES - 1))
        LIST_APPEND(trends->first_runs, found);
}

static void add_course(struct trends *trends, const struct course *course)
{
    struct points sorted = {0};
    struct slowing worst = {.course = course};
    /* What the system took is known only roughly, so a run that lost most of its time tells
     * nothing. */
    EACH_ITEM (point, course->sample)
        if (2 * point_own_ns(point) >= point->time_ns)
            LIST_APPEND(sorted, *point);
    LIST_SORT(sorted, compare_in_order);
    for (size_t first = 0, end = 0; first < sorted.count; first = end) {
        while (end < sorted.count && !compare_work(&sorted.items[first], &sorted.items[end]))
            end++;
        struct points runs = {sorted.items + first, end - first};
        if (!judge_caches(&worst, runs) &&
            !judge_ends(&worst, runs, greatest_of(runs.count / EARLY_PART, RUNS_MIN),
                        greatest_of(runs.count / LATE_PART, RUNS_MIN), SLOWING_WITH_TIME))
            judge_longest(&worst, runs, quartiles_of(runs.items, runs.count));
    }
    EACH_ITEM (first, course->firsts)
        judge_first(trends, course, first, sorted);
    if (worst.cost_ns)
        LIST_APPEND(trends->slowings, worst);
    free(sorted.items);
}

struct trends trends_of(const struct courses *courses)
{
    struct trends trends = {0};
    for (size_t i = 0; courses && i < courses->all.count; i++)
        add_course(&trends, &courses->all.items[i]);
    return trends;
}

void trends_fini(struct trends *trends)
{
    free(trends->first_runs.items);
    free(trends->slowings.items);
}
