/* Lays out a report's or a diff's answers for people. */
#pragma once

#include "engine/findings/answers.h"
#include "engine/findings/diff_answer.h"
#include "engine/output/render/terminal_text.h"

void report_write_text(struct text_style style, const struct answers *answers);
/* Its parts. The head names the process, counts its runs and gives the warnings. */
void report_write_head(struct text_style style, const struct totals *totals, bool has_date);
void report_write_findings(struct text_style style, const struct findings *findings);
void report_write_opening(struct text_style style, const struct answers *answers);
void report_write_groups(struct text_style style, const struct answers *answers);
void report_write_times(struct text_style style, const struct answers *answers);
void report_write_topics(struct text_style style, const struct answers *answers);

void diff_write_text(struct text_style style, struct diffs diffs, const struct row *answer);
