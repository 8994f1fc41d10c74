/* The scheduler's copies between devices, as steps of the run in progress. */
#pragma once

#include "drivers/ggml/run.h"

struct copy_call {
    const struct tensor *source, *target; /* The source is NULL if it is no tensor. */
    uint64_t bytes;                       /* ABSENT for all of the target. */
    struct queue *queue, *feeder; /* Where it is queued, and where its source is made; or NULL. */
    bool is_prefetch;             /* It is for the split after the next. */
};

enum copy_outcome { COPY_DONE, COPY_QUEUED, COPY_REFUSED };

/* Returns the run if copies_end() must be called. Both keep errno. */
struct run *copies_begin(struct copy_call call);
void copies_end(struct run *run, enum copy_outcome outcome);

/* The copy of a later split that has this memory, if the scheduler fetches it ahead; or NULL. */
const struct tensor *copies_find_prefetched(const void *data);

/* Nothing more will be added to the run's last queued copy, so it gets its mark. */
void copies_close(struct run *run);
/* The blocking copy in progress has so far only waited for its source. */
void copies_note_wait(void);
