/* Of loops that cover about as much, the one with the shortest step wins, unless its steps are
 * really the parts of a longer one. */
#include "engine/import/opencl/pattern_finder.h"

#include "engine/base/scope.h"
#include "engine/import/opencl/pattern_learner.h"
#include "engine/import/opencl/period_candidates.h"
#include "engine/import/opencl/step_dataflow.h"

enum {
    TRIALS_MAX = 6,
    CORE_PERCENT_MIN = 25,  /* With less, the chores are an accident of the alignment. */
    RIVAL_PERCENT_MIN = 25, /* Of the commands that the best covers. */
    EQUAL_PERCENT = 80,
    SHORT_GROUP_MAX = 3,
};

struct trial {
    struct lesson lesson;
    struct steps steps;
    size_t covered;
    bool is_doubtful; /* Its steps look like parts of a step, or like several. */
};

/* The steps from one chore or break to the next. */
struct groups {
    size_t count, bare_steps;
    size_t length; /* That of all; 0 if they differ. The first and the last can be cut short. */
    size_t last_end, last_length;
    bool are_last_two_equal;
};

static struct groups groups_of(struct steps steps)
{
    struct groups groups = {0};
    for (size_t i = 0, start = 0; i < steps.count; i++) {
        groups.bare_steps += !steps.items[i].has_chore;
        if (!steps.items[i].has_chore && !(i + 1 < steps.count && steps.items[i + 1].starts_burst))
            continue;
        size_t length = i + 1 - start;
        groups.length = groups.count < 2 || length == groups.length ? length : 0;
        groups.are_last_two_equal = length == groups.last_length;
        groups.last_length = length;
        groups.last_end = start = i + 1;
        groups.count++;
    }
    return groups;
}

static bool is_doubtful(struct stretch stretch, const struct trial *trial)
{
    const struct pattern *pattern = trial->lesson.pattern;
    struct groups groups = groups_of(trial->steps);
    if (trial->lesson.hides_inner_loop || !groups.bare_steps ||
        2 * trial->steps.count * pattern->core_count < trial->covered)
        return true;
    if (!groups.are_last_two_equal || groups.last_length < 2)
        return false;
    const struct step *last = trial->steps.items + groups.last_end - groups.last_length;
    return (groups.length && groups.length <= SHORT_GROUP_MAX && pattern->core_count == 1) ||
           dataflow_has_memory_by_place(stretch, last - groups.last_length, groups.last_length) ||
           (groups.length && trial->lesson.has_outer_step &&
            !dataflow_is_chained(stretch, last, groups.last_length));
}

static bool has_own_work(struct stretch stretch, struct steps steps)
{
    EACH_ITEM (step, steps)
        for (size_t i = step->start; i < step->start + step->count; i++)
            if (!stretch.commands[i]->is_inner_loop && stretch.commands[i]->slot != STRAY)
                return true;
    return false;
}

static void trial_fini(struct trial *trial)
{
    pattern_release(trial->lesson.pattern);
    free(trial->steps.items);
}

static void run_trial(struct trial *trial, struct stretch stretch)
{
    trial->steps.count = 0;
    trial->covered =
        pattern_find_steps(trial->lesson.pattern, stretch, 0, BURST_CONVINCING, &trial->steps);
}

static bool try_candidate(struct trial *trial, struct stretch stretch, const struct candidates *all,
                          const struct candidate *candidate)
{
    struct numbers anchors = candidates_anchors(all, candidate);
    *trial =
        (struct trial){.lesson = pattern_learn(stretch, anchors,
                                               stretch_part(stretch, candidate->start,
                                                            candidate->start + candidate->period))};
    free(anchors.items);
    if (trial->lesson.pattern)
        run_trial(trial, stretch);
    if (!trial->covered ||
        percent_of(trial->steps.count * trial->lesson.pattern->core_count, trial->covered) <
            CORE_PERCENT_MIN ||
        !has_own_work(stretch, trial->steps) || dataflow_is_gathered(stretch, trial->steps)) {
        trial_fini(trial);
        return false;
    }
    trial->is_doubtful = is_doubtful(stretch, trial);
    return true;
}

static struct trial *choose(struct trial *trials, size_t count)
{
    size_t most = 0, most_of_sure = 0;
    for (size_t i = 0; i < count; i++) {
        most = greatest_of(most, trials[i].covered);
        most_of_sure = greatest_of(most_of_sure, trials[i].is_doubtful ? 0 : trials[i].covered);
    }
    bool has_sure = percent_of(most_of_sure, most) >= RIVAL_PERCENT_MIN;
    struct trial *best = NULL;
    for (struct trial *trial = trials; trial < trials + count; trial++) {
        if (has_sure
                ? trial->is_doubtful || percent_of(trial->covered, most_of_sure) < EQUAL_PERCENT
                : percent_of(trial->covered, most) < RIVAL_PERCENT_MIN)
            continue;
        size_t core = trial->lesson.pattern->core_count;
        if (!best || core < best->lesson.pattern->core_count ||
            (core == best->lesson.pattern->core_count && trial->covered > best->covered))
            best = trial;
    }
    return best;
}

/* One kernel at several places of a step is told apart by its edges. */
static void lengthen(struct trial *trial, struct stretch stretch)
{
    struct pattern *pattern = trial->lesson.pattern;
    size_t count = pattern->slots.count,
           times = count == pattern->core_count ? dataflow_period(stretch, trial->steps) : 1;
    if (times == 1)
        return;
    LIST_RESERVE(pattern->slots, times * count);
    for (size_t i = count; i < times * count; i++)
        pattern->slots.items[i] = pattern->slots.items[i - count];
    pattern->slots.count *= times;
    pattern_complete(pattern);
    run_trial(trial, stretch);
}

/* A warm-up can look like the end of a step, and then as much is left over after the last one. */
static void find_true_start(struct trial *trial, struct stretch stretch)
{
    struct pattern *pattern = trial->lesson.pattern;
    size_t end = 1;
    while (end < trial->steps.count && !trial->steps.items[end].starts_burst)
        end++;
    const struct step *last = &trial->steps.items[end - 1];
    size_t left_over = pattern_count_start(
        pattern, stretch_part(stretch, last->start + last->count, stretch.count));
    if (end < 2 || !left_over || left_over >= pattern->core_count ||
        last->count != pattern->core_count)
        return;
    size_t shift = dataflow_best_start(
        stretch_part(stretch, last->start, last->start + last->count + left_over), last->count,
        left_over);
    if (!shift)
        return;
    size_t first = stretch.commands[last->start + shift]->slot, count = pattern->slots.count;
    AUTO_FREE struct slot *old = heap_copy(pattern->slots.items, count, sizeof *old);
    for (size_t i = 0; i < count; i++)
        pattern->slots.items[i] = old[(first + i) % count];
    run_trial(trial, stretch);
}

struct loop pattern_find(struct stretch stretch, bool is_open)
{
    struct trial trials[TRIALS_MAX];
    struct loop loop = {0};
    size_t count = 0;
    AUTO(candidates_fini) struct candidates candidates = candidates_find(stretch);
    for (size_t i = 0; i < candidates.count && count < TRIALS_MAX; i++)
        count += try_candidate(&trials[count], stretch, &candidates, &candidates.items[i]);
    struct trial *best = choose(trials, count);
    if (best) {
        lengthen(best, stretch);
        run_trial(best, stretch);
    }
    if (best && best->covered && !is_open)
        find_true_start(best, stretch);
    if (best && best->covered) {
        const struct step *last = &best->steps.items[best->steps.count - 1];
        loop = (struct loop){.pattern = best->lesson.pattern,
                             .steps = best->steps.count,
                             .covered = best->covered,
                             .end = last->start + last->count,
                             .may_be_layers = dataflow_has_own_memory(stretch, best->steps)};
        loop.pattern->references++;
    }
    while (count)
        trial_fini(&trials[--count]);
    return loop;
}
