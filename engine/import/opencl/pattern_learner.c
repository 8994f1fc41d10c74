/* A segment runs from one anchor to the next. The pattern is the shortest row of slots that holds
 * each segment which is like the usual one; a slot that some segments lack is optional. */
#include "engine/import/opencl/pattern_learner.h"

#include "engine/base/scope.h"

enum {
    VARIANTS_MAX = 256,
    OPTIONAL_MAX = 128,
    CHORE_COMMANDS_MAX = 32, /* In one segment, beyond as many as the usual one has. */
    REPEATS_OF_A_LOOP = 3,
    AGREEMENT_MAX = 8,
    SEARCHED_MAX = 64, /* How far an alignment looks for the place where two rows agree again. */
};

/* Equal segments. */
struct variant {
    struct stretch commands;
    uint64_t hash, count;
};

struct draft_slot {
    uint64_t token, count;
    uint64_t variants[VARIANTS_MAX / 64]; /* A bit for each that fills it. */
    bool is_work;
};

struct draft {
    struct draft_slot *items;
    size_t count, capacity;
};

struct token_use {
    UT_hash_handle hh;
    uint64_t token, segment, count; /* The count is that within the segment. */
    uint64_t optional_count;
    bool is_usual, is_loop;
};

struct learner {
    struct stretch stretch, usual;
    LIST_OF(struct variant) variants;
    struct token_use *tokens;
    struct draft draft;
    uint64_t segments;
    size_t first_anchor; /* That of the first segment which is like the usual one. */
};

static struct token_use *use_of(struct learner *learner, uint64_t token)
{
    struct token_use *use;
    HASH_FIND(hh, learner->tokens, &token, sizeof token, use);
    if (!use) {
        use = heap_new(1, sizeof *use);
        use->token = token;
        HASH_ADD(hh, learner->tokens, token, sizeof token, use);
    }
    return use;
}

static uint64_t hash_of(struct stretch segment)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < segment.count; i++)
        hash = hash_step(hash, segment.commands[i]->token);
    return hash;
}

/* Work that repeats between two steps is a loop of its own, and no chore. */
static void note_loops(struct learner *learner, struct stretch segment, uint64_t number)
{
    for (size_t i = 0; i < segment.count; i++) {
        struct token_use *use = use_of(learner, segment.commands[i]->token);
        use->count = use->segment == number ? use->count + 1 : 1;
        use->segment = number;
        use->is_loop |= !use->is_usual && use->count >= REPEATS_OF_A_LOOP;
    }
}

static void list_variants(struct learner *learner, struct numbers anchors)
{
    for (size_t i = 0; i < learner->usual.count; i++)
        use_of(learner, learner->usual.commands[i]->token)->is_usual = true;
    LIST_APPEND(learner->variants,
                (struct variant){.commands = learner->usual, .hash = hash_of(learner->usual)});
    for (size_t i = 0; i + 1 < anchors.count; i++) {
        struct stretch segment =
            stretch_part(learner->stretch, anchors.items[i], anchors.items[i + 1]);
        uint64_t hash = hash_of(segment);
        size_t place = 0;
        while (place < learner->variants.count && learner->variants.items[place].hash != hash)
            place++;
        if (place == learner->variants.count)
            note_loops(learner, segment, i + 1);
        if (place == learner->variants.count && place < VARIANTS_MAX &&
            segment.count <= 2 * learner->usual.count + CHORE_COMMANDS_MAX &&
            2 * segment.count > learner->usual.count)
            LIST_APPEND(learner->variants, (struct variant){.commands = segment, .hash = hash});
        if (place < learner->variants.count && !learner->variants.items[place].count++)
            learner->variants.items[place].commands = segment;
    }
}

static size_t agreement(const struct draft *draft, size_t at, struct stretch segment, size_t from)
{
    size_t length = 0;
    while (length < AGREEMENT_MAX && at + length < draft->count && from + length < segment.count &&
           draft->items[at + length].token == segment.commands[from + length]->token)
        length++;
    return length;
}

/* Gives each command its slot, or STRAY if the draft has none for it. Where the two part, it takes
 * the nearby place at which they agree for longest. Returns the commands that have a slot. */
static size_t align(const struct draft *draft, struct stretch segment)
{
    size_t at = 0, from = 0, aligned = 0;
    for (size_t i = 0; i < segment.count; i++)
        segment.commands[i]->slot = STRAY;
    while (at < draft->count && from < segment.count) {
        size_t best = agreement(draft, at, segment, from) ? AGREEMENT_MAX : 0, slots = 0,
               commands = 0;
        for (size_t distance = 1; distance <= SEARCHED_MAX && best < AGREEMENT_MAX &&
                                  (!best || distance <= slots + commands + AGREEMENT_MAX);
             distance++) {
            for (size_t skipped = 0; skipped <= distance; skipped++) {
                size_t length = agreement(draft, at + distance - skipped, segment, from + skipped);
                if (length > best && (!best || draft->count > SEARCHED_MAX)) {
                    best = length;
                    slots = distance - skipped;
                    commands = skipped;
                }
            }
        }
        if (!best)
            break;
        at += slots;
        from += commands;
        segment.commands[from++]->slot = (uint32_t)at++;
        aligned++;
    }
    return aligned;
}

/* The same for a segment that needs no new slot; false if it does. `left_out` is a slot to do
 * without, or STRAY. */
static bool fit(const struct draft *draft, struct stretch segment, size_t left_out)
{
    size_t from = 0;
    for (size_t at = 0; at < draft->count && from < segment.count; at++)
        if (at != left_out && draft->items[at].token == segment.commands[from]->token)
            segment.commands[from++]->slot = (uint32_t)at;
    return from == segment.count;
}

static struct draft_slot slot_for(const struct opencl_command *command)
{
    return (struct draft_slot){.token = command->token,
                               .is_work = command->is_inner_loop || command_is_kernel(command)};
}

/* The segment has been aligned. Its new slots come after the optional ones that it passes over. */
static void merge(struct draft *draft, struct stretch segment)
{
    struct draft merged = {0};
    size_t at = 0;
    for (size_t i = 0, next = 0; i < segment.count; i++) {
        while (next < segment.count && (next < i || segment.commands[next]->slot == STRAY))
            next++;
        size_t end =
            next < segment.count ? segment.commands[next]->slot + (next == i) : draft->count;
        while (at < end)
            LIST_APPEND(merged, draft->items[at++]);
        if (next != i)
            LIST_APPEND(merged, slot_for(segment.commands[i]));
    }
    while (at < draft->count)
        LIST_APPEND(merged, draft->items[at++]);
    free(draft->items);
    *draft = merged;
}

static bool is_like_usual(struct learner *learner, const struct draft *usual,
                          struct stretch segment)
{
    for (size_t i = 0; i < segment.count; i++)
        if (use_of(learner, segment.commands[i]->token)->is_loop)
            return false;
    return 2 * align(usual, segment) > usual->count;
}

static void remove_slots(struct draft *draft, size_t first, size_t count)
{
    draft->count -= count;
    memmove(draft->items + first, draft->items + first + count,
            (draft->count - first) * sizeof *draft->items);
}

/* Drops the variants that do not belong. One without a kernel has no chores, since a few uploads
 * come before any kernel. */
static void build_draft(struct learner *learner)
{
    struct draft usual = {0};
    bool has_work = false;
    size_t kept = 0;
    for (size_t i = 0; i < learner->usual.count; i++) {
        LIST_APPEND(usual, slot_for(learner->usual.commands[i]));
        has_work |= usual.items[i].is_work;
    }
    LIST_EXTEND(learner->draft, usual.items, usual.count);
    EACH_ITEM (variant, learner->variants) {
        if (kept && (!has_work || !is_like_usual(learner, &usual, variant->commands)))
            continue;
        if (!fit(&learner->draft, variant->commands, STRAY)) {
            size_t added = variant->commands.count - align(&learner->draft, variant->commands);
            if (learner->draft.count + added > usual.count + OPTIONAL_MAX)
                continue;
            merge(&learner->draft, variant->commands);
        }
        learner->variants.items[kept++] = *variant;
    }
    learner->variants.count = kept;
    free(usual.items);
}

static void count_slots(struct learner *learner)
{
    learner->segments = 0;
    EACH_ITEM (slot, learner->draft) {
        slot->count = 0;
        memset(slot->variants, 0, sizeof slot->variants);
    }
    for (size_t i = 0; i < learner->variants.count; i++) {
        const struct variant *variant = &learner->variants.items[i];
        if (align(&learner->draft, variant->commands) < variant->commands.count)
            fit(&learner->draft, variant->commands, STRAY);
        learner->segments += variant->count;
        learner->first_anchor =
            least_of(learner->first_anchor,
                     (size_t)(variant->commands.commands - learner->stretch.commands));
        for (size_t k = 0; learner->draft.items && k < variant->commands.count; k++) {
            struct draft_slot *slot = &learner->draft.items[variant->commands.commands[k]->slot];
            slot->count += variant->count;
            slot->variants[i / 64] |= 1ULL << i % 64;
        }
    }
}

static bool is_core(const struct learner *learner, const struct draft_slot *slot)
{
    return slot->count == learner->segments;
}

/* Two chores that were first seen apart can have been put in the wrong order, and one again. */
static void drop_spare_slots(struct learner *learner)
{
    for (size_t at = learner->draft.count; at-- > 0;) {
        bool is_spare = !is_core(learner, &learner->draft.items[at]) &&
                        learner->draft.count <= (size_t)4 * OPTIONAL_MAX;
        for (size_t i = 0; is_spare && i < learner->variants.count; i++)
            is_spare = fit(&learner->draft, learner->variants.items[i].commands, at);
        if (is_spare)
            remove_slots(&learner->draft, at, 1);
    }
    count_slots(learner);
}

/* What came only once between two steps is no chore. */
static void drop_rare_slots(struct learner *learner)
{
    for (size_t at = learner->draft.count; at-- > 0;)
        if (!is_core(learner, &learner->draft.items[at]) && learner->draft.items[at].count < 2)
            remove_slots(&learner->draft, at, 1);
}

static void rotate(struct draft *draft, size_t first)
{
    AUTO_FREE struct draft_slot *old = heap_copy(draft->items, draft->count, sizeof *old);
    for (size_t i = 0; i < draft->count; i++)
        draft->items[i] = old[(first + i) % draft->count];
}

/* The loop starts as far before its first anchor as the commands there fit the pattern. */
static void rotate_to_start(struct learner *learner)
{
    const struct draft *draft = &learner->draft;
    size_t start = 0;
    for (size_t at = 0, from = learner->first_anchor; from;) {
        at = (at ? at : draft->count) - 1;
        if (draft->items[at].token == learner->stretch.commands[from - 1]->token) {
            start = at;
            from--;
        } else if (is_core(learner, &draft->items[at])) {
            break;
        }
    }
    rotate(&learner->draft, start);
}

static bool comes_only_with(const struct draft_slot *slot, const struct draft_slot *other)
{
    for (size_t i = 0; i < COUNT_OF(slot->variants); i++)
        if (slot->variants[i] & ~other->variants[i])
            return false;
    return true;
}

/* If work before a step always comes with work after the step before, they end one outer step and
 * begin the next. */
static bool drop_outer_step(struct learner *learner)
{
    struct draft *draft = &learner->draft;
    size_t first_core = 0, end_core = draft->count;
    while (!is_core(learner, &draft->items[first_core]))
        first_core++;
    while (!is_core(learner, &draft->items[end_core - 1]))
        end_core--;
    for (size_t before = 0; before < first_core; before++) {
        const struct draft_slot opening = draft->items[before];
        bool is_outer = false;
        for (size_t after = end_core; after < draft->count; after++)
            is_outer |= draft->items[after].count == opening.count &&
                        comes_only_with(&draft->items[after], &opening);
        if (!is_outer)
            continue;
        for (size_t at = draft->count; at-- > 0;)
            if ((at < first_core || at >= end_core) && comes_only_with(&draft->items[at], &opening))
                remove_slots(draft, at, 1);
        return true;
    }
    return false;
}

static struct lesson conclude(struct learner *learner)
{
    rotate_to_start(learner);
    struct lesson lesson = {.pattern = pattern_new()};
    while (drop_outer_step(learner))
        lesson.has_outer_step = true;
    size_t repeats = 0, core_only = 0;
    EACH_ITEM (slot, learner->draft) {
        struct token_use *use = use_of(learner, slot->token);
        use->count = use->optional_count = 0;
    }
    EACH_ITEM (slot, learner->draft) {
        LIST_APPEND(lesson.pattern->slots,
                    (struct slot){.token = slot->token, .is_optional = !is_core(learner, slot)});
        lesson.pattern->has_kernel |= is_core(learner, slot) && slot->is_work;
        use_of(learner, slot->token)->count++;
        use_of(learner, slot->token)->optional_count += !is_core(learner, slot);
    }
    EACH_ITEM (slot, learner->draft) {
        const struct token_use *use = use_of(learner, slot->token);
        repeats += !is_core(learner, slot) && slot->is_work && use->count >= REPEATS_OF_A_LOOP;
        core_only += !use->optional_count && is_core(learner, slot);
    }
    lesson.hides_inner_loop = repeats >= 2 || !core_only;
    pattern_complete(lesson.pattern);
    return lesson;
}

struct lesson pattern_learn(struct stretch stretch, struct numbers anchors, struct stretch usual)
{
    struct learner learner = {.stretch = stretch, .usual = usual, .first_anchor = SIZE_MAX};
    struct lesson lesson = {0};
    list_variants(&learner, anchors);
    build_draft(&learner);
    count_slots(&learner);
    if (learner.variants.count > 1)
        drop_spare_slots(&learner);
    drop_rare_slots(&learner);
    bool has_core = false;
    EACH_ITEM (slot, learner.draft)
        has_core |= is_core(&learner, slot);
    if (has_core)
        lesson = conclude(&learner);
    HASH_TABLE_FREE(learner.tokens, NO_FINI);
    free(learner.variants.items);
    free(learner.draft.items);
    return lesson;
}
