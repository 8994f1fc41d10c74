/* The run and the node that a thread is working for. A runtime's driver sets them, and a device
 * API's driver tags its commands with them. */
#pragma once

#include "lib/host.h"

#include <stdatomic.h>
#include <stdint.h>

struct node_origin {
    uint64_t run; /* Its id; 0 outside any node. */
    uint64_t node;
    _Atomic uint64_t *commands; /* It counts the run's tagged commands, and is never freed. */
};

extern THREAD_LOCAL struct node_origin origin_current;

/* For a run of any runtime. Ids count from 1. */
uint64_t origin_new_run_id(void);

/* The tag of a command that is being recorded, which the run will wait for. All zeroes for none. */
static inline struct node_origin origin_tag_command(void)
{
    if (!origin_current.run)
        return (struct node_origin){0};
    atomic_fetch_add_explicit(origin_current.commands, 1, memory_order_relaxed);
    return origin_current;
}
