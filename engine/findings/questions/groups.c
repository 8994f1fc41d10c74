/* How does the time divide by the keys of `--by`? */
#include "engine/findings/questions/questions.h"

static void fill_group(struct row *row, const struct table *table, size_t index)
{
    const struct run_groups *groups = table->context;
    const struct run_group *group = groups->rows.items[index];
    for (enum group_key key = 0; key < KEY_KERNEL; key++)
        if (groups->keys >> key & 1)
            row_put(row, group_key_names[key], value_number(group->name.numbers[key]));
    row_put(row, "kernel", value_text(group->name.kernel));
    row_put(row, "program", value_number(group->name.program));
    put_site(row, group->name.site);
    row_put(row, "phase", value_text(group->name.phase));
    row_put(row, "model", value_text(group->name.model));
    row_put(row, "runs", value_number(group->runs));
    row_put(row, "launches", value_number(absent_if_zero(group->launches)));
    row_put(row, "time_ns", value_ns(group->time_ns));
    row_put(row, "mean_ns", value_ns(group->time_ns / group->runs));
    row_put(row, "tokens_per_s", value_rate(group->tokens, group->time_ns));
}

static void put(struct row *answers, const struct report *report)
{
    if (report->groups)
        row_put_table(answers, "groups",
                      TABLE_OF(report->groups->rows, fill_group, report->groups));
}

static void say(struct texts *lines, const struct report *report, bool in_full)
{
    (void)in_full;
    if (report->groups && report->groups->left_out_ns)
        TEXTS_ADD(lines, "there are too many groups, so some with %s of the time are left out",
                  show_time(report->groups->left_out_ns).text);
}

const struct question question_groups = {.topic = "groups", .put = put, .say = say};
