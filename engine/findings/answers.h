/* All that a report says, as typed data and sentences. engine/output renders it. */
#pragma once

#include "engine/findings/finding.h"

struct topic {
    const char *name;
    struct texts lines;
};

struct answers {
    struct report report;
    struct findings findings;
    struct row data; /* The capture, the findings and each question's tables. */
    LIST_OF(struct topic) topics;
};

/* The findings need NEEDS_FINDINGS. With `in_full`, the topics have longer lists. */
struct answers *answers_new(const struct analysis *analysis, bool in_full);
void answers_release(struct answers **answers);

/* "blocks: attention 40%, feed-forward 55%", from the time of each `enum part`; or NULL. The caller
 * frees it. */
char *blocks_sentence(const uint64_t *time_ns, uint64_t whole_ns);
/* A line for each model: what ran, on what, and how fast. */
struct texts opening_of(const struct report *report);
/* Stands in for a phase's tables of blocks and layers. */
struct texts phase_in_brief(const struct phase *phase);
