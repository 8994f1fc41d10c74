/* Follows a thread's calls of the CUDA driver, and tags their work with its node. */
#pragma once

#include "drivers/cuda/cupti.h"

/* Has CUPTI call calls_on_event() for all that is followed. */
bool calls_enable(void *subscriber);
void calls_on_event(void *data, uint32_t domain, uint32_t id, const void *facts);

/* Around a call of the backend. The second returns whether it gave the device any work. */
void calls_begin(void);
bool calls_end(void);
