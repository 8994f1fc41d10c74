/* Text for people, in colour where a terminal allows it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct text_style {
    FILE *out;
    bool in_colour;
    bool in_full; /* Otherwise an answer takes one screen. */
    int width;    /* Longer lines are wrapped; 0 if they are not. */
    size_t height;
    unsigned brevity; /* A report that is higher than that is written again with more of this. */
};

enum ink { INK_PLAIN, INK_BOLD, INK_BAD, INK_GOOD, INK_FAINT };

/* Both escape what they write, so a format holds no newline. */
__attribute__((format(printf, 3, 4))) void text_put(struct text_style style, enum ink ink,
                                                    const char *format, ...);
void text_put_line(struct text_style style, const char *indent, const char *line);

/* Breaks the lines of escaped text at spaces, and indents their rests. A width of 0 breaks none. */
void text_write_wrapped(FILE *out, const char *text, int width);
size_t text_count_lines(const char *text, int width);

/* The caller frees the results of these three. */

/* Escapes the text, and puts an ellipsis in place of its middle if it is wider than this. */
char *text_cut(const char *text, int width);
char *text_bar(double percent);
/* A character for each value, as high as its part of the greatest; or a space for ABSENT. */
char *text_sparkline(const uint64_t *values, size_t count);
