/* Runs that stand out from others that did the same work: first runs, later runs, and single ones.
 */
#pragma once

#include "engine/analysis/course.h"

/* A graph's first run that paid for something which later ones did not. */
struct first_run {
    const struct course *course;
    struct point point;
    uint64_t typical_ns; /* Of the later runs like it; ABSENT if there are too few. */
    uint64_t extra_ns;
};

enum slowing_kind { SLOWING_WITH_CACHE, SLOWING_WITH_TIME, SLOWING_IN_A_FEW };

struct slowing {
    const struct course *course;
    enum slowing_kind kind;
    uint64_t fast_ns, slow_ns; /* The medians; for a few runs, the second is the longest. */
    struct point fast, slow;   /* One run of each kind. */
    uint64_t runs, cost_ns;
};

struct trends {
    LIST_OF(struct first_run) first_runs;
    LIST_OF(struct slowing) slowings; /* The most costly one of each course that has any. */
};

/* `courses` can be NULL. */
struct trends trends_of(const struct courses *courses);
void trends_fini(struct trends *trends);
