/* A model that follows a process's records as they come, for triggers and metrics. It is kept only
 * where those are asked for, since it costs the daemon's loop about as much as all its other work.
 */
#pragma once

#include "daemon/metrics.h"
#include "engine/analysis/triggers.h"
#include "engine/import/stream.h"

struct live {
    struct watcher watcher; /* first */
    struct model_stream *stream;
    struct triggers *triggers;
    struct metrics_source source;
    char *alarm;            /* of a trigger that has gone off and not been dealt with; else NULL */
    uint64_t opencl_period; /* commands in the latest OpenCL run */
};

/* `metrics` can be NULL. */
struct live *live_new(const struct profile *profile, struct metrics *metrics, const char *program);
/* Counts what was held back, and leaves the totals to the metrics. */
void live_free(struct live *live);
