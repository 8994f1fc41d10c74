/* The writing side of the shared memory (schemas/ring_layout.h). No writer ever waits. */
#pragma once

#include "schemas/ring_layout.h"

#include <stdlib.h>

/* Names the present attachment; 0 while there is none. What was defined in one epoch must be
 * defined again in the next. */
extern _Atomic uint32_t rings_epoch;

/* The daemon's header, or a stand-in that always has news. What it points to stays valid. */
extern _Atomic(struct ring_header *) rings_shared_header;

static inline struct ring_header *rings_header(void)
{
    return atomic_load_explicit(&rings_shared_header, memory_order_relaxed);
}

static inline bool rings_have_news(void)
{
    return atomic_load_explicit(&rings_header()->owner, memory_order_relaxed) &
           (RING_NEWS | RING_CLOSED);
}

/* Publishes whole records, in as many batches as they need, and stops at the first that finds no
 * room or a new epoch. Returns the bytes published. */
size_t rings_publish(uint32_t epoch, struct span records);
/* The same where the first record starts a run or a command. */
size_t rings_publish_work(uint32_t epoch, struct span records);

struct ring_room {
    struct lease *lease;
    uint8_t *begin;
};

/* The short way for one command of at most RING_BATCH_MAX bytes: room to encode it in place, which
 * must then be committed. Without a lease, nothing was reserved, and rings_publish_work() decides.
 */
struct ring_room rings_reserve(uint32_t epoch, size_t bytes);
void rings_commit(struct ring_room room, const uint8_t *end);

enum { RINGS_STACK_RECORD_BYTES = 512 };

/* Publishes one record_NAME that can be too long for a small stack, with `publish`, which is one of
 * the two functions above. False if it finds no room, or memory is short. It can change errno. A
 * short record stays off the heap, since every command comes this way while the rings are full. */
#define RINGS_PUBLISH_LONG(publish, epoch, name, record)                                 \
    __extension__({                                                                      \
        uint8_t on_stack[RINGS_STACK_RECORD_BYTES];                                      \
        size_t bound = record_##name##_bound(record);                                    \
        uint8_t *encoded = bound <= sizeof on_stack ? on_stack : malloc(bound);          \
        bool published =                                                                 \
            encoded &&                                                                   \
            publish(epoch, span_between(encoded, record_##name##_put(encoded, record))); \
        if (encoded != on_stack)                                                         \
            free(encoded);                                                               \
        published;                                                                       \
    })

/* Counts one dropped run or command. */
void rings_lose(enum loss cause);
/* The same where the caller has just seen that no daemon is attached. */
void rings_miss(void);

/* The program is ending in good order. */
void rings_note_exit(void);

/* Says since when a thread has been waiting for a device, or with 0 that the wait is over. */
static inline void rings_note_blocked(uint64_t since_ns)
{
    atomic_store_explicit(&rings_header()->blocked_since_ns, since_ns, memory_order_relaxed);
}

/* The rest is for lib/session.c, under its lock. */

int rings_map(int memfd, uint64_t buffer_bytes);
bool rings_are_mapped(void);
/* Clears the news. False if the daemon has gone. */
bool rings_take_news(void);
/* Ends or begins an epoch as the daemon wants; true if one has begun. What cannot be done without
 * waiting is left as news for the next call. */
bool rings_follow_turn(void);
/* False while a writer is still inside. Then the work that the daemon has not settled counts as
 * missed, and `hello` gets the operator's orders. */
bool rings_unmap(struct record_hello *hello);
/* In the child of a fork: drops the parent's memory without waiting for its threads. */
void rings_forget(void);
/* It needs no lock. */
bool rings_have_uncounted_work(void);
