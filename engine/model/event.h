/* What a capture tells besides its runs. */
#pragma once

#include "engine/model/run.h"

enum event_kind {
    EVENT_LOSS,         /* `loss` */
    EVENT_SKIPPED_RUNS, /* `skipped`: the profile left them out, so only their number is known. */
    EVENT_OVERDUE_RUN,  /* A run's work has not been seen to end long after its start. */
    EVENT_WAIT,         /* `wait`: a thread was blocked outside any run. */
    EVENT_BLOCKED, /* `wait`, of which only `at` is set: a thread is still waiting for a device. */
    EVENT_MEMORY,  /* `memory`: the bytes in use on a device have changed. */
    EVENT_BUFFER,  /* `buffer`: it is to be listed even if no graph shows it. */
    EVENT_BUILD,   /* `call` */
    EVENT_FAILURE, /* `call` */
    EVENT_LEAKS,   /* `leaks`: the program has reached its exit. */
    EVENT_BAD_VALUE,      /* `bad_value`: a check of the values has caught a node. */
    EVENT_PAUSE,          /* `pause`: a stretch between a runtime's work. */
    EVENT_UNFINISHED_RUN, /* `unfinished`: the process has died in it. */
    EVENT_EXPERTS,        /* `experts`: those that a layer chose in a run. */
    EVENT_GRAPH_FILE,     /* `file`: the graph with its contents, for the `ggml` dump. */
};

/* Calls of a device API: one build, or all failures or waits of one kind. */
struct call {
    const char *call, *error;
    uint64_t count, time_ns;
    const char *kernels, *log;
    bool has_end; /* Its event's time is when the call returned. */
};

struct unfinished_run {
    uint64_t start_ns, nodes, tokens;
};

struct leak {
    enum object_kind kind;
    uint64_t count, bytes;
};

struct value_range {
    uint64_t operand, elements, nans, infinities, negative_infinities;
    float min, max; /* Of the finite values; NaN if they are not known. */
};

/* What it points to lasts only as long as the call that hands it on, except the model's texts. */
struct event {
    enum event_kind kind;
    uint64_t at_ns;            /* When it happened, or the latest time that is known before it. */
    const struct graph *graph; /* NULL unless it concerns runs of one graph. */
    uint64_t run_number;       /* That of the first such run. */
    union {
        struct {
            enum loss cause;
            uint64_t count;
        } loss;
        struct {
            uint64_t count, checked;
        } skipped;
        struct {
            const char *call;
            uint64_t thread;
            struct interval at;
        } wait;
        struct {
            const char *name; /* The device's, or what stands for one that is not known. */
            uint64_t device, bytes;
            bool is_allocated; /* It counts all live allocations, and not only a run's buffers. */
        } memory;
        struct buffer *buffer;
        struct call call;
        struct {
            const struct leak *items;
            size_t count;
        } leaks;
        struct {
            uint64_t node;
            const struct value_range *items; /* Its result, and then its inputs. */
            size_t count;
        } bad_value;
        struct span file;
        struct {
            struct interval at;
            uint64_t idle_ns;
        } pause;
        struct unfinished_run unfinished;
        struct {
            uint64_t node;
            struct index_list counts;
        } experts;
    };
};
