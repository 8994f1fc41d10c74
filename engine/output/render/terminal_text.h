/* Text for people, in colour where a terminal allows it. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct text_style {
    FILE *out;
    bool in_colour;
    bool in_full; /* Otherwise an answer takes about one screen. */
};

enum ink { INK_PLAIN, INK_BOLD, INK_BAD, INK_GOOD, INK_FAINT };

/* Both escape what they write, so a format holds no newline. */
__attribute__((format(printf, 3, 4))) void text_put(struct text_style style, enum ink ink,
                                                    const char *format, ...);
void text_put_line(struct text_style style, const char *indent, const char *line);
