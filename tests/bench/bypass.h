/* Takes the preload out of the way and puts it back, within one process, by rewriting the slots
 * through which the program and ggml call the hooked functions. They must be bound at start-up. */
#pragma once

#include <stdbool.h>

void bypass_init(void);
void bypass_set(bool bypassed);
