/* A file beside the socket of `graphtap run`, in which processes note why their work cannot be
 * seen. Each maps it as the library is loaded, so that a note needs no system call. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define UNSEEN_LOG_SUFFIX ".unseen"

enum unseen_cause {
    UNSEEN_UNREACHABLE, /* The process could not connect. */
    UNSEEN_SANDBOXED,   /* Its parent's system call filter forbids connecting. */
    UNSEEN_ENVIRONMENT, /* The program was started without the preload or the socket's path. */
    UNSEEN_CAUSE_COUNT
};

/* The latest case of one cause. */
struct unseen_note {
    _Atomic uint32_t count;
    _Atomic uint32_t is_being_written;
    int32_t error;
    char program[116];
};

struct unseen_log {
    struct unseen_note notes[UNSEEN_CAUSE_COUNT];
};
