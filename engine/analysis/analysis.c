#include "engine/analysis/analysis.h"

#include "engine/analysis/course.h"
#include "engine/analysis/diff/samples.h"
#include "engine/analysis/groups.h"
#include "engine/analysis/minutes.h"
#include "engine/analysis/periods.h"
#include "engine/analysis/typical_run.h"
#include "engine/analysis/wall.h"
#include "engine/base/log.h"
#include "engine/capture/read_ahead.h"
#include "engine/import/replay.h"

void (*analysis_progress)(double part, bool is_done);

struct analysis *analysis_new(struct model *model)
{
    struct analysis *analysis = heap_new(1, sizeof *analysis);
    analysis->model = model;
    analysis->totals = totals_new(model);
    analysis->sinks = sink_group_new();
    LIST_APPEND(analysis->sinks->members, &analysis->totals->sink);
    return analysis;
}

struct analysis *analysis_open(const char *path, bool is_whole)
{
    struct file_set *files;
    int result = file_set_open(path, is_whole, &files);
    if (result < 0) {
        log_line("%s: %s", path, capture_error_text(result));
        return NULL;
    }
    return analysis_of_files(path, files, is_whole);
}

struct analysis *analysis_of_files(const char *name, struct file_set *files, bool is_whole)
{
    struct analysis *analysis = analysis_new(model_new(file_set_profile(files)));
    analysis->path = heap_text(name);
    analysis->files = files;
    analysis->model->is_whole_set = is_whole;
    analysis->model->is_live = file_set_is_being_written(files);
    return analysis;
}

struct analysis *analysis_of_history(const char *name, struct history *history)
{
    struct analysis *analysis = analysis_new(model_new(NULL));
    struct model *model = analysis->model;
    analysis->path = heap_text(name);
    analysis->history = history;
    model->pid = history->head.pid;
    model->program = model_text(model, span_of_text(history->head.program, HISTORY_PROGRAM_BYTES));
    model_set_started(model, history->head.started_realtime_ns);
    model->is_whole_set = model->lacks_start = model->ended = true;
    model->before_start = (struct missing_files){.time_ns = ABSENT, .work = ABSENT, .lost = ABSENT};
    return analysis;
}

void analysis_free(struct analysis *analysis)
{
    if (!analysis)
        return;
    SINK_CALL(&analysis->sinks->sink, free);
    SINK_CALL((struct run_sink *)analysis->wall, free);
    model_free(analysis->model);
    file_set_free(analysis->files);
    history_free(analysis->history);
    free(analysis->owned_sinks.items);
    free(analysis->selection);
    free(analysis->path);
    free(analysis);
}

void analysis_need(struct analysis *analysis, unsigned needs)
{
    struct sink_group *sinks = analysis->sinks;
    if (needs & NEEDS_TIMES && !analysis->times)
        LIST_APPEND(sinks->members, (struct run_sink *)(analysis->times = times_new()));
    if (needs & NEEDS_PERIODS && !analysis->periods) {
        analysis->periods = periods_new(analysis->times, analysis->totals);
        struct run_sink *first = sinks->members.items[0];
        LIST_APPEND(sinks->members, first);
        sinks->members.items[0] = &analysis->periods->sink;
    }
    if (needs & NEEDS_TYPICAL_RUNS && !analysis->typical_runs)
        LIST_APPEND(sinks->members,
                    (struct run_sink *)(analysis->typical_runs = typical_runs_new()));
    if (needs & NEEDS_SAMPLES && !analysis->samples)
        LIST_APPEND(sinks->members, (struct run_sink *)(analysis->samples = samples_new()));
    if (needs & NEEDS_MINUTES && !analysis->minutes)
        LIST_APPEND(sinks->members,
                    (struct run_sink *)(analysis->minutes = minutes_new(analysis->model)));
    if (needs & NEEDS_COURSES && !analysis->courses)
        LIST_APPEND(sinks->members, (struct run_sink *)(analysis->courses = courses_new()));
    if (needs & NEEDS_WALL && !analysis->wall)
        analysis->wall = wall_new(analysis->model);
}

void analysis_need_groups(struct analysis *analysis, unsigned keys)
{
    LIST_APPEND(analysis->sinks->members,
                (struct run_sink *)(analysis->groups = run_groups_new(keys)));
}

void analysis_add_sink(struct analysis *analysis, const void *owner, struct run_sink *sink)
{
    LIST_APPEND(analysis->sinks->members, sink);
    LIST_APPEND(analysis->owned_sinks, (struct owned_sink){.owner = owner, .sink = sink});
}

struct run_sink *analysis_sink(const struct analysis *analysis, const void *owner)
{
    EACH_ITEM (owned, analysis->owned_sinks)
        if (owned->owner == owner)
            return owned->sink;
    return NULL;
}

bool analysis_find_dates(struct analysis *analysis, uint64_t *first_ns, uint64_t *last_ns)
{
    struct record_clock last;
    if (!analysis->files) {
        const struct minute_list *minutes = &analysis->history->minutes;
        *first_ns = minutes->count ? minutes->items->number * MINUTE_NS : 0;
        *last_ns = minutes->count ? (minutes->items[minutes->count - 1].number + 1) * MINUTE_NS : 0;
        return true;
    }
    if (!file_set_last_clock(analysis->files, &last, first_ns))
        return false;
    *first_ns = last.realtime_ns - excess_of(last.monotonic_ns, *first_ns);
    *last_ns = last.realtime_ns;
    return true;
}

static int choose_dates(struct analysis *analysis, struct filter *filter)
{
    uint64_t first_ns, last_ns;
    if (filter->from.kind <= MOMENT_SPAN && filter->to.kind <= MOMENT_SPAN)
        return 0;
    if (!analysis_find_dates(analysis, &first_ns, &last_ns)) {
        log_line("%s has no wall clock, since an earlier release wrote it; give a span from its "
                 "first record, such as 90s, in place of \"%s\"",
                 analysis->path,
                 filter->from.kind > MOMENT_SPAN ? filter->from.text : filter->to.text);
        return -EINVAL;
    }
    moment_choose_within(&filter->from, first_ns, last_ns);
    if (filter->from.kind == MOMENT_DATE)
        moment_choose_after(&filter->to, filter->from.ns);
    moment_choose_within(&filter->to, first_ns, last_ns);
    return 0;
}

static int replay_files(struct analysis *analysis, struct run_sink *sink,
                        const struct profile *given)
{
    struct sink_group *front = sink_group_new();
    LIST_APPEND(front->members, sink);
    if (analysis->wall)
        LIST_APPEND(front->members, &analysis->wall->sink);
    struct replay *replay =
        replay_new(analysis->model, &front->sink,
                   (struct replay_options){.given = given, .keeps_order = true});
    struct capture_block block;
    int result = 0;
    double progress;
    struct read_ahead *ahead = analysis->files ? read_ahead_new(analysis->files) : NULL;
    while (ahead && (result = read_ahead_next(ahead, &block, &progress)) > 0 &&
           (result = replay_take_block(replay, &block)) == 0)
        if (analysis_progress)
            analysis_progress(progress, false);
    read_ahead_free(ahead);
    replay_finish(replay);
    analysis->model->graphs.sink = NULL;
    front->members.count = 0; /* They are not its own. */
    SINK_CALL(&front->sink, free);
    if (analysis_progress)
        analysis_progress(1, true);
    if (result < 0)
        log_line("%s: %s", analysis->path, capture_error_text(result));
    return result;
}

static uint64_t date_of(const struct model *model, const struct moment *moment, uint64_t otherwise)
{
    return !moment->kind                 ? otherwise
           : moment->kind == MOMENT_SPAN ? model->started_realtime_ns + moment->ns
                                         : moment->ns;
}

/* The history knows neither phases nor graphs. True if it has added any minute. */
static bool restore_minutes(struct analysis *analysis, const struct filter *filter)
{
    if (!analysis->minutes || !analysis->history || filter->phase || filter->graph != ABSENT ||
        filter->skip_runs)
        return false;
    minutes_restore(analysis->minutes, analysis->history,
                    date_of(analysis->model, &filter->from, 0),
                    date_of(analysis->model, &filter->to, ABSENT));
    return analysis->minutes->restored;
}

static int replay_filtered(struct analysis *analysis, struct filter filter,
                           const struct profile *given)
{
    struct filter_sink *filtered = filter_sink_new(analysis->model, filter, &analysis->sinks->sink);
    int result = replay_files(analysis, (struct run_sink *)filtered, given);
    analysis->selection = filter_describe(filtered);
    if (result == 0 && !restore_minutes(analysis, &filter) && !filter_selects_any(filtered)) {
        AUTO_FREE char *contents = filter_describe_capture(filtered);
        log_line("%s: %s; %s", analysis->path, analysis->selection, contents);
        result = -ENODATA;
    }
    SINK_CALL((struct run_sink *)filtered, free);
    /* A dump of one graph names it in its heading. */
    filter.graph = ABSENT;
    analysis->totals->selection = filter_is_none(&filter) ? NULL : analysis->selection;
    return result;
}

int analysis_run(struct analysis *analysis, struct filter filter, const struct profile *given)
{
    if (!analysis->files && !analysis->minutes) {
        log_line("%s: the capture's files have been deleted; `graphtap report` still has the sums "
                 "of its minutes",
                 analysis->path);
        return -ENODATA;
    }
    int result = choose_dates(analysis, &filter);
    if (analysis->wall) {
        analysis->wall->from = filter.from;
        analysis->wall->to = filter.to;
    }
    if (result < 0 || !filter_is_none(&filter))
        return result < 0 ? result : replay_filtered(analysis, filter, given);
    result = replay_files(analysis, &analysis->sinks->sink, given);
    restore_minutes(analysis, &filter);
    return result;
}
