/* The node that a thread is working for. One driver sets it, and another's commands carry it. */
#pragma once

#include "lib/host.h"

#include <stdatomic.h>
#include <stdint.h>

struct node_origin {
    uint64_t run_start_ns; /* 0 outside any node */
    uint64_t node;
    _Atomic uint64_t *commands; /* counts those of the run; never freed */
};

extern THREAD_LOCAL struct node_origin origin_current;
