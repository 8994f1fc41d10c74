/* What a replay knows of a capture as a whole: its process, its devices, its graphs, and what is
 * missing from its files. It holds no statistics; those are the sinks'. */
#pragma once

#include "engine/model/graph_store.h"
#include "engine/profile/profile.h"

enum { MODEL_DEVICES_MAX = 1024 };

struct device {
    const struct runtime_traits *traits;
    const char *runtime, *name, *description;
    enum device_kind kind;
    bool is_offload; /* Its runtime moves nodes to it from the CPU, and it has its own memory. */
};

struct notice {
    const char *text;
    const char *remedy; /* NULL unless it is about work that could not be seen. */
    bool is_info;
};

/* Files of the capture that could not be read. Any member can be ABSENT. */
struct missing_files {
    uint64_t time_ns;    /* The span that they held. */
    uint64_t work, lost; /* The runs and commands in them, and those that they count as lost. */
};

/* What the first graph with CPU nodes said of its runtime. A text that is not known is NULL. */
struct setup {
    const char *build, *cpu_library;
    const char *cpu_offers, *runtime_uses; /* Vector instructions, with a space after each. */
};

struct model {
    struct profile *profile; /* The capture was written with it. NULL if it cannot be read. */
    uint64_t pid;
    const char *program, *argv;
    struct setup setup;
    uint64_t start_ns;   /* The process's start; in a capture of version 1, its first time. */
    bool is_start_fixed; /* No earlier time can move the start any more. */
    uint64_t latest_ns;  /* The latest time that any record has had so far. */
    uint64_t started_realtime_ns;
    const char *started;       /* That as a date in UTC; NULL if the capture has no wall clock. */
    struct record_clock clock; /* The latest reading; all zeroes if there is none. */
    bool resumed, ended, damaged;
    enum ending ending;
    const char *ending_reason;
    bool is_whole_set;      /* All files that were there have been read, and not one by its name. */
    bool lacks_start;       /* The first file that was read continues others. */
    uint64_t first_file_ns; /* When that file was begun; ABSENT if it is not known. */
    bool is_live;           /* A daemon is still writing the capture. */
    struct missing_files before_start;
    LIST_OF(struct missing_files) gaps; /* These lie between files that were read. */
    LIST_OF(struct notice) notices;
    LIST_OF(struct device) devices;
    struct graph_store graphs;
    struct arena sites;
    struct text *texts;
    size_t text_bytes;
};

/* `profile_text` can be NULL. */
struct model *model_new(const char *profile_text);
void model_free(struct model *model);

/* A copy that lasts as long as the model, for the words that many graphs share. Equal texts get one
 * address. It ends at any NUL. */
const char *model_text(struct model *model, struct span text);

static inline const char *model_text_or_null(struct model *model, struct span text)
{
    return text.size ? model_text(model, text) : NULL;
}

void model_set_started(struct model *model, uint64_t realtime_ns);

/* Both return ABSENT if there are too many devices. The second takes those of one runtime and name
 * for one device: ggml's backends are, whichever context they belong to. */
uint64_t model_add_device(struct model *model, struct device device);
uint64_t model_device_named(struct model *model, struct device wanted);

/* NULL for ABSENT. */
static inline const char *model_device_name(const struct model *model, uint64_t device)
{
    return device == ABSENT ? NULL : model->devices.items[device].name;
}

static inline bool model_is_offload_device(const struct model *model, uint64_t device)
{
    return device != ABSENT && model->devices.items[device].is_offload;
}

/* The device whose time a scheduler's copy takes: its target, or else its source. */
uint64_t model_copying_device(const struct model *model, const struct graph *graph,
                              const struct shapes *shapes, size_t copy);

/* Counts from the start of the process. */
static inline uint64_t model_since_start(const struct model *model, uint64_t at_ns)
{
    return at_ns == ABSENT ? ABSENT : excess_of(at_ns, zero_if_absent(model->start_ns));
}

/* By the latest reading of the clocks; ABSENT if there is none. */
static inline uint64_t model_realtime_of(const struct model *model, uint64_t at_ns)
{
    return model->clock.realtime_ns ? at_ns - model->clock.monotonic_ns + model->clock.realtime_ns
                                    : ABSENT;
}

/* Whether the process has. */
static inline bool model_has_ended(const struct model *model)
{
    return model->ending == ENDING_EXITED || model->ending == ENDING_DIED;
}

/* Whether the last file that was read should have had another after it. */
static inline bool model_lacks_end(const struct model *model)
{
    return !model->ended || (model->is_whole_set && model->ending == ENDING_ROTATED);
}

static inline bool model_is_complete(const struct model *model)
{
    return !model_lacks_end(model) && !model->damaged && !model->gaps.count;
}
