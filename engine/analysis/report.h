/* What the analyses make of a capture's totals. The findings and the answers start from here. */
#pragma once

#include "engine/analysis/analysis.h"
#include "engine/analysis/critical_path.h"
#include "engine/analysis/devices.h"
#include "engine/analysis/fallbacks.h"
#include "engine/analysis/groups.h"
#include "engine/analysis/identity.h"
#include "engine/analysis/memory.h"
#include "engine/analysis/minutes.h"
#include "engine/analysis/placements.h"
#include "engine/analysis/threads.h"
#include "engine/analysis/times.h"
#include "engine/analysis/trends.h"
#include "engine/analysis/trust.h"
#include "engine/analysis/wall.h"

struct report {
    const struct model *model;
    const struct totals *totals;
    /* Each of these is NULL unless that sink has been fed. */
    const struct times *times;
    const struct minutes *minutes;
    const struct courses *courses;
    const struct run_groups *groups;
    const struct wall *wall;

    struct identity identity;
    struct trends trends;
    struct fallback_costs fallbacks;
    struct placement_changes placements;
    LIST_OF(struct memory_use) memory; /* The highest peak comes first. */
    struct thread_use threads;
    struct device_uses devices;
    LIST_OF(struct critical_path) paths; /* The graph with the most time comes first. */
    struct trust trust;
};

/* The sinks must have ended, and must outlive it. */
struct report report_of(const struct analysis *analysis);
void report_fini(struct report *report);
