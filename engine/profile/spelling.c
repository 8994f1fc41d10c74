#include "engine/profile/spelling.h"

#include "engine/base/heap.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { WORD_MAX = 40 };

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, changes and swaps of neighbours, whatever the letter case. */
static size_t distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, WORD_MAX), columns = strnlen(b, WORD_MAX);
    size_t cost[WORD_MAX + 1][WORD_MAX + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t k = 0; k <= columns; k++) {
            if (!i || !k) {
                cost[i][k] = i + k;
                continue;
            }
            size_t change = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[k - 1]);
            cost[i][k] =
                least(least(cost[i - 1][k], cost[i][k - 1]) + 1, cost[i - 1][k - 1] + change);
            if (i > 1 && k > 1 && a[i - 1] == b[k - 2] && a[i - 2] == b[k - 1])
                cost[i][k] = least(cost[i][k], cost[i - 2][k - 2] + 1);
        }
    }
    return cost[rows][columns];
}

char *spelling_advice(const char *word, const char *const *words)
{
    const char *nearest = NULL;
    size_t length = strlen(word), best = length / 3 + 2;
    for (const char *const *valid = words; *valid; valid++) {
        /* "time" for "time_ns" is nearer than its count of edits says. */
        bool begins = length >= 3 && strncasecmp(word, *valid, length) == 0;
        size_t edits = begins ? least(1, distance(word, *valid)) : distance(word, *valid);
        if (edits < best) {
            best = edits;
            nearest = *valid;
        }
    }
    if (nearest)
        return heap_format("did you mean \"%s\"?", nearest);

    char *advice;
    size_t size;
    FILE *out = heap_stream(&advice, &size);
    for (const char *const *valid = words; *valid; valid++)
        fprintf(out, "%s%s", valid == words ? "expected one of " : ", ", *valid);
    fclose(out);
    return advice;
}
