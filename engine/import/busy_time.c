#include "engine/import/busy_time.h"

enum { STRETCHES_MAX = 1 << 14 };

static void forget_older_half(struct busy_time *busy)
{
    struct stretch *items = busy->stretches.items;
    busy->floor_ns = items[STRETCHES_MAX / 2 - 1].end_ns;
    busy->stretches.count -= STRETCHES_MAX / 2;
    memmove(items, items + STRETCHES_MAX / 2, busy->stretches.count * sizeof *items);
}

/* The first that ends at or after that time. */
static size_t first_reaching(const struct busy_time *busy, uint64_t at_ns)
{
    size_t low = 0, high = busy->stretches.count;
    if (!high || busy->stretches.items[high - 1].end_ns < at_ns)
        return high;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (busy->stretches.items[middle].end_ns < at_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t busy_time_add(struct busy_time *busy, struct interval at)
{
    if (at.start_ns == ABSENT)
        return at.time_ns;
    if (busy->stretches.count == STRETCHES_MAX)
        forget_older_half(busy);
    struct stretch joined = {.start_ns = greatest_of(at.start_ns, busy->floor_ns),
                             .end_ns = at.start_ns + at.time_ns};
    if (joined.end_ns <= joined.start_ns)
        return 0;
    LIST_RESERVE(busy->stretches, busy->stretches.count + 1);
    struct stretch *items = busy->stretches.items;
    size_t first = first_reaching(busy, joined.start_ns), end = first;
    uint64_t known_ns = 0;
    for (; end < busy->stretches.count && items[end].start_ns <= joined.end_ns; end++) {
        known_ns += items[end].end_ns - items[end].start_ns;
        joined.start_ns = least_of(joined.start_ns, items[end].start_ns);
        joined.end_ns = greatest_of(joined.end_ns, items[end].end_ns);
    }
    memmove(items + first + 1, items + end, (busy->stretches.count - end) * sizeof *items);
    busy->stretches.count += first + 1 - end;
    items[first] = joined;
    return joined.end_ns - joined.start_ns - known_ns;
}

void busy_time_fini(struct busy_time *busy)
{
    free(busy->stretches.items);
}
