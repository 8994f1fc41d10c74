/* The capture of one process, from its first record to its end marker. The folder is made at the
 * first run or command, so a process that had none leaves nothing. */
#pragma once

#include "daemon/service/catalog.h"
#include "daemon/service/observer.h"
#include "daemon/service/ring_reader.h"
#include "daemon/service/schedule.h"

struct recording {
    const char *output;
    const struct catalog_entry *profile;
    const struct observer *observer;
    char *program;
    uint64_t pid;

    struct capture_writer *writer;
    char *folder, *capture; /* NULL until they are made */
    bool failed;            /* it has been said; from now on the host is drained for nothing */
    uint64_t lost[LOSS_COUNT], notices;
    struct schedule schedule;
};

/* The first five members are set beforehand. Takes over `program`. */
void recording_start(struct recording *recording, uint64_t uid, bool resumed);
void recording_fini(struct recording *recording);

/* Validates and appends what the host has published. -EBADMSG if any of it is invalid. */
int recording_drain(struct recording *recording, struct ring_reader *rings);
/* Puts what has been appended on disk. */
void recording_flush(struct recording *recording);
void recording_end(struct recording *recording, enum ending cause);
