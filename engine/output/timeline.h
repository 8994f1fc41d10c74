/* Writes events in Chrome's trace format. Slices that overlap on a track go to lanes of their own,
 * since viewers drop those that do not nest. */
#pragma once

#include "engine/base/value.h"
#include "engine/model/model.h"

struct timeline {
    const struct model *model;
    FILE *out; /* A temporary file. */
    uint64_t events, events_max, flows;
    struct track *tracks;
    uint64_t lanes;
    bool cut;
};

/* A viewer shows each group as a process. */
enum group { GROUP_HOST = 1, GROUP_DEVICES };

struct slice {
    const char *name, *category;
    struct interval at;
    uint64_t graph, index; /* left out if ABSENT */
    const char *detail;    /* the node's name, or NULL */
};

int timeline_init(struct timeline *timeline, const struct model *model, uint64_t events_max);
void timeline_fini(struct timeline *timeline);
/* Writes the whole trace, with remarks at its start. */
int timeline_write(const struct timeline *timeline, FILE *out, const struct texts *remarks);

/* Returns the lane; or 0 if the slice has no place in time, or the timeline is full. */
__attribute__((format(printf, 4, 5))) uint64_t timeline_slice(struct timeline *timeline,
                                                              enum group group,
                                                              const struct slice *slice,
                                                              const char *track, ...);
/* From the slice that starts then on a lane of the host, to the one on a device's. */
void timeline_flow(struct timeline *timeline, uint64_t from_lane, uint64_t from_ns,
                   uint64_t to_lane, uint64_t to_ns);
/* Nothing is written if the value is as it was. */
void timeline_counter(struct timeline *timeline, const char *name, uint64_t at_ns, uint64_t bytes);
/* Shown across all tracks. */
void timeline_remark(struct timeline *timeline, const char *text, uint64_t at_ns);
