/* A process that has attached to the daemon. */
#pragma once

#include "daemon/catalog.h"

struct process {
    char *program;
    uint64_t pid, uid;
    uint64_t start_ns; /* On the monotonic clock; ABSENT if it is not known. */
    const struct catalog_entry *profile;
};

/* The kernel knows a process's start only to a clock tick. `loaded_ns`, when the library was
 * loaded, places it within that tick, and stands in for it where /proc hides the process. It can be
 * ABSENT. */
uint64_t process_start_ns(uint64_t pid, uint64_t loaded_ns);

/* What its limit on address space leaves it; ABSENT if there is none, or it cannot be read. */
uint64_t process_spare_address_space(uint64_t pid);
