/* Finds the stretches of tokens that repeat most, which are the candidates for a loop's step. */
#pragma once

#include "engine/import/opencl/pattern.h"

/* A segment runs from one place of some tokens in a row to their next. */
struct candidate {
    size_t start, period; /* Of its first segment. */
    size_t anchor_length; /* How many tokens those are. */
    uint64_t score;
};

struct candidates {
    struct candidate *items; /* The best comes first. */
    size_t count, capacity;
    uint64_t *prefixes, *powers; /* For the hash of any part of the stretch. */
    size_t length;
};

/* Takes time in proportion to n log n. */
struct candidates candidates_find(struct stretch stretch);
void candidates_fini(struct candidates *candidates);
/* All places that have the candidate's first tokens. The caller frees the items. */
struct numbers candidates_anchors(const struct candidates *candidates,
                                  const struct candidate *candidate);
