/* The writing side of the shared memory (schemas/ring_layout.h). No writer ever waits. */
#pragma once

#include "schemas/ring_layout.h"

/* Names the present attachment; 0 while there is none. What was defined in one epoch must be
 * defined again in the next. */
extern _Atomic uint32_t rings_epoch;

/* Publishes whole records, in as many batches as they need, and stops at the first that finds no
 * room or a new epoch. Returns the bytes published. */
size_t rings_publish(uint32_t epoch, struct span records);

struct ring_room {
    struct lease *lease;
    uint8_t *begin;
};

/* The short way for one batch of at most RING_BATCH_MAX bytes: room to encode it in place, which
 * must then be committed. Without a lease, nothing was reserved, and rings_publish() decides. */
struct ring_room rings_reserve(uint32_t epoch, size_t bytes);
void rings_commit(struct ring_room room, const uint8_t *end);

/* Counts one dropped run or command. */
void rings_lose(enum loss cause);
/* The same where the caller has just seen that no daemon is attached. */
void rings_miss(void);

/* The program is ending in good order. */
void rings_note_exit(void);

/* The rest is for the helper thread alone. */

/* Makes and maps a sealed memfd, and returns it. The first ring is faulted in now, and the others
 * when it first fills: a host that the daemon keeps up with never needs them. */
int rings_create(uint64_t buffer_bytes);
/* Starts a new epoch on the memory that rings_create() made, unless it is only to be armed. */
void rings_open(bool armed);
/* Ends the epoch but keeps the memory; and starts another there, which fails while the rings are
 * full. */
void rings_pause(void);
bool rings_resume(void);
/* Ends the epoch, lets the writers leave, and unmaps. */
void rings_close(void);
/* In the child of a fork: drops the parent's memory without waiting for its threads. */
void rings_forget(void);

/* Sleeps until a ring has filled, rings_interrupt() is called, or the time is up.
 * True if the daemon should be woken. */
bool rings_wait_filling(uint64_t limit_ns);
void rings_interrupt(void);
uint64_t rings_sequence(void);
