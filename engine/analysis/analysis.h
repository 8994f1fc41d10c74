/* One reading of one capture, with all the sinks that an answer needs. */
#pragma once

#include "engine/analysis/filter.h"
#include "engine/analysis/totals.h"
#include "engine/base/scope.h"

/* The sinks that several answers share, beside the totals. */
enum analysis_need {
    NEEDS_TIMES = 1,
    NEEDS_TYPICAL_RUNS = 2,
    NEEDS_SAMPLES = 4,
    NEEDS_MINUTES = 8,
    NEEDS_COURSES = 16,
    NEEDS_WALL = 32,
    NEEDS_PERIODS = 64, /* It needs the times too. */
    NEEDS_FINDINGS = NEEDS_TIMES | NEEDS_COURSES | NEEDS_WALL,
    NEEDS_PAGE = NEEDS_FINDINGS | NEEDS_TYPICAL_RUNS | NEEDS_PERIODS,
};

struct file_set;
struct history;

struct analysis {
    char *path;
    struct model *model;
    struct totals *totals;
    /* Each of these is NULL unless it was asked for. */
    struct times *times;
    struct typical_runs *typical_runs;
    struct samples *samples;
    struct minutes *minutes;
    struct courses *courses;
    struct run_groups *groups;
    struct periods *periods;
    struct wall *wall;       /* It alone stands in front of the filter. */
    struct history *history; /* NULL unless its user sets it. It is freed with the rest. */

    struct sink_group *sinks; /* It owns them all. */
    LIST_OF(struct owned_sink {
        const void *owner;
        struct run_sink *sink;
    })
    owned_sinks;
    struct file_set *files; /* NULL if only the history is left. */
    char *selection;
};

/* Takes over the model. Its sinks can then be fed by hand. */
struct analysis *analysis_new(struct model *model);
/* Reads as far as the capture's profile. With `is_whole`, the path is that of its latest file, and
 * the earlier ones are read too. Logs a failure and returns NULL. */
struct analysis *analysis_open(const char *path, bool is_whole);
/* The same for files that are open, which it takes over. */
struct analysis *analysis_of_files(const char *name, struct file_set *files, bool is_whole);
/* For a capture whose files have all been deleted. It takes over the history. */
struct analysis *analysis_of_history(const char *name, struct history *history);
void analysis_free(struct analysis *analysis);

static inline void analysis_release(struct analysis **analysis)
{
    analysis_free(*analysis);
}

/* `needs` has `enum analysis_need` bits. */
void analysis_need(struct analysis *analysis, unsigned needs);

/* `keys` has a bit for each `enum group_key`. */
void analysis_need_groups(struct analysis *analysis, unsigned keys);

/* Takes over a sink that only one answer needs; `owner` finds it again. */
void analysis_add_sink(struct analysis *analysis, const void *owner, struct run_sink *sink);
struct run_sink *analysis_sink(const struct analysis *analysis, const void *owner);

/* The wall clock at the start and the end of the capture. False if it has none. */
bool analysis_find_dates(struct analysis *analysis, uint64_t *first_ns, uint64_t *last_ns);

/* Reads the rest. If `given` has `kernels`, they replace those of the stored profile. Logs a
 * failure, which a filter that selects nothing is too. */
int analysis_run(struct analysis *analysis, struct filter filter, const struct profile *given);

/* If it is set, each reading tells it how far it has come, from 0 to 1. */
extern void (*analysis_progress)(double part, bool is_done);
