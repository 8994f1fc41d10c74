/* An importer turns one family of records into graphs, runs and events. Each is one row of the
 * table in replay.c. */
#pragma once

#include "engine/import/run_assembler.h"

/* What the importers of a replay share. */
struct import {
    struct model *model;
    struct run_sink *sink;
    struct run_assembler *assembler;
    const struct profile *given; /* If it has `kernels`, they replace the stored profile's. */
};

struct importer_type {
    unsigned first_record, last_record;
    /* It is made at its first record. */
    void *(*create)(struct import *import);
    /* `body` is the record as it was encoded. */
    void (*take)(void *importer, const struct record *record, struct span body);
    /* Records are missing here. It can be NULL. */
    void (*interrupt)(void *importer);
    /* The capture has reached this time, so what has been held for long goes on. It can be NULL. */
    void (*tick)(void *importer, uint64_t now_ns);
    /* How many runs and commands it has taken and not handed on. It can be NULL. */
    uint64_t (*held_work)(const void *importer);
    /* Hands on what it holds, and frees it. */
    void (*finish)(void *importer);
};

extern const struct importer_type importer_ggml, importer_opencl, importer_launches, importer_api;

/* A record has this time, which can be ABSENT. */
static inline void import_note_time(struct import *import, uint64_t at_ns)
{
    struct model *model = import->model;
    if (at_ns != ABSENT && at_ns > model->latest_ns)
        model->latest_ns = at_ns;
    if (at_ns < model->start_ns && !model->is_start_fixed)
        model->start_ns = at_ns;
}

/* An event whose time is ABSENT gets the latest one. */
void import_event(struct import *import, struct event event);
void import_lose(struct import *import, enum loss cause, uint64_t count);

/* Counts a run of a defined graph, where the host has left it to us to apply the profile's
 * `skip_runs` and `every`. If it returns false, the run has been handed on as skipped. */
bool import_admits_run(struct import *import, struct graph_entry *entry, uint64_t start_ns);

/* A device that is known only by its name. ABSENT for an empty one. */
uint64_t import_device_named(struct import *import, const struct runtime_traits *traits,
                             const char *runtime, struct span name);
