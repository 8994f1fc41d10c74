/* Command queues. Under a daemon they are created with profiling on, which cannot be done later,
 * and the program's queries answer as if it were off. */
#pragma once

#include "drivers/opencl/label.h"
#include "lib/device/backlog.h"

enum { QUEUE_PROPERTIES_MAX = 32 };

struct queue {
    struct handle handle;
    uint32_t number;
    struct label *device;
    struct device_clock *clock; /* The device's. */
    bool profiled;
    bool has_callbacks; /* Its events have, as since OpenCL 1.1. */
    bool masked;        /* the program did not ask for profiling */
    size_t property_count;
    cl_queue_properties properties[QUEUE_PROPERTIES_MAX]; /* as the program gave them, if masked */
    atomic_uint commands;
    atomic_uint flush_pulse; /* session_pulses at its last clFlush, plus one; 0 after a wait. */
    atomic_bool waits_after_flush; /* The program waited soon after the flush before that. */

    /* These outlive the handle: commands can finish after their queue's release. */
    struct backlog backlog;
    struct queue *next_made;
    bool listed;
};

extern struct handle_table queue_table;

/* NULL for a handle that is not known. */
static inline struct queue *queue_find(cl_command_queue handle)
{
    return handle_find(&queue_table, handle);
}

/* For an unknown handle that the runtime has just accepted. Keeps errno. */
struct queue *queue_adopt(cl_command_queue handle);

/* Counts its commands, for sampling. Threads that race here only shift the samples. */
static inline unsigned queue_turn(struct queue *queue)
{
    return atomic_load_explicit(&queue->commands, memory_order_relaxed);
}

static inline unsigned queue_take_turn(struct queue *queue)
{
    unsigned turn = queue_turn(queue);
    atomic_store_explicit(&queue->commands, turn + 1, memory_order_relaxed);
    return turn;
}

/* The program has waited for commands of this queue; with NULL, of any. Both keep errno. */
void queue_note_wait(struct queue *queue, bool sweep);
void queue_note_flush(struct queue *queue);
/* Twice a second, harvests for a program that only enqueues. Keeps errno. */
void queue_harvest_if_due(void);
/* Gives up the events of finished commands, which count as references to their queues and contexts.
 * Keeps errno. */
void queue_release_finished(void);
/* Whether the process has never had another. */
bool queue_is_only_one(void);
/* And that one runs its commands in order. */
bool queue_is_only_order(void);
/* At exit: takes the times that are there, and waits for none. */
void queue_harvest_last(void);
