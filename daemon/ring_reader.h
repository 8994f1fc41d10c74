/* The reading side of a host's shared memory (schemas/ring_layout.h).
 *
 * The host can change that memory at any moment. So the sizes and our cursors are kept here, and
 * each batch is copied out before anything looks at it. */
#pragma once

#include "schemas/ring_layout.h"

struct ring_reader {
    struct ring_header *untrusted;
    struct ring_geometry geometry;
    uint64_t tails[RING_COUNT_MAX];

    /* The drain in progress. */
    uint64_t sequence_end;
    size_t active_count;
    struct ring_front {
        uint32_t ring;
        uint64_t head, stamp;
    } active[RING_COUNT_MAX];
};

/* The rings lie behind the header. */
void ring_reader_init(struct ring_reader *reader, struct ring_header *header,
                      uint64_t buffer_bytes);

/* Begins a drain of what is published now. -EBADMSG if a cursor is impossible. */
int ring_reader_begin(struct ring_reader *reader);
/* Copies the next batch, in the order of publication, into RING_BATCH_MAX bytes at `out`.
 * Returns its size, 0 when the drain is over, or -EBADMSG. */
int ring_reader_next(struct ring_reader *reader, uint8_t *out);

/* What the host says it has dropped so far. */
uint64_t ring_reader_lost(const struct ring_reader *reader, enum loss cause);
bool ring_reader_saw_exit(const struct ring_reader *reader);
