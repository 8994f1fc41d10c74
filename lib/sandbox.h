/* Which of the library's system calls the program's own seccomp filters allow.
 *
 * A filter kills by default, and no system call can ask what it forbids. So each filter is read as
 * the program installs it (lib/process/filters.c). One that was inherited over exec is not known.
 */
#pragma once

#include <linux/filter.h>
#include <stdatomic.h>
#include <stdbool.h>

enum sandbox_use {
    SANDBOX_CONNECT = 1,     /* Finding a daemon, and mapping and unmapping its memory. */
    SANDBOX_READ = 2,        /* Reading files in /proc and /sys. */
    SANDBOX_WAKE = 4,        /* Waking the daemon. */
    SANDBOX_AFFINITY = 8,    /* Asking which CPUs a thread may use. */
    SANDBOX_USAGE = 16,      /* Asking for CPU times, faults and switches. */
    SANDBOX_FILE_NAMES = 32, /* Finding which file holds a model, or the program's code. */
    SANDBOX_EVERY_USE = 63,
};

/* Bits of `enum sandbox_use`. They are only ever added, and children inherit them. */
extern atomic_uint sandbox_forbidden;

static inline bool sandbox_allows(enum sandbox_use use)
{
    return !(atomic_load(&sandbox_forbidden) & use);
}

/* The uses that the filter can refuse or punish, with some arguments at least. */
unsigned sandbox_uses_forbidden_by(const struct sock_fprog *filter);
