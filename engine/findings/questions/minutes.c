/* When was it slow? */
#include "engine/findings/questions/questions.h"

/* So few minutes say nothing that the totals do not. Up to so many are all listed. */
enum { WORTH_SAYING_MIN = 3, BRIEF_MINUTES = 10, FULL_MINUTES = 120 };

static void fill_minute(struct row *row, const struct table *table, size_t index)
{
    const struct minute *minute = TABLE_ITEM(struct minute, table, index);
    row_put_copy(row, "minute", value_text(show_utc(minute->number * MINUTE_NS).text));
    row_put(row, "runs", value_number(minute->runs));
    row_put(row, "time_ns", value_ns(minute->time_ns));
    row_put(row, "max_ns", value_if(minute->runs, value_ns(minute->worst_ns)));
    row_put(row, "lost", value_number(minute->lost));
    row_put(row, "from_history",
            value_flag(index < ((const struct minutes *)table->context)->restored));
}

static void put(struct row *answers, const struct report *report)
{
    if (report->minutes)
        row_put_table(answers, "minutes",
                      TABLE_OF(report->minutes->rows, fill_minute, report->minutes));
}

static char *sentence_of(const struct minute *minute)
{
    char *text = heap_format("%.*s: %s", (int)strlen("2026-12-28T03:00"),
                             show_local_time(minute->number * MINUTE_NS).text,
                             show_count(minute->runs, "run").text);
    if (minute->runs)
        heap_append(&text, " took %s, and the worst %s", show_time(minute->time_ns).text,
                    show_time(minute->worst_ns).text);
    if (minute->lost)
        heap_append(&text, "; %" PRIu64 " lost", minute->lost);
    return text;
}

static int compare_worst(const void *left, const void *right)
{
    return order_of(((const struct minute *)right)->worst_ns,
                    ((const struct minute *)left)->worst_ns);
}

static void say(struct texts *lines, const struct report *report, bool in_full)
{
    const struct minutes *minutes = report->minutes;
    if (!minutes || (!minutes->restored && minutes->rows.count < WORTH_SAYING_MIN))
        return;
    size_t count = minutes->rows.count;
    AUTO_FREE struct minute *rows = heap_copy(minutes->rows.items, count, sizeof *rows);
    if (minutes->restored)
        TEXTS_ADD(lines, "the files for %s were deleted, so only the sums are left",
                  show_count(minutes->restored, "minute").text);
    if (count > (in_full || report->totals->selection ? FULL_MINUTES : BRIEF_MINUTES)) {
        TEXTS_ADD(lines, "of %zu minutes, these had the worst runs; `--csv minutes` lists all",
                  count);
        qsort(rows, count, sizeof *rows, compare_worst);
        count = in_full ? FULL_ITEMS : BRIEF_ITEMS;
    }
    for (size_t i = 0; i < count; i++)
        LIST_APPEND(*lines, sentence_of(&rows[i]));
}

const struct question question_minutes = {.topic = "minutes", .put = put, .say = say};
