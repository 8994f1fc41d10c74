/* The mock GPU's devices: each is a thread that serves one in-order queue, and keeps an account. */
#pragma once

#include "tests/support/devices/mock_api.h"

#include <pthread.h>

/* A place in a queue. It is reached once that device has finished so many jobs. */
struct mark {
    struct gpu *gpu;
    uint64_t jobs;
};

/* What a node leaves in memory. The graph itself can be gone by the time it runs. */
struct result {
    void *data;
    size_t bytes;
    int64_t ids_per_row; /* of a sort, whose result must be valid indices */
    bool is_nan;
};

struct job {
    struct job *next;
    enum { COMPUTE, UPLOAD, COPY, WAIT } kind;
    uint64_t queued_ns, cost_ns;
    void *to;
    const void *from;
    size_t bytes;
    struct mark awaited;
    struct mock_work work; /* of a device API */
    size_t result_count;
    struct result results[];
};

struct gpu {
    struct ggml_backend_device device;
    struct ggml_backend_buffer_type memory;
    char name[16];
    uint64_t node_ns;
    pthread_cond_t has_work, progressed;
    struct job *first, *last;
    uint64_t queued, finished;
    uint64_t graphs, compute_ns, upload_ns, uploaded_bytes;
};

#pragma GCC visibility push(hidden)

extern pthread_mutex_t queue_lock; /* for all queues, events and accounts */

uint64_t now_ns(void);
void sleep_until(uint64_t ns);
struct mark queue_end(struct gpu *gpu);
void mark_await(struct mark mark);
struct job *job_new(struct job fields, size_t results);
void queue_add(struct gpu *gpu, struct job *job);
void *gpu_serve(void *context);

#pragma GCC visibility pop
