/* The report for people: the findings, then the answer to each question. */
#include "engine/base/scope.h"
#include "engine/base/units.h"
#include "engine/output/phrase.h"
#include "engine/output/report/report_formats.h"
#include "engine/output/report/words.h"

#include <inttypes.h>

enum { BRIEF_FINDINGS = 6 };

void report_write_head(struct page page, const struct model *model)
{
    uint64_t runs = 0;
    EACH_ITEM (graph, model->graphs)
        runs += (*graph)->runs;
    if (model->program)
        page_put(page, INK_PLAIN, "%s (%" PRIu64 ")", model->program, model->pid);
    else
        fputs("unknown process", page.out);
    fprintf(page.out, ": %s, %s, %" PRIu64 " lost\n", show_count(model->graphs.count, "graph").text,
            show_count(runs, "run").text, model_lost(model));
    struct phrases warnings = phrase_warnings(model);
    EACH_ITEM (warning, warnings) {
        page_put(page, INK_PLAIN, "%s", *warning);
        fputc('\n', page.out);
    }
    phrases_free(&warnings);
}

void report_write_findings(struct page page, const struct report *report)
{
    size_t count = report->findings.count;
    const char *last_advice = NULL;
    fputs(count ? "\n" : "\n  No findings.\n", page.out);
    for (size_t i = 0; i < count && (page.in_full || i < BRIEF_FINDINGS); i++) {
        const struct finding *finding = &report->findings.items[i];
        AUTO_FREE char *message = finding_message(report, finding);
        page_put(page, INK_BAD, "  %s:", finding_names[finding->kind]);
        page_put(page, INK_PLAIN, " %s", message);
        fputc('\n', page.out);
        if (finding_advice(finding) != last_advice) {
            page_put(page, INK_FAINT, "    %s", last_advice = finding_advice(finding));
            fputc('\n', page.out);
        }
    }
    if (!page.in_full && count > BRIEF_FINDINGS)
        fprintf(page.out, "  and %zu more, which `graphtap report --all` shows\n",
                count - BRIEF_FINDINGS);
}

void report_write_text(struct page page, const struct report *report)
{
    report_write_head(page, report->model);
    report_write_findings(page, report);
    report_write_times(page, report);
    report_write_answers(page, report);
}
