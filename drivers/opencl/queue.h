/* Command queues. Under a daemon they are created with profiling on, which cannot be done later,
 * and the program's queries answer as if it were off. */
#pragma once

#include "drivers/opencl/backlog.h"

enum { QUEUE_PROPERTIES_MAX = 32 };

struct queue {
    struct handle handle;
    uint64_t number;
    struct device *device;
    bool profiled;
    bool masked; /* the program did not ask for profiling */
    size_t property_count;
    cl_queue_properties properties[QUEUE_PROPERTIES_MAX]; /* as the program gave them, if masked */
    atomic_uint commands;

    /* These outlive the handle: commands can finish after their queue's release. */
    struct backlog backlog;
    struct queue *next_made;
    bool listed;
};

/* NULL for a handle that is not known. */
struct queue *queue_find(cl_command_queue handle);
/* For a handle that the runtime has just accepted, even one made by a call that is not hooked. */
struct queue *queue_of(cl_command_queue handle);

void queue_harvest_all(bool sweep);
/* At exit: takes the times that are there, and waits for none. */
void queue_harvest_last(void);
