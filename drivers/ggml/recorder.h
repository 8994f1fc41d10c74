/* All that it takes to record one run at a time. A thread leases a recorder for the length of a
 * run, so runs on several threads share nothing, and a thread that ends leaves nothing behind. */
#pragma once

#include "drivers/ggml/hindrance.h"
#include "drivers/ggml/shapes.h"
#include "drivers/ggml/steady.h"

struct recorder {
    struct run run; /* first, for recorder_of() */
    unsigned index;
    struct steady steady;
    struct usage end_usage; /* As that thread read it when the last run ended. */
    uint32_t end_thread;
    struct delays delays;
    struct family *last_family; /* NULL unless the daemon has all of its shapes as they last were */
    enum batch last_batch;
    struct families families;
    struct shapes shapes;
    struct stage stage;
};

/* NULL if PASSES_MAX runs are in progress, or memory is short. */
struct recorder *recorder_lease(void);
void recorder_release(struct recorder *recorder);

/* Publishes the run that has just ended, or counts it as lost. */
void recorder_publish(struct recorder *recorder);

static inline struct recorder *recorder_of(struct run *run)
{
    return (struct recorder *)run;
}
