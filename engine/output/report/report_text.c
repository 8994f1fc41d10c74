#include "engine/output/report/report_text.h"

#include "engine/base/scope.h"
#include "engine/findings/warnings.h"

#include <inttypes.h>

enum { BRIEF_FINDINGS = 6, FEW_FINDINGS = 3, TOPIC_WIDTH = 11 };

void report_write_head(struct text_style style, const struct totals *totals, bool has_date)
{
    const struct model *model = totals->model;
    if (model->program)
        text_put(style, INK_PLAIN, "%s (%" PRIu64 ")", model->program, model->pid);
    else
        fputs("unknown process", style.out);
    fprintf(style.out, ": %s, %s, %" PRIu64 " lost\n",
            show_count(totals->graphs.count + totals->retired_graphs, "graph").text,
            show_count(totals->runs, "run").text, totals_lost(totals));
    if (model->started && has_date)
        fprintf(style.out, "the process started at %s\n", model->started);
    AUTO(texts_fini) struct texts warnings = warnings_of(totals);
    EACH_ITEM (warning, warnings)
        text_put_line(style, "", *warning);
}

static void write_finding(struct text_style style, const struct findings *findings, size_t index)
{
    const struct finding *finding = &findings->items[index];
    text_put(style, INK_BAD, "  %s:", finding->type->kind);
    text_put_line(style, " ", finding->message);
    if (!index || strcmp(finding->advice, finding[-1].advice) != 0) {
        text_put(style, INK_FAINT, "    %s", finding->advice);
        fputc('\n', style.out);
    }
}

void report_write_findings(struct text_style style, const struct findings *findings)
{
    size_t count = findings->count, shown = style.in_full                         ? count
                                            : !style.brevity                      ? BRIEF_FINDINGS
                                            : style.brevity < BREVITY_ONE_FINDING ? FEW_FINDINGS
                                                                                  : 1;
    fputs(count ? "\n" : "\n  No findings.\n", style.out);
    for (size_t i = 0; i < count && i < shown; i++)
        write_finding(style, findings, i);
    if (count > shown)
        fprintf(style.out, "  and %zu more, which `graphtap report --all` shows\n", count - shown);
}

void report_write_opening(struct text_style style, const struct answers *answers)
{
    AUTO(texts_fini) struct texts lines = opening_of(&answers->report);
    EACH_ITEM (line, lines)
        text_put_line(style, "", *line);
}

void report_write_topics(struct text_style style, const struct answers *answers)
{
    fputc('\n', style.out);
    EACH_ITEM (topic, answers->topics) {
        EACH_ITEM (line, topic->lines) {
            bool is_first = line == topic->lines.items;
            if ((style.brevity && !is_first) ||
                (style.brevity >= BREVITY_NO_TOPICS && strcmp(topic->name, "wall") != 0))
                break;
            text_put(style, is_first ? INK_BOLD : INK_PLAIN, "  %-*s", TOPIC_WIDTH,
                     is_first ? topic->name : "");
            text_put_line(style, "", *line);
        }
    }
}

static char *report_of_brevity(struct text_style style, const struct answers *answers)
{
    char *text;
    size_t size;
    style.out = heap_stream(&text, &size);
    report_write_head(style, answers->report.totals, style.brevity < BREVITY_NO_TOPICS);
    report_write_opening(style, answers);
    report_write_findings(style, &answers->findings);
    if (answers->report.groups)
        report_write_groups(style, answers);
    else
        report_write_times(style, answers);
    report_write_topics(style, answers);
    if (style.brevity)
        fputs("  This is cut to fit the screen. `graphtap report --all` has the rest.\n",
              style.out);
    fclose(style.out);
    return text;
}

void report_write_text(struct text_style style, const struct answers *answers)
{
    AUTO_FREE char *text = report_of_brevity(style, answers);
    while (!style.in_full && !answers->report.groups && style.height &&
           style.brevity++ < BREVITY_ONE_FINDING &&
           text_count_lines(text, style.width) > style.height) {
        free(text);
        text = report_of_brevity(style, answers);
    }
    text_write_wrapped(style.out, text, style.width);
}

static char *brief_of(struct text_style style, const struct answers *answers, size_t findings)
{
    char *text;
    size_t size, left = answers->findings.count - findings;
    style.out = heap_stream(&text, &size);
    text_put(style, INK_BOLD, "%s: ", program_invocation_short_name);
    report_write_head(style, answers->report.totals, false);
    report_write_opening(style, answers);
    for (size_t i = 0; i < findings; i++)
        write_finding(style, &answers->findings, i);
    if (left)
        fprintf(style.out, "  %s%s\n", findings ? "and " : "",
                show_count(left, findings ? "more finding" : "finding").text);
    else if (!findings && answers->report.totals->graphs.count)
        fputs("  No findings.\n", style.out);
    fclose(style.out);
    return text;
}

void report_write_brief(struct text_style style, const struct analysis *analysis)
{
    AUTO(answers_release) struct answers *answers = answers_new(analysis, false);
    size_t findings = least_of(answers->findings.count, BRIEF_FINDINGS);
    AUTO_FREE char *text = brief_of(style, answers, findings);
    while (findings > 1 && text_count_lines(text, style.width) > style.height) {
        free(text);
        text = brief_of(style, answers, --findings);
    }
    text_write_wrapped(style.out, text, style.width);
}
