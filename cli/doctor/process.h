/* `graphtap doctor PID`: what the daemon sees of a process, or why it sees nothing. */
#pragma once

#include <stdint.h>

/* Returns the exit status, which is 1 if nothing of it is captured. */
int process_check(uint64_t pid);
