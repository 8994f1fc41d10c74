/* What the driver keeps for an asynchronous backend, which is one in-order queue on a device.
 * ggml lets only one thread at a time use a backend. */
#pragma once

#include "drivers/ggml/library.h"
#include "lib/device/launches.h"
#include "lib/grow.h"

enum { QUEUES_MAX = 256, QUEUE_BITS = 64, PROGRAM_EVENTS_MAX = 16, SPLIT_TIMES_MAX = 16 };

struct queue {
    _Atomic(struct backend *) backend; /* NULL while the entry is free. */
    const struct library *library;
    void *device;                 /* NULL in a ggml that has none. */
    const struct launch_api *api; /* NULL unless a device API's driver sees its commands. */
    uint64_t bit;                 /* It stands for the queue in a set; far apart ones share it. */
    uint64_t feeders;             /* The set of queues that the next split's inputs come from. */

    forwarded record_event, await_event; /* NULL if it has no events. */
    bool uses_events;
    ARRAY_OF(void *) spare_events;

    /* The program's latest events, each with the last mark that it covers. */
    struct {
        const void *event;
        uint64_t sequence;
    } program_events[PROGRAM_EVENTS_MAX];
    size_t program_event_count;

    /* For marks.c, under its lock. */
    uint64_t split_times_ns[SPLIT_TIMES_MAX]; /* The latest that were measured, by split. */
    uint64_t free_ns;     /* When its last passed mark was reached, or was expected to be. */
    uint64_t expected_ns; /* Scratch for the forecast. */
    struct {
        uint64_t splits, start_ns;
        uint64_t doubt_ns; /* The device may have been idle for so long among them. */
        uint64_t earliest_end_ns;
    } unseen; /* The splits in a row whose ends were not seen. */

    /* An RPC server, whose work is seen to end only by a read (remote.c). */
    bool is_remote, has_queued_read;
    uint64_t round_trip_ns; /* 0 until it is needed. */
};

/* Takes a free entry, or the one of an earlier backend at that address. NULL if there is none. */
struct queue *queue_open(const struct library *library, struct backend *backend);
/* Frees its spare events, so the backend must still exist. */
void queue_close(struct queue *queue);

/* NULL for a backend that works within its calls. */
struct queue *queue_find(const struct backend *backend);
/* The one after `queue` on that device; with NULL, the first. */
struct queue *queue_next_on(const void *device, const struct queue *queue);

/* Records an event of ours behind all that is queued. NULL if the queue uses none. */
void *queue_record_event(struct queue *queue);
/* It must have been reached. */
void queue_release_event(struct queue *queue, void *event);

void queue_note_program_event(struct queue *queue, const void *event, uint64_t sequence);
/* 0 if the event is not one of the queue's latest. */
uint64_t queue_sequence_of(const struct queue *queue, const void *event);
