/* Finds when a device started and ended its queued work, without the device's clock.
 *
 * A mark is a place in a queue: before a split, after it, or after a copy. Where the backend has
 * events, each mark has one of ours. When the program comes to wait, its thread first waits for the
 * marks that its wait covers, one by one, and notes the times. No other thread may do that, since
 * waiting for one of Vulkan's events also resets a command buffer.
 *
 * A mark that had been passed already has only bounds, and work whose bounds are wide gets no time.
 */
#pragma once

#include "drivers/ggml/queue.h"

struct run;

enum mark_kind { MARK_SPLIT_START, MARK_SPLIT_END, MARK_COPY_END };

/* The work that a mark follows, or for a split's start the work that follows it. */
struct queued_work {
    struct queue *queue;
    uint64_t split, copy;
    uint64_t called_ns, returned_ns; /* The start of its first call, and the end of its last. */
};

void marks_add(struct run *run, enum mark_kind kind, const struct queued_work *work);
/* The number of the latest mark. They count from 1. */
uint64_t marks_sequence(void);
bool marks_are_pending(const struct queue *queue);

struct wait {
    struct queue *queue;
    uint64_t sequence;       /* That of the last mark that it covers; 0 if it covers none. */
    uint64_t began_ns;       /* When the program came to wait. */
    uint64_t own_began_ns;   /* When its own call began. */
    uint64_t split_sequence; /* That of the last split's end, for which the wait counts. */
};

/* The program is about to wait for the queue's marks up to that number. */
struct wait marks_begin_wait(struct queue *queue, uint64_t sequence);
/* Its call has returned at `end_ns`. It was blocked if the work cannot have ended before it. */
void marks_end_wait(const struct wait *wait, uint64_t end_ns, bool was_blocked);

/* Drops those of a queue that will never be waited for. */
void marks_forget(struct queue *queue);

/* Longer than any local backend takes to say that it is idle. */
enum { REAL_WAIT_NS = 50000 };
