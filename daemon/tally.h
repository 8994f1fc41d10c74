/* What a capture's followers have counted: its part of the metrics, and its history. Changes are
 * held until their follower has said how far it has come, so a crash makes no run count twice. */
#pragma once

#include "daemon/metrics.h"
#include "daemon/process.h"
#include "engine/capture/history.h"

struct tally {
    const struct process *process;
    const char *folder; /* That of the history; NULL if there is none. */
    struct metrics_source metrics;
    int history_fd; /* Negative until its first row. */
    struct history_head head;
    LIST_OF(uint8_t) held; /* Whole records. */
};

/* The process and the folder must outlive it. `metrics` can be NULL. */
void tally_init(struct tally *tally, struct metrics *metrics, const struct process *process,
                const char *folder);
void tally_fini(struct tally *tally);

/* Takes a metric_change or a minute_change record. */
void tally_hold(struct tally *tally, struct span record);
void tally_commit(struct tally *tally);
void tally_discard(struct tally *tally);
