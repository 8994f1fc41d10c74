#include "engine/model/repeat_finder.h"

#include "engine/base/hash_table.h"
#include "engine/base/numbers.h"
#include "engine/base/scope.h"

enum { CANDIDATES = 6 /* for each length of phrase */, PERIOD_MAX = 4096, EDITS_MAX = 64 };

/* Counts the distances between a phrase of `length` tokens and its previous occurrence. */
static void vote(const uint64_t *tokens, size_t count, size_t length, uint32_t *votes)
{
    size_t slots = 16;
    while (slots < 2 * count)
        slots *= 2;
    AUTO_FREE struct {
        uint64_t hash;
        size_t end;
    } *seen = heap_new(slots, sizeof *seen);
    for (size_t end = length; end <= count; end++) {
        uint64_t hash = 0;
        for (size_t i = end - length; i < end; i++)
            hash = hash * 0x9e3779b97f4a7c15U + tokens[i];
        size_t at = hash_step(hash, 0) & (slots - 1);
        while (seen[at].end && seen[at].hash != hash)
            at = (at + 1) & (slots - 1);
        if (seen[at].end && end - seen[at].end <= PERIOD_MAX)
            votes[end - seen[at].end]++;
        seen[at].hash = hash;
        seen[at].end = end;
    }
}

static void try_period(const uint64_t *tokens, size_t count, size_t period, struct repetition *best)
{
    for (size_t i = period, matched = 0; i < count; i++) {
        matched = tokens[i] == tokens[i - period] ? matched + 1 : 0;
        if (matched >= period && matched > best->length - best->period)
            *best = (struct repetition){i + 1 - matched - period, matched + period, period};
    }
}

struct repetition repeat_find(const uint64_t *tokens, size_t count)
{
    static const size_t lengths[] = {1, 4, 16};
    struct repetition best = {0};
    size_t longest = count < PERIOD_MAX ? count : PERIOD_MAX;
    for (size_t i = 0; i < COUNT_OF(lengths) && lengths[i] < count; i++) {
        AUTO_FREE uint32_t *votes = heap_new(longest + 1, sizeof *votes);
        vote(tokens, count, lengths[i], votes);
        for (size_t turn = 0; turn < CANDIDATES; turn++) {
            size_t period = 0;
            for (size_t k = 1; k <= longest; k++)
                period = votes[k] > votes[period] ? k : period;
            if (!period)
                break;
            votes[period] = 0;
            try_period(tokens, count, period, &best);
        }
    }
    return best;
}

/* The edit distance, within a band around the diagonal. */
static size_t match_loosely(const uint64_t *pattern, size_t period, const uint64_t *tokens,
                            size_t count, ptrdiff_t step)
{
    size_t edits = least_of(period / 4, EDITS_MAX), width = 2 * edits + 1, cost[2 * EDITS_MAX + 2];
    /* After `row` tokens of the pattern, cost[k] is for `row + k - edits` tokens. */
    for (size_t k = 0; k <= width; k++)
        cost[k] = k >= edits && k < width && k - edits <= count ? k - edits : period;
    for (size_t row = 1; row <= period; row++) {
        for (size_t k = 0; k < width; k++) {
            size_t taken = row + k - edits, best = cost[k + 1] + 1;
            if (row + k > edits && taken <= count)
                best = least_of(least_of(best, k ? cost[k - 1] + 1 : period),
                                cost[k] + (pattern[step * (ptrdiff_t)(row - 1)] !=
                                           tokens[step * (ptrdiff_t)(taken - 1)]));
            cost[k] = row + k < edits || taken > count ? period : best;
        }
    }
    size_t best = 0;
    for (size_t k = 1; k < width; k++)
        best = cost[k] <= cost[best] ? k : best;
    return cost[best] <= edits ? period + best - edits : 0;
}

size_t repeat_match(const uint64_t *pattern, size_t period, const uint64_t *tokens, size_t count,
                    ptrdiff_t step)
{
    size_t same = 0;
    while (same < period && same < count &&
           pattern[step * (ptrdiff_t)same] == tokens[step * (ptrdiff_t)same])
        same++;
    return same == period ? period
           : period < 4   ? 0
                          : match_loosely(pattern, period, tokens, count, step);
}
