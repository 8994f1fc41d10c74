#include "drivers/ggml/late_wait.h"

#include "lib/rings.h"

enum {
    EXPECTED_MAX = 32,
    REAL_WAIT_NS = 50000, /* longer than any backend takes to say that it is idle */
    PROMPT_DIVISOR = 10,  /* a wait is prompt if the pause before it is this small a part */
};

struct expected {
    struct split split;
    uint32_t epoch, family;
    uint64_t index, run;
};

/* An entry's key is NULL, a backend, or its own address while one thread is using it. */
static struct entry {
    _Atomic(void *) key;
    struct expected expected;
} entries[EXPECTED_MAX];

enum step_kind wait_kind(const struct split *split, uint64_t wait_start_ns, uint64_t wait_end_ns)
{
    bool was_busy = wait_end_ns - wait_start_ns >= REAL_WAIT_NS;
    bool prompt =
        wait_start_ns - split->submitted_ns <= (wait_end_ns - split->start_ns) / PROMPT_DIVISOR;
    return !split->overlapped && (was_busy || prompt) ? STEP_KIND_WAIT : STEP_KIND_WAIT_END_UNKNOWN;
}

static struct entry *claim(void *key)
{
    for (struct entry *entry = entries; entry < entries + EXPECTED_MAX; entry++) {
        void *seen = key;
        if (atomic_load_explicit(&entry->key, memory_order_relaxed) == key &&
            atomic_compare_exchange_strong(&entry->key, &seen, entry))
            return entry;
    }
    return NULL;
}

static bool take(struct backend *backend, struct expected *expected)
{
    struct entry *entry = claim(backend);
    if (!entry)
        return false;
    *expected = entry->expected;
    atomic_store(&entry->key, NULL);
    return true;
}

void late_wait_expect(const struct run *run, uint32_t family)
{
    for (size_t i = 0; i < run->splits.count; i++) {
        const struct split *split = &run->splits.items[i];
        struct entry *entry = split->outstanding ? claim(NULL) : NULL;
        if (entry) {
            entry->expected = (struct expected){
                .split = *split, .epoch = run->epoch, .family = family, .index = i, .run = run->id};
            atomic_store(&entry->key, split->backend);
        }
    }
}

bool late_wait_cancel(struct backend *backend)
{
    struct expected expected;
    return take(backend, &expected);
}

void late_wait_finish(struct backend *backend, uint64_t start_ns)
{
    struct expected expected;
    if (!take(backend, &expected))
        return;
    uint64_t end_ns = clock_now_ns();
    uint8_t bytes[128];
    struct record_ggml_wait wait = {
        .family = expected.family,
        .kind = wait_kind(&expected.split, start_ns, end_ns),
        .split = expected.index,
        .run = expected.run,
        .start_ns = start_ns,
        .time_ns = end_ns - start_ns,
    };
    rings_publish(expected.epoch, span_between(bytes, record_ggml_wait_put(bytes, &wait)));
}
