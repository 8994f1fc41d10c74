/* Totals of all processes, as a file for node_exporter's textfile collector. They are labelled by
 * program and never by process, and the number of series is bounded. */
#pragma once

#include "engine/model/model.h"

struct metrics *metrics_new(const char *path);
void metrics_free(struct metrics *metrics);
/* Writes aside and renames. A failure is logged once. */
void metrics_write(struct metrics *metrics);

/* One process. With no `metrics`, these do nothing. */
struct metrics_source {
    struct metrics_source *prev, *next;
    struct metrics *metrics;
    const char *program;
    const struct model *model;
    LIST_OF(struct device_memory {
        const char *device;
        uint64_t bytes;
    })
    memory;
};

void metrics_source_init(struct metrics_source *source, struct metrics *metrics,
                         const char *program, const struct model *model);
/* The model's totals stay in the counters. */
void metrics_source_fini(struct metrics_source *source);

void metrics_note_run(struct metrics_source *source, const struct graph_run *run);
void metrics_note_memory(struct metrics_source *source, const char *device, uint64_t bytes);
