/* What did the program's calls of a device API cost, and which failed? */
#include "engine/findings/questions/questions.h"

enum { BRIEF_CALLS = 3, LOGS_SHOWN = 3 };

void put_program_builds(struct row *row, const struct report *report,
                        const struct program_builds *program)
{
    (void)report;
    row_put(row, "program", value_number(program->sum.program));
    row_put(row, "call", value_text(program->sum.call));
    row_put(row, "name", value_text(program->sum.kernels));
    row_put(row, "count", value_number(program->sum.count));
    row_put(row, "time_ns", value_ns(program->sum.time_ns));
    put_site(row, program->sum.site);
    row_put(row, "error", value_text(program->sum.error));
    row_put(row, "log", value_text(program->sum.log));
}

void put_failure(struct row *row, const struct report *report, const struct failure *failure)
{
    const struct totals *totals = report->totals;
    fields_put(row, subject_of(totals, NULL, SCOPE_FAILURE,
                               (size_t)(failure - totals->api.failures.items)));
}

void put_unfinished_command(struct row *row, const struct unfinished_command *command)
{
    row_put(row, "kernel", value_text(command->name));
    put_site(row, command->site);
    row_put(row, "call", value_text(command->call));
    row_put(row, "user_event", value_if(command->awaits_user_event, value_flag(true)));
    row_put(row, "unfinished_commands", value_number(command->count));
}

char *unfinished_command_words(const struct unfinished_command *command)
{
    char *text = heap_format("%.120s", command->name);
    if (command->site)
        heap_append(&text, " (enqueued%s)", words_for_site(command->site).text);
    if (!command->is_certain)
        heap_append(&text, ", or one of %s after it,",
                    show_count(command->count - 1, "command").text);
    return text;
}

static void fill_call(struct row *row, const struct table *table, size_t index)
{
    const struct call *call = TABLE_ITEM(struct call, table, index);
    row_put(row, "call", value_text(call->call));
    row_put(row, "count", value_number(call->count));
    row_put(row, "time_ns", value_ns(call->time_ns));
    row_put(row, "sampled", value_if(call->is_sampled, value_flag(true)));
}

static void fill_leak(struct row *row, const struct table *table, size_t index)
{
    fields_put(row, subject_of(table->context, NULL, SCOPE_LEAK, index));
}

FILLER(fill_program, struct program_builds, put_program_builds)
FILLER(fill_failure, struct failure, put_failure)

static bool shows_leaks(const struct report *report)
{
    return report->totals->api.has_leaks && model_has_ended(report->model);
}

static void put(struct row *answers, const struct report *report)
{
    const struct api_use *api = &report->totals->api;
    row_put_table(answers, "builds", TABLE_OF(api->programs, fill_program, report));
    row_put_table(answers, "calls", TABLE_OF(api->calls, fill_call, NULL));
    row_put_table(answers, "failures", TABLE_OF(api->failures, fill_failure, report));
    if (shows_leaks(report))
        row_put_table(answers, "leaks", TABLE_OF(api->leaks, fill_leak, report->totals));
}

/* Captures of version 1 have only the waits. */
static void say_times(struct texts *lines, const struct api_use *api, bool in_full)
{
    const struct calls *calls = api->calls.count ? &api->calls : &api->waits;
    for (size_t i = 0; i < calls->count && i < (in_full ? FULL_ITEMS : BRIEF_CALLS); i++)
        TEXTS_ADD(lines, "%s: %s%s in %s", calls->items[i].call,
                  calls->items[i].is_sampled ? "about " : "",
                  show_time(zero_if_absent(calls->items[i].time_ns)).text,
                  show_count(calls->items[i].count, "call").text);
}

static void say_log(struct texts *lines, const struct call *build)
{
    AUTO_FREE char *log = heap_text(build->log);
    TEXTS_ADD(lines, "the log of a failed %s:", build->call);
    for (char *rest = log, *line; (line = strsep(&rest, "\n")) && (rest || *line);)
        TEXTS_ADD(lines, "  %s", line);
}

static void say_builds(struct texts *lines, const struct api_use *api)
{
    size_t logs = 0;
    for (size_t i = 0; i < api->programs.count && i < FULL_ITEMS; i++) {
        const struct call *sum = &api->programs.items[i].sum;
        TEXTS_ADD(lines, "%s of %.120s: %s", show_count(sum->count, "build").text,
                  words_for_kernel(sum->kernels ? sum->kernels : "a program", sum->program).text,
                  show_time(zero_if_absent(sum->time_ns)).text);
    }
    EACH_ITEM (program, api->programs)
        if (program->sum.log && logs++ < LOGS_SHOWN)
            say_log(lines, &program->sum);
}

static void say(struct texts *lines, const struct report *report, bool in_full)
{
    const struct api_use *api = &report->totals->api;
    say_times(lines, api, in_full);
    if (!in_full)
        return;
    say_builds(lines, api);
    for (size_t i = 0; i < api->failures.count && i < FULL_ITEMS; i++) {
        const struct call *call = &api->failures.items[i].call;
        TEXTS_ADD(lines, "%s failed %s%s: %s", call->call, show_count(call->count, "time").text,
                  words_for_site(call->site).text, call->error ? call->error : "several errors");
    }
    for (size_t i = 0; shows_leaks(report) && i < api->leaks.count; i++) {
        const struct leak *leak = &api->leaks.items[i];
        char *text =
            heap_format("never released: %s of the kind %s", show_count(leak->count, "object").text,
                        object_kind_names[leak->kind]);
        if (leak->bytes != ABSENT)
            heap_append(&text, ", with %s", show_bytes(leak->bytes).text);
        if (leak->site)
            heap_append(&text, "; %" PRIu64 " of them made%s", leak->site_count,
                        words_for_site(leak->site).text);
        LIST_APPEND(*lines, text);
    }
}

const struct question question_calls = {.topic = "calls", .put = put, .say = say};
