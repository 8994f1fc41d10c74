/* A step whose every kernel also occurs elsewhere in it is told by longer anchors, so each power of
 * two is tried as their length. */
#include "engine/import/opencl/period_candidates.h"

#include "engine/base/scope.h"

enum { KEPT_MAX = 24, SCATTERED_MIN = 4 };

/* Sums of powers modulo 2^64 collide on some regular sequences, so the modulus is a prime. */
#define MODULUS ((UINT64_C(1) << 61) - 1)
#define BASE UINT64_C(0x1b873593a3c59ac3)

static uint64_t reduce(uint64_t value)
{
    value = (value & MODULUS) + (value >> 61);
    return value >= MODULUS ? value - MODULUS : value;
}

static uint64_t multiply(uint64_t a, uint64_t b)
{
    unsigned __int128 product = (unsigned __int128)a * b;
    return reduce(((uint64_t)product & MODULUS) + (uint64_t)(product >> 61));
}

static uint64_t hash_of(const struct candidates *all, size_t start, size_t length)
{
    return reduce(all->prefixes[start + length] + MODULUS -
                  multiply(all->prefixes[start], all->powers[length]));
}

/* A place in an open hash table. A key of 0 marks it as free. */
struct tally {
    uint64_t key;
    uint32_t place, period;  /* The last place of an anchor; or the first of a segment. */
    uint32_t count, tandems; /* Segments; and those that an equal stretch follows directly. */
};

static struct tally *tally_of(struct tally *table, size_t mask, uint64_t hash)
{
    size_t at = hash_step(0, hash) & mask;
    while (table[at].key && table[at].key != hash + 1)
        at = (at + 1) & mask;
    return &table[at];
}

static uint64_t unordered_hash(struct stretch stretch, const struct candidate *candidate)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < candidate->period; i++)
        sum += stretch.commands[candidate->start + i]->token;
    return sum;
}

/* Rotations of one step are one candidate. Of equal scores, the shorter anchor and the earlier
 * start stay. */
static void offer(struct candidates *all, struct stretch stretch, struct candidate offered)
{
    if (all->count == KEPT_MAX && offered.score <= all->items[KEPT_MAX - 1].score)
        return;
    size_t place = 0;
    while (place < all->count &&
           (all->items[place].period != offered.period ||
            (all->items[place].score != offered.score &&
             unordered_hash(stretch, &all->items[place]) != unordered_hash(stretch, &offered))))
        place++;
    if (place < all->count &&
        (all->items[place].score >= offered.score ||
         all->items[place].anchor_length < offered.anchor_length) &&
        2 * all->items[place].score > offered.score)
        return;
    if (place == all->count && place < KEPT_MAX)
        LIST_APPEND(*all, offered);
    for (place = least_of(place, KEPT_MAX - 1);
         place && all->items[place - 1].score < offered.score; place--)
        all->items[place] = all->items[place - 1];
    all->items[place] = offered;
}

/* Returns whether longer anchors could find more: some anchor has recurred at uneven distances. */
static bool try_anchors(struct candidates *all, struct stretch stretch, size_t length,
                        struct tally *tables, size_t size)
{
    struct tally *anchors = memset(tables, 0, 2 * size * sizeof *tables),
                 *segments = anchors + size;
    LIST_OF(struct tally *) found = {0};
    bool is_uneven = false;
    for (size_t at = 0; at + length <= stretch.count; at++) {
        uint64_t hash = hash_of(all, at, length);
        struct tally *anchor = tally_of(anchors, size - 1, hash);
        size_t start = anchor->place, period = anchor->key ? at - start : 0;
        is_uneven |= anchor->period && period != anchor->period;
        *anchor =
            (struct tally){.key = hash + 1, .place = (uint32_t)at, .period = (uint32_t)period};
        if (!period || 2 * period < length)
            continue;
        hash = hash_of(all, start, period);
        struct tally *segment = tally_of(segments, size - 1, hash);
        if (!segment->count++) {
            *segment = (struct tally){
                .key = hash + 1, .place = (uint32_t)start, .period = (uint32_t)period, .count = 1};
            LIST_APPEND(found, segment);
        }
        segment->tandems += at + period <= stretch.count && hash_of(all, at, period) == hash;
    }
    EACH_ITEM (each, found) {
        const struct tally *segment = *each;
        if (segment->tandems || segment->count >= SCATTERED_MIN)
            offer(all, stretch,
                  (struct candidate){.start = segment->place,
                                     .period = segment->period,
                                     .anchor_length = length,
                                     .score = (segment->count + 2 * (uint64_t)segment->tandems) *
                                              segment->period});
    }
    free(found.items);
    return is_uneven;
}

struct candidates candidates_find(struct stretch stretch)
{
    struct candidates all = {.prefixes = heap_new(stretch.count + 1, sizeof(uint64_t)),
                             .powers = heap_new(stretch.count + 1, sizeof(uint64_t)),
                             .length = stretch.count};
    all.powers[0] = 1;
    for (size_t i = 0; i < stretch.count; i++) {
        all.prefixes[i + 1] =
            reduce(multiply(all.prefixes[i], BASE) + reduce(stretch.commands[i]->token));
        all.powers[i + 1] = multiply(all.powers[i], BASE);
    }
    size_t size = 4;
    while (size < stretch.count + stretch.count / 4 + 1)
        size *= 2;
    AUTO_FREE struct tally *tables = heap_resize(NULL, 2 * size, sizeof *tables);
    for (size_t length = 1;
         length <= stretch.count / 2 && try_anchors(&all, stretch, length, tables, size);)
        length *= 2;
    return all;
}

void candidates_fini(struct candidates *candidates)
{
    free(candidates->items);
    free(candidates->prefixes);
    free(candidates->powers);
}

struct numbers candidates_anchors(const struct candidates *candidates,
                                  const struct candidate *candidate)
{
    struct numbers anchors = {0};
    uint64_t wanted = hash_of(candidates, candidate->start, candidate->anchor_length);
    for (size_t at = 0; at + candidate->anchor_length <= candidates->length; at++)
        if (hash_of(candidates, at, candidate->anchor_length) == wanted)
            LIST_APPEND(anchors, at);
    return anchors;
}
