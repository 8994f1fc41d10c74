/* One execution of a graph, as the calling thread lives through it: its splits and copies. */
#pragma once

#include "drivers/ggml/check.h"
#include "drivers/ggml/cpu_pass.h"
#include "drivers/ggml/experts.h"
#include "drivers/ggml/marks.h"
#include "drivers/ggml/node_tracker.h"
#include "drivers/ggml/tokens.h"
#include "lib/clock.h"
#include "lib/stage.h"
#include "lib/usage.h"

struct split {
    struct backend *backend; /* NULL if the program called the CPU code directly */
    size_t first, count;
    bool asynchronous;
    struct library *cpu; /* the CPU library, if it ran the split */
    uint64_t threads;
    uint64_t checksum; /* Of its nodes, if that was taken as they ran; else 0. */
};

struct copy {
    size_t split;
    const struct tensor *source, *target; /* the source is NULL if it is not known */
};

struct step {
    enum step_kind kind;
    size_t index;
    uint64_t start_ticks, end_ticks; /* the end is ABSENT if the work outlasted the call */
    uint64_t bytes;                  /* of a copy */
};

struct copy_in_progress {
    size_t index;
    bool is_new; /* It is the first part of its copy. */
    uint64_t bytes;
    struct queue *queue, *feeder;
    struct clock_mark start;
};

struct run {
    struct library *library;
    struct node_list nodes;
    const void *scheduler; /* NULL if it has none */
    uint64_t id;
    uint32_t epoch;
    uintptr_t frame;    /* of the hook that began it */
    struct usage usage; /* At its start. */
    struct clock_mark start;
    uint64_t host_ns; /* The program's own work since the last run; or ABSENT. */
    bool in_split, in_copy, out_of_memory;
    bool is_cut; /* the split in progress is being computed node by node */
    ARRAY_OF(struct split) splits;
    ARRAY_OF(struct copy) copies;
    ARRAY_OF(struct step) steps;
    ARRAY_OF(struct node_time) times; /* one for each node, or empty if none was timed */
    struct thread_times thread_times;
    struct cpu_pass *pass;
    _Atomic uint64_t commands, launches; /* OpenCL's for its nodes; and Vulkan's or CUDA's */
    struct tokens tokens;
    struct copy_in_progress copy;
    /* The copy that has no mark yet, and the split in progress. Their queues are NULL for none. */
    struct queued_work queued_copy, queued_split;
    uint64_t span_count; /* Its marks will give so many spans. */
    struct stage spans;  /* Those that were seen before its end. */
    struct node_tracker tracker;
    struct check check;
    struct experts experts;
};

/* The run that this thread is in, or NULL. */
extern THREAD_LOCAL struct run *run_current;

/* Begins a run unless this thread is in one already, or none can be recorded. Returns it if so.
 * `frame` shows whether an exception or a longjmp has left an earlier run behind. */
struct run *run_begin(struct route *route, const struct cgraph *graph, uintptr_t frame);
/* Publishes it. `status` is what ggml returned. */
void run_end(struct run *run, uintptr_t status);

static inline struct split *run_last_split(const struct run *run)
{
    return &run->splits.items[run->splits.count - 1];
}

static inline struct step *run_last_step(const struct run *run)
{
    return &run->steps.items[run->steps.count - 1];
}

/* This thread's run, if that is being recorded and is in no split and no copy. */
struct run *run_between_steps(void);

/* Makes room for the nodes' times. False if memory is short. */
bool run_node_times(struct run *run);

/* Where the nodes of `graph` begin among the run's; false if it is some other graph. */
bool run_locate(const struct run *run, const struct cgraph *graph, size_t *first, size_t *count);

/* Returns the run if run_end_split() must be called. */
struct run *run_begin_split(struct backend *backend, const struct cgraph *graph, bool asynchronous);
void run_end_split(struct run *run);

/* Publishes it at once, or after its run if that is in progress. */
void run_publish_span(uint32_t epoch, const struct record_ggml_span *span);
