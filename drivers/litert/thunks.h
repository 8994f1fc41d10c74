/* Functions that stand for a kernel's own. Each knows its original, so a call can be forwarded
 * whatever has become of the graph that it was hooked for. */
#pragma once

#include <stdint.h>

typedef uintptr_t (*thunk_handler)(void *a, void *b, void *c, void *original);

/* The function itself if it is a thunk already. NULL if there are none left. */
void *thunk_for(void *original, thunk_handler handler);
