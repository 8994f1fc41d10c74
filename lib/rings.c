#include "lib/rings.h"

#include "lib/futex.h"
#include "lib/host.h"

#include <fcntl.h>
#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

/* Values of the header's `filling`. The daemon sets it back to CALM when it drains. */
enum { CALM, FILLING, REPORTED };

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
};

_Atomic uint32_t rings_epoch;

static struct lease leases[RING_COUNT_MAX];
static THREAD_LOCAL uint32_t preferred_ring;
static _Atomic uint64_t missed; /* runs and commands while no daemon was attached */
static uint32_t last_epoch;
static size_t prefaulted_bytes;
static bool has_filled;

/* These change only while rings_epoch is 0 and no lease is taken. The header keeps one address for
 * the life of the process, because counters are touched without a lease. */
static struct ring_header *header;
static uint8_t *data;
static struct ring_geometry geometry;
static _Atomic uint32_t ring_count;
/* The daemon has turned capturing off, or last turned it on: what was missed was not wanted. */
static atomic_bool is_steered;

static void copy_in(uint8_t *ring, uint64_t position, const void *bytes, size_t size)
{
    size_t start = position & (geometry.bytes - 1), room = geometry.bytes - start;
    if (LIKELY(size <= room)) {
        memcpy(ring + start, bytes, size);
        return;
    }
    memcpy(ring + start, bytes, room);
    memcpy(ring, (const uint8_t *)bytes + room, size - room);
}

static void report_filling(void)
{
    uint32_t calm = CALM;
    if (atomic_load_explicit(&header->filling, memory_order_relaxed) == CALM &&
        atomic_compare_exchange_strong(&header->filling, &calm, FILLING))
        KEEPING_ERRNO(futex_wake(&header->filling));
}

static bool has_room(uint32_t index, size_t bytes)
{
    struct lease *lease = &leases[index];
    uint64_t end = lease->head + RING_STAMP_BYTES + bytes;
    if (LIKELY(end - lease->tail <= geometry.bytes))
        return true;
    /* Pairs with the release in look_ahead(). */
    lease->tail = atomic_load_explicit(&header->rings[index].tail, memory_order_acquire);
    return end - lease->tail <= geometry.bytes;
}

static inline uint64_t next_stamp(size_t bytes)
{
    /* Pairs with the acquire of `sequence` in ring_reader_begin(): a reader that sees this number
     * also sees every batch that was published before it was taken. */
    uint64_t sequence = atomic_fetch_add_explicit(&header->sequence, 1, memory_order_acq_rel);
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
    uint8_t *ring = data + (size_t)index * geometry.bytes;
    lease->shared_head = &header->rings[index].head;
    copy_in(ring, lease->head, &stamp, RING_STAMP_BYTES);
    copy_in(ring, lease->head + RING_STAMP_BYTES, batch.data, batch.size);
    advance(lease, batch.size);

    uint64_t turn = lease->head & ~(uint64_t)(geometry.bytes - 1);
    lease->turn_base = (uintptr_t)ring - turn;
    lease->straight_end = (turn < lease->tail ? turn : lease->tail) + geometry.bytes;
    return true;
}

struct ring_room rings_reserve(uint32_t epoch, size_t bytes)
{
    struct lease *lease = &leases[preferred_ring];
    /* Sequentially consistent with rings_close(), as in write_batch(). */
    if (UNLIKELY(atomic_exchange(&lease->taken, true)))
        return (struct ring_room){0};
    if (LIKELY(atomic_load(&rings_epoch) == epoch &&
               lease->head + RING_STAMP_BYTES + bytes <= lease->straight_end))
        return (struct ring_room){lease,
                                  (uint8_t *)(lease->turn_base + lease->head) + RING_STAMP_BYTES};
    atomic_store_explicit(&lease->taken, false, memory_order_release);
    return (struct ring_room){0};
}

void rings_commit(struct ring_room room, const uint8_t *end)
{
    size_t bytes = (size_t)(end - room.begin);
    wire_put_u64(room.begin - RING_STAMP_BYTES, next_stamp(bytes));
    advance(room.lease, bytes);
    /* Pairs with the exchanges that take a lease. */
    atomic_store_explicit(&room.lease->taken, false, memory_order_release);
}

static bool write_batch(uint32_t epoch, struct span batch)
{
    uint32_t count = atomic_load_explicit(&ring_count, memory_order_relaxed);
    uint32_t index = preferred_ring;
    for (uint32_t tries = 0; tries < count; tries++, index++) {
        if (index >= count)
            index = 0;
        /* Sequentially consistent with rings_close(): it sees the lease, or we see the new epoch.
         */
        if (atomic_exchange(&leases[index].taken, true))
            continue;
        bool current = atomic_load(&rings_epoch) == epoch;
        bool written = current && write_leased(index, batch);
        /* Pairs with the exchange above, and with the one in rings_close(). */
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

size_t rings_publish(uint32_t epoch, struct span records)
{
    size_t total = records.size;
    while (epoch && records.size) {
        struct span batch = first_batch(records);
        if (!batch.size || !write_batch(epoch, batch))
            break;
        span_skip(&records, batch.size);
    }
    return total - records.size;
}

static void hand_over_missed(void)
{
    uint64_t count = atomic_exchange(&missed, 0);
    if (!atomic_load(&is_steered))
        atomic_fetch_add(&header->lost[LOSS_NO_DAEMON], count);
}

void rings_miss(void)
{
    atomic_fetch_add_explicit(&missed, 1, memory_order_relaxed);
}

void rings_lose(enum loss cause)
{
    if (atomic_load(&rings_epoch) && !(cause == LOSS_NO_DAEMON && atomic_load(&is_steered)))
        atomic_fetch_add_explicit(&header->lost[cause], 1, memory_order_relaxed);
    else
        rings_miss();
}

static void *map_blank_header(void)
{
    return mmap(header, RING_HEADER_BYTES, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | (header ? MAP_FIXED : 0), -1, 0);
}

static void unmap(void)
{
    if (!data)
        return;
    munmap(data, ring_data_bytes(geometry));
    data = NULL;
    map_blank_header();
}

static int map(int fd)
{
    if (!header) {
        void *place = map_blank_header();
        if (place == MAP_FAILED)
            return -errno;
        header = place;
    }
    void *rings = mmap(NULL, ring_data_bytes(geometry), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                       RING_HEADER_BYTES);
    if (rings == MAP_FAILED)
        return -errno;
    data = rings;
    if (mmap(header, RING_HEADER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) ==
        MAP_FAILED) {
        unmap();
        return -ENOMEM;
    }
    return 0;
}

static void prefault(size_t bytes)
{
    /* Before Linux 5.14 this fails, and each page faults at its first use. */
    if (bytes > prefaulted_bytes)
        madvise(data + prefaulted_bytes, bytes - prefaulted_bytes, MADV_POPULATE_WRITE);
    prefaulted_bytes = bytes;
}

int rings_create(uint64_t buffer_bytes)
{
    if (buffer_bytes < RING_BUFFER_MIN || buffer_bytes > RING_BUFFER_MAX)
        return -ERANGE;
    geometry = ring_geometry_for(buffer_bytes);
    int fd = memfd_create("graphtap", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -errno;
    if (ftruncate(fd, (off_t)(RING_HEADER_BYTES + ring_data_bytes(geometry))) < 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0 || map(fd) < 0) {
        close(fd);
        return -ENOMEM;
    }
    prefaulted_bytes = 0;
    prefault(geometry.bytes);
    return fd;
}

void rings_open(bool armed)
{
    for (size_t i = 0; i < RING_COUNT_MAX; i++)
        leases[i].head = leases[i].tail = leases[i].straight_end = 0;
    atomic_store(&ring_count, geometry.count);
    atomic_store(&is_steered, armed);
    if (!armed)
        atomic_store(&rings_epoch, ++last_epoch);
    hand_over_missed();
}

static void take_lease(size_t index)
{
    while (atomic_exchange(&leases[index].taken, true))
        usleep(100);
}

static void end_epoch(void)
{
    atomic_store(&rings_epoch, 0);
    for (size_t i = 0; i < RING_COUNT_MAX; i++) {
        take_lease(i);
        atomic_store(&leases[i].taken, false);
    }
}

void rings_pause(void)
{
    atomic_store(&is_steered, true);
    end_epoch();
}

bool rings_resume(void)
{
    uint8_t bytes[16];
    struct span mark =
        span_between(bytes, record_epoch_put(bytes, &(struct record_epoch){last_epoch + 1}));
    bool marked = false;
    rings_pause();
    for (uint32_t i = 0; i < geometry.count && !marked; i++) {
        take_lease(i);
        marked = write_leased(i, mark);
        atomic_store(&leases[i].taken, false);
    }
    if (marked)
        atomic_store(&rings_epoch, ++last_epoch);
    return marked;
}

void rings_close(void)
{
    end_epoch();
    if (atomic_exchange(&is_steered, false))
        atomic_store(&missed, 0);
    unmap();
}

void rings_note_exit(void)
{
    if (header)
        atomic_store(&header->exiting, 1);
}

void rings_forget(void)
{
    atomic_store(&rings_epoch, 0);
    atomic_store(&missed, 0);
    for (size_t i = 0; i < RING_COUNT_MAX; i++)
        atomic_store(&leases[i].taken, false);
    unmap();
}

bool rings_wait_filling(uint64_t limit_ns)
{
    uint32_t seen = atomic_load(&header->filling);
    if (has_filled)
        prefault(ring_data_bytes(geometry));
    if (seen != FILLING)
        futex_wait(&header->filling, seen, limit_ns);
    hand_over_missed(); /* a writer may have counted one just as the epoch began */
    seen = FILLING;
    bool reports = atomic_compare_exchange_strong(&header->filling, &seen, REPORTED);
    has_filled |= reports; /* the faults wait until the daemon has been woken */
    return reports;
}

void rings_interrupt(void)
{
    if (header)
        futex_wake(&header->filling);
}

uint64_t rings_sequence(void)
{
    return atomic_load(&header->sequence);
}
