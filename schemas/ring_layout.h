/* The memory that the daemon gives one host: a header, then equal rings. Once the host has mapped
 * it, the two need no socket.
 *
 * A thread leases a ring for one batch of whole records, so each ring has one writer at a time and
 * one busy thread can fill them all. Every batch takes a process-wide sequence number, by which the
 * daemon merges the rings: what was published before a batch began comes before it. */
#pragma once

#include "schemas/opencl_account.h"

#include <linux/futex.h>
#include <stdalign.h>
#include <stdatomic.h>

enum {
    RING_PROTOCOL = 2,         /* changes with this layout and with the handshake */
    RING_HEADER_BYTES = 65536, /* a whole page on every architecture */
    RING_COUNT_MAX = 32,
    RING_BYTES_MIN = 16384,
    RING_BUFFER_MIN = 65536,
    RING_BUFFER_MAX = 1 << 30,
    RING_BATCH_MAX = WIRE_RECORD_MAX,
    RING_LOSS_SLOTS = 16,
    RING_RUN_SLOTS = 64,
    /* A batch starts with 64 bits: its sequence number above 16 bits of length. */
    RING_STAMP_BYTES = 8,
    RING_STAMP_SHIFT = 16,
};

enum { PAUSE_RECORDED_MIN_NS = 100000 };

/* The bits of the settings' `left_out`. */
enum runtime {
    RUNTIME_GGML = 1,
    RUNTIME_OPENCL = 2,
    RUNTIME_OTHER = 4,
    RUNTIME_ONNXRUNTIME = 8,
    RUNTIME_LITERT = 16,
    RUNTIME_ONERT = 32,
    RUNTIME_ALL = 63
};

/* Both count bytes since the start, and never wrap. */
struct ring_cursors {
    alignas(64) _Atomic uint64_t head; /* written by the host */
    alignas(64) _Atomic uint64_t tail; /* written by the daemon */
};

/* A run in progress, of which the daemon tells if the host dies. */
struct ring_run {
    alignas(64) _Atomic uint64_t start_ns; /* 0 while there is none. */
    _Atomic uint64_t nodes, tokens;
};

/* The header's `owner` is a robust futex with the daemon's thread id, so the kernel sets
 * RING_CLOSED in it when the daemon dies. The daemon sets RING_NEWS when it changes `turn`, and
 * twice a second besides; the host clears that. */
#define RING_CLOSED FUTEX_OWNER_DIED
#define RING_NEWS FUTEX_WAITERS

struct ring_header {
    /* Written by the daemon. */
    alignas(64) _Atomic uint32_t owner;
    _Atomic uint32_t
        turn; /* Odd while the host is to capture. At each change it defines all anew. */
    /* What an operator has asked for, as in the record `hello`. The host tells the next daemon. */
    _Atomic uint64_t steering, work_left, stop_at_ns;
    _Atomic uint64_t settled; /* The work and the losses that no later daemon needs to count. */

    /* Written by the host. */
    alignas(64) _Atomic uint64_t sequence;
    alignas(64) _Atomic uint32_t wakes;     /* A futex that counts the calls for a drain. */
    _Atomic uint32_t filling;               /* Set with such a call; the daemon clears it. */
    _Atomic uint64_t lost[RING_LOSS_SLOTS]; /* By enum loss. Outside the rings, so never dropped. */
    _Atomic uint32_t
        exiting; /* Set when the program calls exit(), which tells that from a death. */
    alignas(64) _Atomic uint64_t blocked_since_ns; /* The start of a wait for a device; else 0. */
    struct ring_cursors rings[RING_COUNT_MAX];
    struct ring_run runs[RING_RUN_SLOTS];
    struct opencl_account opencl;
};

_Static_assert(sizeof(struct ring_header) <= RING_HEADER_BYTES, "the header must fit");
_Static_assert((int)LOSS_COUNT <= (int)RING_LOSS_SLOTS, "every cause needs a counter");

struct ring_geometry {
    uint32_t count;
    uint32_t bytes; /* of each ring; a power of two */
};

/* `buffer_bytes` must lie between RING_BUFFER_MIN and RING_BUFFER_MAX. */
static inline struct ring_geometry ring_geometry_for(uint64_t buffer_bytes)
{
    uint32_t bytes = RING_BYTES_MIN;
    while (buffer_bytes / bytes >= RING_COUNT_MAX)
        bytes *= 2;
    return (struct ring_geometry){(uint32_t)(buffer_bytes / bytes), bytes};
}

static inline size_t ring_data_bytes(struct ring_geometry geometry)
{
    return (size_t)geometry.count * geometry.bytes;
}
