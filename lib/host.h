/* What it takes to live in another program: exports, thread-local storage and errno. */
#pragma once

#include <errno.h>

/* Also needs a line in exports.map. */
#define EXPORT __attribute__((visibility("default")))

/* Initial-exec access never allocates or locks. Keep these few and small: when the library is
 * loaded by dlopen, they come out of glibc's small reserve. */
#define THREAD_LOCAL __attribute__((tls_model("initial-exec"))) _Thread_local

/* For code that a sanitizer's or an allocator's start-up calls before anything else can be used. */
#define EARLY __attribute__((no_sanitize("address", "thread", "undefined")))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Runs a statement of ours and leaves errno as the program had it. */
#define KEEPING_ERRNO(statement)  \
    do {                          \
        int errno_before = errno; \
        statement;                \
        errno = errno_before;     \
    } while (0)
