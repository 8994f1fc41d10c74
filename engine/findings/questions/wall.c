/* Where did the life of the process go, and what did its first runs pay? */
#include "engine/findings/questions/questions.h"

static const struct {
    const char *key, *words;
} parts[WALL_PART_COUNT] = {
    [WALL_START_UP] = {"start_up_ns", "start-up"},
    [WALL_GRAPHS] = {"graphs_ns", "graphs"},
    [WALL_BUILDING] = {"building_ns", "compiling"},
    [WALL_HOST] = {"host_ns", "the program's own work"},
    [WALL_IDLE] = {"idle_ns", "idle"},
    [WALL_SHUTDOWN] = {"shutdown_ns", "shutdown"},
    [WALL_OTHER] = {"other_ns", "between recorded runs"},
};

static bool has_wall(const struct report *report)
{
    return report->wall && report->wall->time_ns != ABSENT;
}

static void put_first_run(struct row *row, const struct report *report,
                          const struct first_run *first)
{
    (void)report;
    row_put(row, "graph", value_number(first->point.graph));
    row_put(row, "phase", value_text(first->course->phase));
    row_put(row, "model", value_text(first->course->model));
    row_put(row, "time_ns", value_ns(first->point.time_ns));
    row_put(row, "typical_ns", value_ns(first->typical_ns));
    row_put(row, "extra_ns", value_ns(first->extra_ns));
    row_put(row, "faults", value_number(first->point.faults));
}

FILLER(fill_first_run, struct first_run, put_first_run)

static void put(struct row *answers, const struct report *report)
{
    row_put_table(answers, "first_runs",
                  TABLE_OF(report->trends.first_runs, fill_first_run, report));
    if (!has_wall(report))
        return;
    struct row *row = row_put_row(answers, "wall");
    row_put(row, "time_ns", value_ns(report->wall->time_ns));
    for (enum wall_part part = 0; part < WALL_PART_COUNT; part++)
        row_put(row, parts[part].key, value_ns(report->wall->parts_ns[part]));
}

static char *wall_sentence(const struct wall *wall)
{
    char *text = heap_text(show_time(wall->time_ns).text);
    size_t said = 0;
    for (enum wall_part part = 0; part < WALL_PART_COUNT; part++)
        if (percent_of(zero_if_absent(wall->parts_ns[part]), wall->time_ns) >= 0.5)
            heap_append(&text, "%s %s %s", said++ ? "," : ":", parts[part].words,
                        SHARE_TEXT(wall->parts_ns[part], wall->time_ns));
    return text;
}

static void say(struct texts *lines, const struct report *report, bool in_full)
{
    if (has_wall(report))
        LIST_APPEND(*lines, wall_sentence(report->wall));
    for (size_t i = 0;
         i < report->trends.first_runs.count && i < (in_full ? FULL_ITEMS : BRIEF_ITEMS); i++) {
        const struct first_run *first = &report->trends.first_runs.items[i];
        char *text =
            heap_format("the first run of %s graph %" PRIu64 " took %s", first->course->phase,
                        first->point.graph, show_time(first->point.time_ns).text);
        if (first->typical_ns != ABSENT)
            heap_append(&text, ", against %s later", show_time(first->typical_ns).text);
        if (2 * first->point.fault_ns >= first->extra_ns)
            heap_append(&text, ", with %s", show_count(first->point.faults, "page fault").text);
        LIST_APPEND(*lines, text);
    }
}

const struct question question_wall = {.topic = "wall", .put = put, .say = say};
