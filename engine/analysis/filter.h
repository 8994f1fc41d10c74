/* The one filter that every sink stands behind. A run belongs to the window in which it starts. */
#pragma once

#include "engine/analysis/moment.h"
#include "engine/model/model.h"

struct filter {
    struct moment from, to; /* Neither is a time of day once the replay begins. */
    const char *phase;      /* NULL for all. */
    uint64_t graph;         /* ABSENT for all. */
    uint64_t skip_runs;     /* The first so many runs of each graph in the capture are left out. */
};

#define FILTER_NONE ((struct filter){.graph = ABSENT})

/* A span or a date, on the capture's clock. */
uint64_t filter_time_of(const struct model *model, const struct moment *moment);

bool filter_is_none(const struct filter *filter);

/* A sink that hands to `next` what the filter selects. It does not free `next`. */
struct filter_sink *filter_sink_new(const struct model *model, struct filter filter,
                                    struct run_sink *next);

/* These are for after the end. The caller frees the sentences. */
bool filter_selects_any(const struct filter_sink *sink);
/* "--phase decode selects 120 of 500 runs" */
char *filter_describe(const struct filter_sink *sink);
/* The span, phases and graphs that the capture has. */
char *filter_describe_capture(const struct filter_sink *sink);
