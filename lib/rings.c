#include "lib/rings.h"

#include "lib/futex.h"
#include "lib/host.h"
#include "lib/ring_memory.h"
#include "lib/sandbox.h"

/* A writer's private view of one ring. */
struct lease {
    alignas(64) atomic_bool taken;
    uint64_t head;
    uint64_t tail; /* as last read; the real one is never behind it */
    /* Up to this position the ring is free and does not wrap; such a position plus the base is an
     * address. */
    uint64_t straight_end;
    uintptr_t turn_base;
    _Atomic uint64_t *shared_head;
    uint64_t work; /* The runs and commands that it has published. */
};

static struct ring_header no_header = {.owner = RING_CLOSED};

_Atomic uint32_t rings_epoch;
_Atomic(struct ring_header *) rings_shared_header = &no_header;

static struct lease leases[RING_COUNT_MAX];
static THREAD_LOCAL uint32_t preferred_ring;
static _Atomic uint64_t missed; /* runs and commands while no daemon was attached */
static uint32_t last_epoch, followed_turn;

/* They change only while rings_epoch is 0 and no lease is taken. */
static struct ring_memory memory;
static _Atomic uint32_t ring_count;
/* The daemon has turned capturing off, or last turned it on: what was missed was not wanted. */
static atomic_bool is_steered;

static void copy_in(uint8_t *ring, uint64_t position, const void *bytes, size_t size)
{
    size_t start = position & (memory.geometry.bytes - 1), room = memory.geometry.bytes - start;
    if (LIKELY(size <= room)) {
        memcpy(ring + start, bytes, size);
        return;
    }
    memcpy(ring + start, bytes, room);
    memcpy(ring, (const uint8_t *)bytes + room, size - room);
}

static void report_filling(void)
{
    struct ring_header *header = memory.header;
    if (atomic_load_explicit(&header->filling, memory_order_relaxed) ||
        atomic_exchange(&header->filling, true) || !sandbox_allows(SANDBOX_WAKE))
        return;
    atomic_fetch_add(&header->wakes, 1);
    KEEPING_ERRNO(futex_wake_daemon(&header->wakes));
}

static bool has_room(uint32_t index, size_t bytes)
{
    struct lease *lease = &leases[index];
    uint64_t end = lease->head + RING_STAMP_BYTES + bytes;
    if (LIKELY(end - lease->tail <= memory.geometry.bytes))
        return true;
    /* Pairs with the release in look_ahead(). */
    lease->tail = atomic_load_explicit(&memory.header->rings[index].tail, memory_order_acquire);
    return end - lease->tail <= memory.geometry.bytes;
}

static inline uint64_t next_stamp(size_t bytes)
{
    /* Pairs with the acquire of `sequence` in ring_reader_begin(): a reader that sees this number
     * also sees every batch that was published before it was taken. */
    uint64_t sequence =
        atomic_fetch_add_explicit(&memory.header->sequence, 1, memory_order_acq_rel);
    return sequence << RING_STAMP_SHIFT | bytes;
}

static inline void advance(struct lease *lease, size_t bytes)
{
    lease->head += RING_STAMP_BYTES + bytes;
    /* Publishes the batch. Pairs with the acquire of `head` in ring_reader_begin(). */
    atomic_store_explicit(lease->shared_head, lease->head, memory_order_release);
}

static bool write_leased(uint32_t index, struct span batch)
{
    struct lease *lease = &leases[index];
    lease->straight_end = 0;
    if (!has_room(index, batch.size)) {
        report_filling();
        return false;
    }
    uint64_t stamp = next_stamp(batch.size);
    uint8_t *ring = memory.rings + (size_t)index * memory.geometry.bytes;
    lease->shared_head = &memory.header->rings[index].head;
    copy_in(ring, lease->head, &stamp, RING_STAMP_BYTES);
    copy_in(ring, lease->head + RING_STAMP_BYTES, batch.data, batch.size);
    advance(lease, batch.size);

    uint64_t turn = lease->head & ~(uint64_t)(memory.geometry.bytes - 1);
    lease->turn_base = (uintptr_t)ring - turn;
    lease->straight_end = (turn < lease->tail ? turn : lease->tail) + memory.geometry.bytes;
    return true;
}

inline __attribute__((always_inline)) struct ring_room rings_reserve(uint32_t epoch, size_t bytes)
{
    struct lease *lease = &leases[preferred_ring];
    /* Sequentially consistent with end_epoch(), as in write_batch(). */
    if (UNLIKELY(atomic_exchange(&lease->taken, true)))
        return (struct ring_room){0};
    if (LIKELY(atomic_load(&rings_epoch) == epoch &&
               lease->head + RING_STAMP_BYTES + bytes <= lease->straight_end))
        return (struct ring_room){lease,
                                  (uint8_t *)(lease->turn_base + lease->head) + RING_STAMP_BYTES};
    atomic_store_explicit(&lease->taken, false, memory_order_release);
    return (struct ring_room){0};
}

inline __attribute__((always_inline)) void rings_commit(struct ring_room room, const uint8_t *end)
{
    size_t bytes = (size_t)(end - room.begin);
    wire_put_u64(room.begin - RING_STAMP_BYTES, next_stamp(bytes));
    advance(room.lease, bytes);
    room.lease->work++;
    /* Pairs with the exchanges that take a lease. */
    atomic_store_explicit(&room.lease->taken, false, memory_order_release);
}

static bool write_batch(uint32_t epoch, struct span batch, bool is_work)
{
    uint32_t count = atomic_load_explicit(&ring_count, memory_order_relaxed);
    uint32_t index = preferred_ring;
    for (uint32_t tries = 0; tries < count; tries++, index++) {
        if (index >= count)
            index = 0;
        /* Sequentially consistent with end_epoch(): it sees the lease, or we see the new epoch.
         */
        if (atomic_exchange(&leases[index].taken, true))
            continue;
        bool current = atomic_load(&rings_epoch) == epoch;
        bool written = current && write_leased(index, batch);
        leases[index].work += written && is_work;
        /* Pairs with the exchange above, and with the one in end_epoch(). */
        atomic_store_explicit(&leases[index].taken, false, memory_order_release);
        if (written)
            preferred_ring = index;
        if (written || !current)
            return written;
    }
    return false;
}

/* The longest run of whole records at the start of `records` that fits in a batch. */
static struct span first_batch(struct span records)
{
    if (LIKELY(records.size <= RING_BATCH_MAX))
        return records;
    struct span rest = {records.data, RING_BATCH_MAX}, body;
    for (unsigned type; wire_next_record(&rest, &type, &body);)
        continue;
    return span_between(records.data, rest.data);
}

static size_t publish(uint32_t epoch, struct span records, bool is_work)
{
    size_t total = records.size;
    while (epoch && records.size) {
        struct span batch = first_batch(records);
        if (!batch.size || !write_batch(epoch, batch, is_work && records.size == total))
            break;
        span_skip(&records, batch.size);
    }
    return total - records.size;
}

size_t rings_publish(uint32_t epoch, struct span records)
{
    return publish(epoch, records, false);
}

size_t rings_publish_work(uint32_t epoch, struct span records)
{
    return publish(epoch, records, true);
}

void rings_miss(void)
{
    atomic_fetch_add_explicit(&missed, 1, memory_order_relaxed);
}

void rings_lose(enum loss cause)
{
    if (!atomic_load(&rings_epoch))
        rings_miss();
    else if (cause != LOSS_NO_DAEMON || !atomic_load(&is_steered))
        atomic_fetch_add_explicit(&rings_header()->lost[cause], 1, memory_order_relaxed);
}

static void hand_over_missed(void)
{
    if (atomic_load(&rings_epoch) && atomic_load(&missed))
        atomic_fetch_add(
            &rings_header()->lost[atomic_load(&is_steered) ? LOSS_RING_FULL : LOSS_NO_DAEMON],
            atomic_exchange(&missed, 0));
}

void rings_note_exit(void)
{
    hand_over_missed();
    atomic_store(&rings_header()->exiting, 1);
}

int rings_map(int memfd, uint64_t buffer_bytes)
{
    int result = ring_memory_map(&memory, memfd, buffer_bytes);
    if (result < 0)
        return result;
    for (struct lease *lease = leases; lease < leases + RING_COUNT_MAX; lease++)
        lease->head = lease->tail = lease->straight_end = lease->work = 0;
    followed_turn = 0;
    atomic_store(&is_steered, false);
    atomic_store(&ring_count, memory.geometry.count);
    atomic_store(&rings_shared_header, memory.header);
    return 0;
}

bool rings_are_mapped(void)
{
    return memory.rings;
}

bool rings_take_news(void)
{
    return !(atomic_fetch_and(&memory.header->owner, ~RING_NEWS) & RING_CLOSED);
}

/* False if a writer may still be publishing in it. */
static bool end_epoch(void)
{
    atomic_store(&rings_epoch, 0);
    for (size_t i = 0; i < RING_COUNT_MAX; i++)
        if (atomic_load(&leases[i].taken))
            return false;
    return true;
}

static bool mark_epoch(void)
{
    uint8_t bytes[16];
    struct record_epoch record = {.number = last_epoch + 1};
    return write_batch(0, span_between(bytes, record_epoch_put(bytes, &record)), false);
}

/* The first turn needs no mark, since nothing lies before it. */
static bool begin_epoch(uint32_t turn)
{
    if (turn != 1 && !(end_epoch() && mark_epoch()))
        return false;
    atomic_store(&rings_epoch, ++last_epoch);
    return true;
}

bool rings_follow_turn(void)
{
    uint32_t turn = atomic_load(&memory.header->turn);
    bool is_wanted = turn % 2, begins = is_wanted && turn != followed_turn;
    if (!is_wanted) {
        end_epoch();
        atomic_store(&is_steered, true);
        followed_turn = turn;
    }
    if (begins && atomic_load(&is_steered) && followed_turn % 2 == 0) {
        atomic_store(&missed, 0);
        followed_turn = 1; /* what is missed from here on was wanted */
    }
    if (begins && !begin_epoch(turn)) {
        atomic_fetch_or(&memory.header->owner, RING_NEWS);
        return false;
    }
    followed_turn = turn;
    hand_over_missed();
    return begins;
}

static uint64_t unsettled_work(void)
{
    uint64_t work = 0, settled = atomic_load(&memory.header->settled);
    for (size_t i = 0; i < RING_COUNT_MAX; i++)
        work += leases[i].work;
    for (size_t cause = 0; cause < LOSS_COUNT; cause++)
        work += atomic_load(&memory.header->lost[cause]);
    return work > settled ? work - settled : 0;
}

bool rings_unmap(struct record_hello *hello)
{
    const struct ring_header *header = memory.header;
    if (!end_epoch())
        return false;
    if (followed_turn % 2 == 0)
        atomic_store(&missed, 0);
    atomic_fetch_add(&missed, unsettled_work());
    hello->steering = (enum steering)atomic_load(&header->steering);
    hello->work_left = atomic_load(&header->work_left);
    hello->stop_at_ns = atomic_load(&header->stop_at_ns);
    atomic_store(&rings_shared_header, &no_header);
    ring_memory_unmap(&memory);
    return true;
}

void rings_forget(void)
{
    atomic_store(&rings_epoch, 0);
    atomic_store(&missed, 0);
    for (size_t i = 0; i < RING_COUNT_MAX; i++)
        if (atomic_load(&leases[i].taken)) /* so that an idle child copies no page */
            atomic_store(&leases[i].taken, false);
    atomic_store(&rings_shared_header, &no_header);
    ring_memory_unmap(&memory);
}

bool rings_have_uncounted_work(void)
{
    const struct ring_header *header = rings_header();
    return header == &no_header ? atomic_load(&missed) != 0
                                : atomic_load(&header->owner) & RING_CLOSED;
}
