#include "engine/output/report/report_text.h"

#include "engine/base/scope.h"
#include "engine/findings/warnings.h"

#include <inttypes.h>

enum { BRIEF_FINDINGS = 6, TOPIC_WIDTH = 11 };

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

void report_write_findings(struct text_style style, const struct findings *findings)
{
    size_t count = findings->count;
    fputs(count ? "\n" : "\n  No findings.\n", style.out);
    for (size_t i = 0; i < count && (style.in_full || i < BRIEF_FINDINGS); i++) {
        const struct finding *finding = &findings->items[i];
        text_put(style, INK_BAD, "  %s:", finding->type->kind);
        text_put_line(style, " ", finding->message);
        if (!i || strcmp(finding->advice, finding[-1].advice) != 0) {
            text_put(style, INK_FAINT, "    %s", finding->advice);
            fputc('\n', style.out);
        }
    }
    if (!style.in_full && count > BRIEF_FINDINGS)
        fprintf(style.out, "  and %zu more, which `graphtap report --all` shows\n",
                count - BRIEF_FINDINGS);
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
            text_put(style, is_first ? INK_BOLD : INK_PLAIN, "  %-*s", TOPIC_WIDTH,
                     is_first ? topic->name : "");
            text_put_line(style, "", *line);
        }
    }
}

void report_write_text(struct text_style style, const struct answers *answers)
{
    report_write_head(style, answers->report.totals, true);
    report_write_opening(style, answers);
    report_write_findings(style, &answers->findings);
    if (answers->report.groups)
        report_write_groups(style, answers);
    else
        report_write_times(style, answers);
    report_write_topics(style, answers);
}
