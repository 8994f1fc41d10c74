/* The run and the node that a thread is working for. A runtime's driver sets them, and a device
 * API's driver tags its commands with them. */
#pragma once

#include "lib/host.h"
#include "schemas/wire.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct node_origin {
    uint64_t run;               /* Its id; 0 outside any run's work. */
    uint64_t node;              /* ABSENT in a split before its first node. */
    _Atomic uint64_t *commands; /* It counts the run's tagged commands, and is never freed. */

    /* The rest is for lib/device/launches.h. */
    const void
        *stream; /* What the program will wait on for this work; NULL if it is not to be timed. */
    uint64_t first_node; /* That of the split; ABSENT in a copy. */
    uint32_t epoch, split;
    bool lacks_clock; /* The device API's driver sets it if the device cannot time a kernel. */
};

extern THREAD_LOCAL struct node_origin origin_current;

/* For a run of any runtime. Ids count from 1. */
uint64_t origin_new_run_id(void);

static inline bool origin_has_node(void)
{
    return origin_current.run && origin_current.node != ABSENT;
}

/* The run will wait for so many more commands. */
static inline void origin_add_commands(uint64_t count)
{
    atomic_fetch_add_explicit(origin_current.commands, count, memory_order_relaxed);
}
