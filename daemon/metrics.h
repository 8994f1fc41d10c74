/* Totals of all processes, as a file for node_exporter's textfile collector. They are labelled by
 * program and never by process, and the number of series is bounded. */
#pragma once

#include "engine/base/heap.h"
#include "schemas/records.h"

struct metrics *metrics_new(const char *path);
void metrics_free(struct metrics *metrics);
/* Whether any process is being followed. */
bool metrics_have_sources(const struct metrics *metrics);
/* Writes aside and renames. A failure is logged once. */
void metrics_write(struct metrics *metrics);

/* One process. With no `metrics`, these do nothing. */
struct metrics_source {
    struct metrics_source *prev, *next;
    struct metrics *metrics;
    const char *program;
    LIST_OF(struct device_memory {
        char *device;
        uint64_t bytes;
    })
    memory;
};

void metrics_source_init(struct metrics_source *source, struct metrics *metrics,
                         const char *program);
/* What it has counted stays in the counters, until an hour after its program's last process. */
void metrics_source_fini(struct metrics_source *source);
/* Takes what the process's follower has sent. */
void metrics_apply(struct metrics_source *source, const struct record_metric_change *change);
