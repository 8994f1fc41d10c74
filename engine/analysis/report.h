/* All the answers for one capture, and the findings among them. */
#pragma once

#include "engine/analysis/critical_path.h"
#include "engine/analysis/devices.h"
#include "engine/analysis/fallbacks.h"
#include "engine/analysis/memory.h"
#include "engine/analysis/placements.h"
#include "engine/analysis/threads.h"
#include "engine/analysis/times.h"
#include "engine/analysis/trust.h"

/* Each with the member of a finding that holds its evidence. */
enum finding_kind {
    FINDING_NAN,               /* value */
    FINDING_INFINITY,          /* value */
    FINDING_LOSS,              /* none: the model has it */
    FINDING_FALLBACK,          /* fallback */
    FINDING_PLACEMENT_CHANGED, /* placement */
    FINDING_OVERSUBSCRIBED,    /* pool */
    FINDING_SERIAL_NODES,      /* balance */
    FINDING_IMBALANCE,         /* balance */
    FINDING_DEVICE_STARVED,    /* device */
    FINDING_TRANSFER_BOUND,    /* device */
    FINDING_REPEATED_UPLOAD,   /* upload */
    FINDING_MEMORY_PEAK,       /* memory */
    FINDING_KIND_COUNT
};

extern const char *const finding_names[FINDING_KIND_COUNT];

struct finding {
    enum finding_kind kind;
    uint64_t cost_ns; /* ABSENT if it is no time, or is not known */
    double share;     /* of that in the time of all graphs, or of its device; in percent */
    union {
        const struct bad_value *value;
        const struct fallback_cost *fallback;
        const struct placement_change *placement;
        const struct pool *pool;
        const struct balance *balance;
        const struct device_use *device;
        const struct upload *upload;
        const struct memory_use *memory;
    };
};

struct report {
    const struct model *model;
    uint64_t time_ns;                 /* of all graphs */
    LIST_OF(struct finding) findings; /* wrong results and loss first, then by cost */
    struct fallback_costs fallbacks;
    struct placement_changes placements;
    LIST_OF(struct memory_use) memory; /* of the main graphs, the highest peak first */
    struct thread_use threads;
    struct device_uses devices;
    LIST_OF(struct critical_path) paths; /* of the main graphs, the most time first */
    struct trust trust;
    struct times times; /* empty until report_add_times() */
};

/* What the model's sums tell. The model must outlive it. */
struct report report_new(const struct model *model);
/* Replays the capture. */
int report_add_times(struct report *report);
void report_fini(struct report *report);

/* Judges the answers, and lists the findings. */
void findings_list(struct report *report);
