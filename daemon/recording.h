/* One capture of one process, from its first record to its end. The folder is made at the first run
 * or command, or by a flight recorder at its first snapshot; so a process that had none leaves
 * nothing. */
#pragma once

#include "daemon/schedule.h"
#include "daemon/workers.h"
#include "engine/capture/writer.h"

struct process {
    char *program;
    uint64_t pid, uid;
    const struct catalog_entry *profile;
};

struct recording {
    const struct service_options *options;
    struct workers *workers;
    const struct process *process;

    struct capture_writer *writer;
    char *folder, *capture; /* NULL until they are made */
    int error;              /* of writing; from then on it takes nothing */
    uint64_t work, work_on_disk;
    struct schedule schedule;

    struct preamble *preamble; /* if it rotates */
    uint64_t parts, rotate_at_bytes;
    struct flight *flight; /* if it keeps only the last runs */
    uint64_t snapshots, triggered, last_triggered_ns;
    struct live *live;
};

struct recording *recording_new(const struct service_options *options, struct workers *workers,
                                const struct process *process, bool resumed);
/* Ends the file, has its dumps made, and frees the recording. */
void recording_end(struct recording *recording, enum ending cause);

/* Room for the next batch, and then the batch once it is there and has been validated. */
uint8_t *recording_room(struct recording *recording);
void recording_take(struct recording *recording, struct span batch, uint64_t work);
void recording_add_loss(struct recording *recording, enum loss cause, uint64_t count);

/* Puts what has been taken on disk, and starts the dumps that are due. */
void recording_flush(struct recording *recording, uint64_t now_ns);
