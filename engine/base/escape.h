/* Writes any bytes so that they stay plain text where they land. Names come from the profiled
 * program, and can hold quotes, markup, terminal escapes or invalid UTF-8. */
#pragma once

#include <stdio.h>

enum escape {
    ESCAPE_PLAIN,      /* for a terminal or a line of text: what cannot be printed becomes \xNN */
    ESCAPE_DOT,        /* the same, inside a quoted Graphviz label */
    ESCAPE_DOT_MARKUP, /* the same, inside one of its HTML-like labels */
    ESCAPE_QUOTED, /* the same, between quotes where a backslash escapes only itself and a quote */
    ESCAPE_CSV,    /* the same, inside a quoted cell */
    ESCAPE_JSON,   /* inside a JSON or YAML string; invalid bytes become U+FFFD */
};

void escape_write(FILE *out, const char *text, enum escape escape);

/* The text with ESCAPE_PLAIN, which is valid UTF-8. The caller frees it. */
char *escape_plain(const char *text);

/* The columns that escaped text takes on a terminal. */
int text_width(const char *text);
/* How many of its bytes fit into so many columns. */
size_t text_bytes_within(const char *text, int width);
