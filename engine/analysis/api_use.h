/* The sums over a program's calls of a device API, and what went wrong with them. It is a part of
 * the totals. */
#pragma once

#include "engine/model/event.h"

struct calls {
    struct call *items;
    size_t count, capacity;
};

/* Failures of one call with one error, kernel and work size. */
struct failure {
    struct call call;
    uint64_t last_ns;
    uint64_t later_successes; /* Of that kernel; for a call without one, of any command. */
};

/* The builds of one source with one set of options. */
struct program_builds {
    struct call sum;      /* It has the error and the log of one that failed. */
    uint64_t device_sets; /* Those that were for a device which no earlier one had. */
    uint64_t first_time_ns;
    bool was_mended; /* Its source was built without an error after this had failed. */
};

/* All zeroes is empty. */
struct api_use {
    struct calls builds, waits, calls; /* After the end, the last has the most time first. */
    LIST_OF(struct failure) failures;
    LIST_OF(struct program_builds) programs; /* After the end, the most time comes first. */
    LIST_OF(struct unused_upload) unused_uploads;
    LIST_OF(struct leak) leaks;
    bool has_leaks;                       /* They are known, though there may be none. */
    struct unfinished_command unfinished; /* Its name is NULL if there is none. */
    bool awaits_successes;
    struct arena texts;
};

/* False if the event is of another kind. */
bool api_use_take_event(struct api_use *use, const struct event *event);
void api_use_take_run(struct api_use *use, const struct run *run);
void api_use_end(struct api_use *use);
void api_use_fini(struct api_use *use);
