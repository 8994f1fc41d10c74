/* The launches of one call of a backend, from when they are made until their records have come.
 *
 * Records come late, in any order and on any thread. None is believed until all of its submission
 * have passed the checks: the kernels' names and number, and that the times lie between the call
 * and the program's wait. The caller holds the driver's lock. */
#pragma once

#include "drivers/cuda/recording.h"
#include "lib/lock.h"

extern struct lock cuda_lock;

struct submission {
    struct launch_batch batch;
    const void *stream;
    uint64_t called_ns;
    uint64_t idle_ns; /* When its stream was seen to be idle; 0 before that. */
    ARRAY_OF(struct launch) launches;
    /* One for each launch, in rising order; or only that of the replay. */
    ARRAY_OF(uint32_t) correlations;
    struct recording *replayed; /* NULL for direct launches. */
    size_t answered;
    bool is_open;       /* Its call has not returned. */
    bool has_drops;     /* CUPTI has dropped records since it was made. */
    const char *defect; /* Which check it has failed; or NULL. */
    struct submission *next;
};

/* For the thread's origin. NULL if memory is short. */
struct submission *submission_open(void);
bool submission_add(struct submission *submission, struct launch launch, uint32_t correlation);
void submission_remove_last(struct submission *submission);
bool submission_replay(struct submission *submission, struct recording *recording,
                       uint32_t correlation);
/* The thread's run then waits for its launches. */
void submission_close(struct submission *submission);

struct activity {
    uint64_t start_ns, end_ns, graph_node;
    uint64_t subject; /* As in a launch. */
    uint32_t correlation, stream;
    bool is_kernel;
};

void submissions_take(const struct activity *activity);
void submissions_note_drops(void);
void submissions_note_idle(const void *stream);
/* Whether any has ended and is not handed on. */
bool submissions_are_due(void);

/* After a flush: hands on those that are whole or past hope, or at the end all. Returns how many
 * have failed in a row. */
unsigned submissions_hand_on(bool is_last_chance);
