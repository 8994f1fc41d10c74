/* The history of a capture: a small file with one row for each of the last 30 days' minutes, which
 * outlives the capture's own files. docs/capture-format.md has its layout. */
#pragma once

#include "engine/base/clocks.h"
#include "engine/base/numbers.h"

#define HISTORY_FILE ".minutes"
#define MINUTE_NS (60 * SECOND_NS)

enum { HISTORY_MINUTES = 30 * 24 * 60, HISTORY_PROGRAM_BYTES = 256 };

struct minute {
    uint64_t number; /* It counts the minutes of the wall clock since 1970. */
    uint64_t runs, time_ns, worst_ns, lost;
};

struct minute_list {
    struct minute *items;
    size_t count, capacity;
};

struct history_head {
    char magic[8];
    uint64_t version, pid, started_realtime_ns;
    uint64_t first_minute; /* That of the first slot. */
    char program[HISTORY_PROGRAM_BYTES];
};

struct history {
    struct history_head head;
    struct minute_list minutes; /* In rising order. */
};

/* Fills in the magic and the version, and returns the descriptor. */
int history_create(const char *path, struct history_head *head);
/* Adds to that minute's row, which replaces the one from 30 days before. */
int history_add(int fd, const struct history_head *head, const struct minute *minute);

/* NULL if the file is no history. */
struct history *history_read(int fd);
void history_free(struct history *history);

static inline void minute_add(struct minute *sum, const struct minute *more)
{
    sum->runs += more->runs;
    sum->time_ns += more->time_ns;
    sum->worst_ns = more->worst_ns > sum->worst_ns ? more->worst_ns : sum->worst_ns;
    sum->lost += more->lost;
}
