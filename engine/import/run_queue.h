/* Runs in the order of their starts. Those that come in order, as most do, cost constant time. */
#pragma once

#include "engine/model/run.h"

struct queued_run {
    uint64_t order_ns, serial;
    struct run *run;
};

/* All zeroes is an empty queue. */
struct run_queue {
    LIST_OF(struct queued_run) in_order; /* From `first` on. */
    size_t first;
    LIST_OF(struct queued_run) late; /* A binary heap, with the earliest at its top. */
    uint64_t serial;
};

void run_queue_fini(struct run_queue *queue);

/* False if the run began before one that is in the queue. Equal starts keep the order they came in.
 */
bool run_queue_add(struct run_queue *queue, struct run *run);
/* NULL if the queue is empty. */
struct run *run_queue_first(const struct run_queue *queue);
void run_queue_drop_first(struct run_queue *queue);
