/* One capture of one process, from its first record to its end: it appends records, and rotates the
 * files. The folder is made at the first run or command, so a process that had none leaves nothing.
 * A flight recorder's files are in memory, and only its follower reads them. */
#pragma once

#include "daemon/follower.h"
#include "daemon/schedule.h"
#include "engine/capture/preamble.h"

struct recording {
    const struct service_options *options;
    struct workers *workers;
    const struct process *process;

    struct capture_writer *writer;
    char *folder, *capture;        /* NULL until they are made. */
    struct record_file_start file; /* Its number is 0 until there is one. */
    int error;                     /* That of writing; from then on it takes nothing. */
    bool resumed;
    bool has_unseen_work; /* The host has said so, which is worth a file even without any run. */
    uint64_t work, work_on_disk, lost, lost_on_disk;
    uint64_t blocked_since_ns; /* As the host last said. */
    struct schedule schedule;

    uint64_t clock_ns, clock_pause_ns; /* The latest clock record, and the time until the next. */
    struct preamble *preamble;         /* NULL unless it rotates. */
    uint64_t start_bytes;              /* What the file had before its first new record. */
    struct recording *prev, *next;
    uint64_t file_bytes;       /* A new file begins after so many more; 0 for never. */
    struct follower *follower; /* NULL while nothing needs one. */
};

struct recording *recording_new(const struct service_options *options, struct workers *workers,
                                const struct process *process, bool resumed);
/* Ends the file, has its dumps made, and frees the recording. */
void recording_end(struct recording *recording, enum ending cause);

static inline bool recording_is_flight(const struct recording *recording)
{
    return recording && recording->process->profile->profile->capture.keep_runs;
}

/* The work and the losses that it has taken and not yet put in its file. */
static inline uint64_t recording_unwritten(const struct recording *recording)
{
    return recording->work - recording->work_on_disk + recording->lost - recording->lost_on_disk;
}

/* Room for the next batch, and then the batch once it is there and has been validated. */
uint8_t *recording_room(struct recording *recording);
void recording_take(struct recording *recording, struct span batch, uint64_t work);
void recording_add_loss(struct recording *recording, enum loss cause, uint64_t count);
/* Makes the file now, though there has been no work. */
void recording_keep(struct recording *recording);

/* Takes a record of the daemon's own, as it does a batch. */
#define RECORDING_ADD(recording, name, ...)                                                      \
    do {                                                                                         \
        uint8_t *room = recording_room(recording);                                               \
        recording_take(                                                                          \
            recording,                                                                           \
            span_between(room, record_##name##_put(room, &(struct record_##name){__VA_ARGS__})), \
            0);                                                                                  \
    } while (0)

void recording_add_unfinished(struct recording *recording, const struct record_unfinished *run);

/* Puts what has been taken on disk. Unless `now_ns` is 0, it starts the dumps that are due. */
void recording_flush(struct recording *recording, uint64_t now_ns);

/* Has the follower answer `top` or `snapshot` on the asker's socket, once it has read all that has
 * been taken. -ENODATA if there is no file yet. */
int recording_pass_request(struct recording *recording, enum verb verb, int asker_fd);
