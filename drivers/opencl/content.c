#include "drivers/opencl/content.h"

#include "lib/clock.h"

#include <sys/auxv.h>
#include <xxhash.h>

/* docs/opencl.md repeats these. */
enum {
    SAMPLED_BYTES_MIN = 4096, /* Less is often equal by chance. */
    ALLOWANCE_NS = 4000000,   /* It lets a short program be judged too. */
    TIME_PER_HASHING = 400,
    BURST_MAX = 8, /* Transfers in a row, since a round trip is a pair of them. */
    REMEMBERED = 64,
    FIRST_BYTES_PER_NS = 10, /* It serves until a large hash has been timed. */
    TIMED_BYTES_MIN = 1 << 16,
};

static atomic_bool has_shared_memory, has_pending_read;

static atomic_flag is_in_use; /* It guards the rest. A thread that finds it set takes no sample. */
static uint64_t key, first_ns, spent_ns, timed_ns, timed_bytes;
static uint64_t burst_left, opening_bytes, skips_left, skips;
static uint64_t hashes[REMEMBERED]; /* By their numbers. */
static uint32_t last_number;

void content_note_shared_memory(void)
{
    atomic_store(&has_shared_memory, true);
}

void content_note_pending_read(bool is_pending)
{
    if (atomic_load_explicit(&has_pending_read, memory_order_relaxed) != is_pending)
        atomic_store(&has_pending_read, is_pending);
}

bool content_is_settled(void)
{
    return !atomic_load(&has_shared_memory) && !atomic_load(&has_pending_read);
}

static bool can_afford(uint64_t bytes, uint64_t now_ns)
{
    double cost_ns = timed_bytes ? (double)bytes * (double)timed_ns / (double)timed_bytes
                                 : (double)bytes / FIRST_BYTES_PER_NS;
    return spent_ns + (uint64_t)cost_ns <= ALLOWANCE_NS + (now_ns - first_ns) / TIME_PER_HASHING;
}

/* The bursts come further and further apart, so that they are spread over the program's life. One
 * hash alone shows nothing, so the second may overdraw the budget. */
static bool is_wanted(size_t bytes, uint64_t now_ns)
{
    bool is_second = burst_left == BURST_MAX - 1 && bytes <= opening_bytes;
    if (!burst_left && can_afford(2 * bytes, now_ns)) {
        burst_left = BURST_MAX;
        opening_bytes = bytes;
    } else if (burst_left && !is_second && !can_afford(bytes, now_ns)) {
        burst_left = 0;
    }
    if (!burst_left)
        return false;
    if (!--burst_left)
        skips_left = skips += skips < 1024 ? skips / 4 + 5 : 0;
    return true;
}

static uint32_t number_of(uint64_t hash)
{
    for (uint32_t number = last_number; number && last_number - number < REMEMBERED; number--)
        if (hashes[number % REMEMBERED] == hash)
            return number;
    hashes[++last_number % REMEMBERED] = hash;
    return last_number;
}

static uint32_t sample(const void *host, size_t bytes)
{
    uint64_t start_ns = clock_now_ns();
    if (!first_ns) {
        first_ns = start_ns;
        const void *random_bytes = (const void *)getauxval(AT_RANDOM);
        key = XXH3_64bits_withSeed(random_bytes, random_bytes ? 16 : 0, start_ns);
    }
    if (!is_wanted(bytes, start_ns))
        return 0;
    uint32_t number = number_of(XXH3_64bits_withSeed(host, bytes, key));
    uint64_t time_ns = clock_now_ns() - start_ns;
    spent_ns += time_ns;
    timed_ns += bytes >= TIMED_BYTES_MIN ? time_ns : 0;
    timed_bytes += bytes >= TIMED_BYTES_MIN ? bytes : 0;
    return number;
}

uint32_t content_sample(const void *host, size_t bytes)
{
    if (bytes < SAMPLED_BYTES_MIN || atomic_flag_test_and_set(&is_in_use))
        return 0;
    uint32_t number = 0;
    if (skips_left)
        skips_left--;
    else
        number = sample(host, bytes);
    atomic_flag_clear(&is_in_use);
    return number;
}
