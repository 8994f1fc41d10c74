/* Places a device's commands on its timeline, so that no instant counts twice and each idle gap
 * belongs to the command that ends it. Sinks can then sum any choice of commands, in any order. */
#pragma once

#include "engine/model/run.h"

/* Times are on the device's own clock. */
struct timeline_entry {
    uint64_t start_ns, time_ns, queue_delay_ns; /* The last can be ABSENT. */
    bool follows_wait;   /* The program has waited for a device since it enqueued the one before. */
    bool follows_result; /* That wait was for a transfer, or this is one that it waits for. */
    bool follows_allocation; /* It has made or released memory since. */
    bool follows_build;
    bool is_placed; /* The rest has been filled in, as in a `struct command`. */
    enum gap gap;
    uint64_t busy_ns, gap_ns;
};

/* All zeroes is an empty timeline. */
struct device_timeline {
    LIST_OF(struct timeline_entry *) waiting; /* From `first` on, in the order of their starts. */
    size_t first;
    uint64_t end_ns; /* That of all placed commands; 0 before the first. */
};

/* Entries come in the order of their enqueueing, and must last until they are placed. Queues
 * overtake each other, so one is placed only when a command has been enqueued after its start. */
void device_timeline_add(struct device_timeline *timeline, struct timeline_entry *entry);
/* Places those that start until then. One that comes later and starts earlier counts only from the
 * end of these. */
void device_timeline_place_until(struct device_timeline *timeline, uint64_t start_ns);
void device_timeline_fini(struct device_timeline *timeline);
