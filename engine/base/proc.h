/* Reads what /proc says of a process. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The whole of /proc/PID/NAME with a NUL after it; empty if it cannot be read. The caller frees it.
 * `size` can be NULL. */
char *proc_read(uint64_t pid, const char *name, size_t *size);
/* The decimal number that follows `key` in that file; ABSENT if none does. */
uint64_t proc_number(uint64_t pid, const char *name, const char *key);
/* A variable of the environment that it was started with, or NULL. The caller frees it. */
char *proc_variable(uint64_t pid, const char *name);
