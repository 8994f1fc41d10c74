#include "engine/import/opencl/leaks.h"

/* docs/questions/opencl.md repeats the first. */
enum { GROWN_MIN = 16, OBJECTS_PER_LAUNCH_MAX = 64, RATES_APART_MAX = 8, ORIGINS_MAX = 1 << 14 };

/* The objects of one kind from one place. */
struct growth {
    UT_hash_handle hh;
    uint64_t key[2];
    const struct site *site;
    uint64_t peak, peak_progress;
    uint64_t doublings[64]; /* The progress when the peak reached each power of two. */
};

void leaks_take_alive(struct leaks *leaks, struct span rows)
{
    leaks->is_known = true;
    memset(leaks->alive, 0, sizeof leaks->alive);
    for (struct row_opencl_alive_objects row; row_opencl_alive_objects_next(&rows, &row);)
        leaks->alive[row.kind] = row.count;
}

void leaks_take_peak(struct leaks *leaks, const struct record_opencl_peak *record,
                     const struct site *site)
{
    const uint64_t key[2] = {record->site, record->kind};
    struct growth *origin;
    HASH_FIND(hh, leaks->origins, key, sizeof key, origin);
    if (!origin && HASH_COUNT(leaks->origins) < ORIGINS_MAX) {
        origin = heap_new(1, sizeof *origin);
        memcpy(origin->key, key, sizeof key);
        origin->site = site;
        HASH_ADD(hh, leaks->origins, key, sizeof key, origin);
    }
    if (!origin || record->count <= origin->peak)
        return;
    for (unsigned power = 0; power < 64 && record->count >> power; power++)
        origin->doublings[power] =
            origin->peak >> power ? origin->doublings[power] : leaks->progress;
    origin->peak = record->count;
    origin->peak_progress = leaks->progress;
}

/* It grew at about one rate over its last two doublings, and had not stopped for long. */
static bool is_growing(const struct leaks *leaks, const struct growth *origin)
{
    if (origin->peak < GROWN_MIN || 2 * leaks->alive[origin->key[1]] < origin->peak)
        return false;
    unsigned half = 62 - (unsigned)__builtin_clzll(origin->peak);
    uint64_t late = origin->peak_progress - origin->doublings[half];
    double late_rate = (double)late / (double)(origin->peak - (1ULL << half)),
           early_rate = (double)(origin->doublings[half] - origin->doublings[half - 1]) /
                        (double)(1ULL << (half - 1));
    return late_rate * OBJECTS_PER_LAUNCH_MAX >= 1 && early_rate * RATES_APART_MAX >= late_rate &&
           leaks->progress - origin->peak_progress <= late;
}

/* The origin is the one that has grown most, or else one that accounts for all of them. */
static struct leak leak_of(const struct leaks *leaks, enum object_kind kind,
                           const struct allocations *allocations)
{
    struct leak leak = {.kind = kind,
                        .count = leaks->alive[kind],
                        .bytes = allocations_live_bytes(allocations, kind, NULL)};
    for (const struct growth *origin = leaks->origins; origin; origin = origin->hh.next) {
        bool grows = origin->key[1] == kind && is_growing(leaks, origin);
        if (origin->key[1] != kind || grows < leak.is_growing ||
            (grows == leak.is_growing && origin->peak <= leak.site_count) ||
            (!grows && origin->peak != leak.count))
            continue;
        leak.site = origin->site;
        leak.site_count = origin->peak;
        leak.is_growing = grows;
    }
    leak.site_count = least_of(leak.site_count, leak.count);
    leak.site_bytes = leak.site ? allocations_live_bytes(allocations, kind, leak.site) : leak.bytes;
    return leak;
}

void leaks_finish(struct leaks *leaks, struct import *import, const struct allocations *allocations)
{
    struct leak found[OBJECT_KIND_COUNT];
    size_t count = 0;
    for (enum object_kind kind = 0; kind < OBJECT_KIND_COUNT; kind++)
        if (leaks->alive[kind])
            found[count++] = leak_of(leaks, kind, allocations);
    if (leaks->is_known)
        import_event(import, (struct event){.kind = EVENT_LEAKS,
                                            .at_ns = ABSENT,
                                            .leaks = {.items = found, .count = count}});
    HASH_TABLE_FREE(leaks->origins, NO_FINI);
}
