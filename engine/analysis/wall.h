/* The sink that divides the life of the process, or a window of it, into parts that never overlap.
 * It stands in front of the filter, since a run that is not selected is still no idle time. */
#pragma once

#include "engine/analysis/filter.h"

enum wall_part {
    WALL_START_UP,
    WALL_GRAPHS,
    WALL_BUILDING,
    WALL_HOST,
    WALL_IDLE,
    WALL_SHUTDOWN,
    WALL_OTHER, /* Time between the recorded runs that was not measured to be any of these. */
    WALL_PART_COUNT
};

/* A pause or a build. */
struct wall_note {
    struct interval at;
    uint64_t idle_ns; /* ABSENT for a build. */
};

struct wall {
    struct run_sink sink;
    /* These are whole after the end. A part that the capture cannot show is ABSENT, and so is the
     * time of a capture without a timed run. */
    uint64_t time_ns, parts_ns[WALL_PART_COUNT];

    const struct model *model;
    struct moment from, to;
    uint64_t reached_ns;    /* All before it has been counted. */
    uint64_t unfinished_ns; /* The start of a run in which the process died; or ABSENT. */
    bool has_run, has_pauses, lacks_runs;
    LIST_OF(struct wall_note) notes; /* Pauses and builds that no run has passed yet. */
    size_t first_note;
    /* What is left of runs that others can interrupt. The earliest comes last. */
    LIST_OF(struct interval) pieces;
};

/* Its sink frees it. */
struct wall *wall_new(const struct model *model);
