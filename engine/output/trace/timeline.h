/* Lays slices out on tracks, and has them encoded. Slices that overlap on a track go to lanes of
 * their own, since viewers drop those that do not nest. */
#pragma once

#include "engine/base/value.h"
#include "engine/model/model.h"

/* A viewer shows each group as a process. Lanes and counters are numbered after them. */
enum group { GROUP_HOST = 1, GROUP_DEVICES };

struct slice {
    const char *name, *category;
    struct interval at;
    uint64_t graph, index; /* Each is left out if it is ABSENT. */
    const char *detail;    /* The node's name, or NULL. */
    uint64_t flow; /* If it is not 0, an arrow leads from the host's slice to the device's. */
};

struct timeline {
    const struct model *model;
    const struct encoding *encoding;
    FILE *out;                /* A temporary file. */
    LIST_OF(uint8_t) pending; /* What the encoding has not written to it yet. */
    uint64_t events, events_max;
    struct track *tracks;
    uint64_t lanes;
    bool cut;
};

/* Times count from the start of the process. */
struct encoding {
    void (*begin)(struct timeline *timeline, const char *program);
    void (*lane)(struct timeline *timeline, enum group group, uint64_t lane, const char *name);
    void (*slice)(struct timeline *timeline, enum group group, uint64_t lane,
                  const struct slice *slice);
    void (*counter)(struct timeline *timeline, uint64_t id, bool is_new, const char *name,
                    uint64_t at_ns, uint64_t bytes);
    void (*remark)(struct timeline *timeline, const char *text, uint64_t at_ns);
    void (*flush)(struct timeline *timeline); /* It can be NULL. */
    const char *ending;
};

extern const struct encoding chrome_encoding, perfetto_encoding;

int timeline_init(struct timeline *timeline, const struct model *model,
                  const struct encoding *encoding, uint64_t events_max);
void timeline_fini(struct timeline *timeline);
/* Writes the whole trace, with remarks at its start. */
int timeline_write(struct timeline *timeline, FILE *out, const struct texts *remarks);

/* False if the slice has no place in time, or the timeline is full. */
__attribute__((format(printf, 4, 5))) bool timeline_slice(struct timeline *timeline,
                                                          enum group group,
                                                          const struct slice *slice,
                                                          const char *track, ...);
/* Nothing is written if the value is as it was. */
void timeline_counter(struct timeline *timeline, const char *name, uint64_t at_ns, uint64_t bytes);
/* Shown across all tracks. */
void timeline_remark(struct timeline *timeline, const char *text, uint64_t at_ns);
