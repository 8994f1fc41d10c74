/* A report or a diff, for people and as JSON. */
#pragma once

#include "engine/analysis/diff/diff.h"
#include "engine/analysis/report.h"
#include "engine/output/json_writer.h"

struct page {
    FILE *out;
    bool in_colour;
    bool in_full; /* else about a screenful */
};

void report_write_text(struct page page, const struct report *report);
/* Its parts, for the summary. */
void report_write_head(struct page page, const struct model *model);
void report_write_findings(struct page page, const struct report *report);
void report_write_times(struct page page, const struct report *report);
void report_write_answers(struct page page, const struct report *report);
/* One line with the share of each `enum part`. */
void report_write_blocks(FILE *out, const char *lead, const uint64_t *time_ns, uint64_t whole_ns);

/* Into an open object. The second gives the phases, at most so many rows of each table. */
void report_write_json(struct json *json, const struct report *report);
void report_write_json_times(struct json *json, const struct report *report, size_t rows_max);

/* A node's index, op, name, device and layer, and its types and shapes. */
void report_write_json_node(struct json *json, const char *key, const struct model *model,
                            const struct graph *graph, uint64_t node);
void report_write_json_form(struct json *json, const struct form *form);
void report_write_json_spread(struct json *json, const struct histogram *spread);

void diff_write_text(struct page page, const struct diff *diff);
void diff_write_json(struct json *json, const struct diff *diff);
/* The caller frees it. */
char *change_message(const struct diff *diff, const struct change *change);

enum ink { INK_PLAIN, INK_BOLD, INK_BAD, INK_GOOD, INK_FAINT };

/* Escapes what it writes, so a format holds no newline. */
__attribute__((format(printf, 3, 4))) void page_put(struct page page, enum ink ink,
                                                    const char *format, ...);
