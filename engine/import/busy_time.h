/* The stretches in which something was going on, so that no instant is counted twice. All zeroes is
 * an empty one. */
#pragma once

#include "engine/base/numbers.h"

struct stretch {
    uint64_t start_ns, end_ns;
};

struct busy_time {
    LIST_OF(struct stretch) stretches; /* The latest, apart and in order. */
    uint64_t floor_ns; /* Earlier ones are forgotten, and taken to be without gaps. */
};

/* Adds the interval, and returns how much of it is new. Without a start, all of it is. */
uint64_t busy_time_add(struct busy_time *busy, struct interval at);
void busy_time_fini(struct busy_time *busy);
