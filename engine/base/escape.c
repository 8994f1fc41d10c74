#include "engine/base/escape.h"

#include "engine/base/heap.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <utf8proc.h>

/* The length of the character at `text`, or 0 if it is not valid UTF-8. */
static size_t decode(const uint8_t *text, uint32_t *code)
{
    utf8proc_int32_t decoded = *text;
    utf8proc_ssize_t length = *text < 0x80 ? 1 : utf8proc_iterate(text, -1, &decoded);
    *code = (uint32_t)decoded;
    return length < 0 ? 0 : (size_t)length;
}

/* Controls, line separators, marks that reorder text, and what XML and YAML forbid. */
static bool is_unprintable(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xfeff || code == 0xfffe || code == 0xffff;
}

void escape_write(FILE *out, const char *text, enum escape escape)
{
    bool is_dot = escape == ESCAPE_DOT || escape == ESCAPE_DOT_MARKUP;
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        uint32_t code;
        size_t length = decode(at, &code);
        if (escape == ESCAPE_JSON && (!length || is_unprintable(code))) {
            fprintf(out, "\\u%04x", length ? code : 0xfffd);
            at += length ? length : 1;
        } else if (!length || is_unprintable(code)) {
            fprintf(out, is_dot || escape == ESCAPE_QUOTED ? "\\\\x%02x" : "\\x%02x", *at++);
        } else if (is_dot && (code == '&' || (escape == ESCAPE_DOT_MARKUP && code < 0x80 &&
                                              strchr("<>\"[]", (int)code)))) {
            fprintf(out, code == '&' ? "&amp;" : "&#%u;",
                    *at++); /* Graphviz reads entities in every label */
        } else {
            if (escape == ESCAPE_CSV ? code == '"'
                                     : escape != ESCAPE_PLAIN && (code == '"' || code == '\\'))
                putc_unlocked(escape == ESCAPE_CSV ? '"' : '\\', out);
            while (length--)
                putc_unlocked(*at++, out);
        }
    }
}

char *escape_plain(const char *text)
{
    const char *at = text;
    while (*at >= ' ' && *at <= '~')
        at++;
    if (!*at) /* A stream for each name would take most of a dump's time. */
        return heap_text(text);
    char *escaped;
    size_t size;
    FILE *out = heap_stream(&escaped, &size);
    escape_write(out, text, ESCAPE_PLAIN);
    fclose(out);
    return escaped;
}

size_t text_bytes_within(const char *text, int width)
{
    const uint8_t *at = (const uint8_t *)text;
    while (*at) {
        uint32_t code;
        size_t length = decode(at, &code);
        width -= code < 0x80 || !length ? 1 : utf8proc_charwidth((utf8proc_int32_t)code);
        if (width < 0)
            break;
        at += length ? length : 1;
    }
    return (size_t)(at - (const uint8_t *)text);
}

int text_width(const char *text)
{
    int width = 0;
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        uint32_t code;
        size_t length = decode(at, &code);
        width += code < 0x80 || !length ? 1 : utf8proc_charwidth((utf8proc_int32_t)code);
        at += length ? length : 1;
    }
    return width;
}
