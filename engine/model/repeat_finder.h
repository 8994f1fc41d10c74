/* Finds what repeats, one copy after the other, in a sequence of tokens. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct repetition {
    size_t start, length, period; /* the length is 0 if nothing comes twice */
};

/* The exact repetition that saves the most tokens. It tries a few likely periods, so its time is
 * linear. */
struct repetition repeat_find(const uint64_t *tokens, size_t count);

/* How many of `count` tokens are one more copy of the pattern, give or take a quarter of it; or 0.
 * With a `step` of -1, both pointers are at their last token, and are read backwards. */
size_t repeat_match(const uint64_t *pattern, size_t period, const uint64_t *tokens, size_t count,
                    ptrdiff_t step);
