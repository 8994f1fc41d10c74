/* Lays out a report's or a diff's answers for people. */
#pragma once

#include "engine/findings/answers.h"
#include "engine/findings/diff_answer.h"
#include "engine/output/render/terminal_text.h"

/* What a report leaves out at each `brevity`. */
enum brevity {
    BREVITY_NONE,
    BREVITY_SHORT_TOPICS, /* Each topic has only its first lines, and there are fewer findings. */
    BREVITY_SHORT_TABLES, /* Each phase has fewer rows, and nothing of its layers. */
    BREVITY_ONE_TABLE,    /* Later phases have one line each. */
    BREVITY_NO_TOPICS,    /* Only the wall time is left of them. */
    BREVITY_ONE_FINDING,
};

void report_write_text(struct text_style style, const struct answers *answers);
/* Its parts. The head names the process, counts its runs and gives the warnings. */
void report_write_head(struct text_style style, const struct totals *totals, bool has_date);
void report_write_findings(struct text_style style, const struct findings *findings);
void report_write_opening(struct text_style style, const struct answers *answers);
void report_write_groups(struct text_style style, const struct answers *answers);
void report_write_times(struct text_style style, const struct answers *answers);
void report_write_topics(struct text_style style, const struct answers *answers);

/* What `graphtap run` prints, without its last line: the head, the opening and the first findings.
 */
void report_write_brief(struct text_style style, const struct analysis *analysis);

void diff_write_text(struct text_style style, struct diffs diffs, const struct row *answer);
