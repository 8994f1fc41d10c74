/* A finding is something that the user should act on. Each kind is one file of kinds/, with its
 * rule, its words and its evidence, and one row of the table in findings.c. */
#pragma once

#include "engine/analysis/report.h"
#include "engine/base/value.h"

/* Shorter stretches are too noisy to judge threads or transfers by. */
enum { FINDING_TIME_MIN_NS = 20000000 };

struct finding {
    const struct finding_type *type;
    char *message;      /* One line with the evidence and the cost. The finding owns it. */
    const char *advice; /* What to try. */
    uint64_t cost_ns;   /* ABSENT if it has no cost in time, or that is not known. */
    double share;       /* The cost in percent of the time that it is part of. */
    struct row evidence;
    const void *explains; /* A part of the report of which later kinds need not speak; or NULL. */
};

struct findings {
    struct finding *items;
    size_t count, capacity;
};

struct finding_type {
    const char *kind;
    bool comes_first;      /* It puts the results or the capture in doubt, whatever it costs. */
    bool needs_true_times; /* It is not looked for where checks have disturbed the times. */
    void (*find)(struct findings *findings, const struct report *report);
};

/* For a kind's `find`, which then gives the finding its message and its evidence. */
struct finding *findings_add(struct findings *findings, uint64_t cost_ns, uint64_t whole_ns,
                             const char *advice);
bool findings_explain(const struct findings *findings, const void *part);

/* All kinds; the finding that matters most comes first. */
struct findings findings_of(const struct report *report);
void findings_fini(struct findings *findings);

/* A filler for a table of findings. */
void findings_fill(struct row *row, const struct table *table, size_t index);
