/* What the analyses make of a capture's totals. The findings and the answers start from here. */
#pragma once

#include "engine/analysis/critical_path.h"
#include "engine/analysis/devices.h"
#include "engine/analysis/fallbacks.h"
#include "engine/analysis/memory.h"
#include "engine/analysis/minutes.h"
#include "engine/analysis/placements.h"
#include "engine/analysis/threads.h"
#include "engine/analysis/times.h"
#include "engine/analysis/trust.h"

struct report {
    const struct model *model;
    const struct totals *totals;
    const struct times *times;     /* NULL unless that sink has been fed. */
    const struct minutes *minutes; /* Likewise. */
    struct fallback_costs fallbacks;
    struct placement_changes placements;
    LIST_OF(struct memory_use) memory; /* The highest peak comes first. */
    struct thread_use threads;
    struct device_uses devices;
    LIST_OF(struct critical_path) paths; /* The graph with the most time comes first. */
    struct trust trust;
};

/* The sinks must have ended, and must outlive it. */
struct report report_of(const struct totals *totals, const struct times *times,
                        const struct minutes *minutes);
void report_fini(struct report *report);
