/* Tells which node a thread is working for, so that a device API's commands can be given to it.
 *
 * A backend's loop asks ggml_is_empty() of each node that it comes to, and jumps over those that it
 * has fused. The CLBlast backend of old has no loop: it is called from inside CPU operations, on
 * any of their threads. Where neither hook fires, commands have no node, and form graphs of their
 * own. */
#pragma once

#include "drivers/ggml/library.h"
#include "lib/grow.h"

struct queue;
struct run;

struct node_tracker {
    /* Of the split in progress. */
    size_t first, next, end;
    uint64_t commands_before;
    const struct route *loop; /* calls from other libraries are not the loop's */
    ARRAY_OF(size_t) jumped;

    struct queue *queue; /* That of the call in progress, if a driver sees its commands. */

    struct run *next_listed;
    bool listed;
};

/* The run whose split this thread is in, unless that is the CPU's. */
extern THREAD_LOCAL struct run *node_tracker_run;

void node_tracker_enter(struct run *run);
void node_tracker_leave(struct run *run);

/* Around a call that gives work for that split's device to a queue, which can be NULL. */
void node_tracker_begin_call(struct run *run, struct queue *queue, size_t split, uint64_t node);
void node_tracker_end_call(struct run *run);

void node_tracker_begin_split(struct run *run, const struct cgraph *graph);
void node_tracker_step(struct run *run, const struct tensor *tensor, const struct route *route);
/* If the split enqueued OpenCL commands, marks its nodes as timed by the device or as fused. */
void node_tracker_end_split(struct run *run);

/* Points this thread at a node of any run in progress on a CLBlast build. */
void node_tracker_find(const struct tensor *node);
