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
    EVENT_CALLS,   /* `call`: some calls of one function. */
    EVENT_LEAKS,   /* `leaks`: the objects that are alive at the capture's end. */
    EVENT_UNUSED_UPLOAD,      /* `unused_upload` */
    EVENT_UNFINISHED_COMMAND, /* `unfinished_command`: the capture ends while it is not seen to. */
    EVENT_BAD_VALUE,          /* `bad_value`: a check of the values has caught a node. */
    EVENT_PAUSE,              /* `pause`: a stretch between a runtime's work. */
    EVENT_UNFINISHED_RUN,     /* `unfinished`: the process has died in it. */
    EVENT_EXPERTS,            /* `experts`: those that a layer chose in a run. */
    EVENT_GRAPH_FILE,         /* `file`: the graph with its contents, for the `ggml` dump. */
};

enum failure_kind {
    FAILURE_OF_WORK,
    FAILURE_OF_BUILD,
    FAILURE_OF_CREATION,
    FAILURE_HARMLESS, /* Of a query, or of releasing NULL. */
};

/* Calls of a device API: one build, or several failures, waits or calls that are alike. */
struct call {
    const char *call, *error;
    uint64_t count, time_ns;
    const char *kernels, *log;
    const struct site *site;
    uint64_t program;
    uint64_t source, devices;   /* Of a build, as its record has them. */
    struct work_size work_size; /* Of a failed launch. */
    enum failure_kind failure;
    bool has_end;    /* Its event's time is when the call returned. */
    bool is_sampled; /* Its time is scaled up from that of some of the calls. */
};

struct unfinished_run {
    uint64_t start_ns, nodes, tokens;
};

struct unfinished_command {
    const char *name;
    const struct site *site;
    bool is_certain; /* Else it is only the first of several that were not seen to end. */
    bool awaits_user_event;
    uint64_t count;       /* All that were not seen to end. */
    uint64_t expected_ns; /* How long it and those before it would usually take. */
    const char *call;     /* The one that has not returned; or NULL. */
    uint64_t since_ns;    /* When that began to wait. */
};

/* Uploads of one size that nothing read. */
struct unused_upload {
    uint64_t device, bytes, count, time_ns;
    const struct site *site;
};

struct leak {
    enum object_kind kind;
    bool is_growing; /* Their number rose with the program's work until the end. */
    uint64_t count, bytes;
    const struct site *site; /* The one that made most of them; or NULL. */
    uint64_t site_count, site_bytes;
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
        struct unfinished_command unfinished_command;
        struct unused_upload unused_upload;
        struct {
            uint64_t node;
            struct index_list counts;
        } experts;
    };
};
