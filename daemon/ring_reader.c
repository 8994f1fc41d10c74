#include "daemon/ring_reader.h"

#include <errno.h>

/* Sequence numbers wrap within the stamp. Shifted to its top, their difference has a sign. */
static bool is_before(uint64_t stamp, uint64_t other)
{
    return (int64_t)((stamp >> RING_STAMP_SHIFT << RING_STAMP_SHIFT) -
                     (other >> RING_STAMP_SHIFT << RING_STAMP_SHIFT)) < 0;
}

void ring_reader_init(struct ring_reader *reader, struct ring_header *header, uint64_t buffer_bytes)
{
    *reader =
        (struct ring_reader){.untrusted = header, .geometry = ring_geometry_for(buffer_bytes)};
}

static void copy_out(const struct ring_reader *reader, uint32_t ring, uint64_t position, void *out,
                     size_t size)
{
    const uint8_t *data = (const uint8_t *)reader->untrusted + RING_HEADER_BYTES +
                          (size_t)ring * reader->geometry.bytes;
    size_t start = position & (reader->geometry.bytes - 1), room = reader->geometry.bytes - start;
    memcpy(out, data + start, size < room ? size : room);
    if (size > room)
        memcpy((uint8_t *)out + room, data, size - room);
}

/* Reads the stamp at the ring's tail. False if the ring has nothing more for this drain. */
static bool look_ahead(struct ring_reader *reader, struct ring_front *front)
{
    uint64_t tail = reader->tails[front->ring];
    if (tail != front->head) {
        copy_out(reader, front->ring, tail, &front->stamp, RING_STAMP_BYTES);
        if (is_before(front->stamp, reader->sequence_end << RING_STAMP_SHIFT))
            return true;
    }
    /* Gives the room back. Pairs with the acquire in has_room(). */
    atomic_store_explicit(&reader->untrusted->rings[front->ring].tail, tail, memory_order_release);
    return false;
}

int ring_reader_begin(struct ring_reader *reader)
{
    struct ring_header *header = reader->untrusted;
    atomic_store_explicit(&header->filling, 0, memory_order_relaxed);
    /* Later batches are left for the next drain, since what they depend on may be published after
     * we have looked at its ring. Pairs with the increment in next_stamp(). */
    reader->sequence_end = atomic_load_explicit(&header->sequence, memory_order_acquire);
    reader->active_count = 0;
    for (uint32_t ring = 0; ring < reader->geometry.count; ring++) {
        struct ring_front front = {
            ring, atomic_load_explicit(&header->rings[ring].head, memory_order_acquire)};
        if (front.head - reader->tails[ring] > reader->geometry.bytes)
            return -EBADMSG;
        if (front.head != reader->tails[ring] && look_ahead(reader, &front))
            reader->active[reader->active_count++] = front;
    }
    return 0;
}

int ring_reader_next(struct ring_reader *reader, uint8_t *out)
{
    if (!reader->active_count)
        return 0;
    struct ring_front *first = reader->active;
    for (struct ring_front *front = first + 1; front < reader->active + reader->active_count;
         front++)
        if (is_before(front->stamp, first->stamp))
            first = front;

    uint64_t *tail = &reader->tails[first->ring];
    size_t size = first->stamp & ((1U << RING_STAMP_SHIFT) - 1);
    if (!size || size > RING_BATCH_MAX || RING_STAMP_BYTES + size > first->head - *tail)
        return -EBADMSG;
    copy_out(reader, first->ring, *tail + RING_STAMP_BYTES, out, size);
    *tail += RING_STAMP_BYTES + size;
    if (!look_ahead(reader, first))
        *first = reader->active[--reader->active_count];
    return (int)size;
}

uint64_t ring_reader_lost(const struct ring_reader *reader, enum loss cause)
{
    return atomic_load_explicit(&reader->untrusted->lost[cause], memory_order_relaxed);
}

bool ring_reader_saw_exit(const struct ring_reader *reader)
{
    return atomic_load(&reader->untrusted->exiting);
}
