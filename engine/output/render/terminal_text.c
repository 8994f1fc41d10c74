#include "engine/output/render/terminal_text.h"

#include "engine/base/escape.h"
#include "engine/base/heap.h"
#include "engine/base/scope.h"

#include <stdarg.h>

void text_put(struct text_style style, enum ink ink, const char *format, ...)
{
    static const char *const codes[] = {
        [INK_BOLD] = "1", [INK_BAD] = "1;31", [INK_GOOD] = "1;32", [INK_FAINT] = "2"};
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *line = heap_stream(&text, &size);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(line, format, arguments);
    va_end(arguments);
    fclose(line);

    bool is_inked = style.in_colour && ink != INK_PLAIN;
    if (is_inked)
        fprintf(style.out, "\x1b[%sm", codes[ink]);
    escape_write(style.out, text, ESCAPE_PLAIN);
    if (is_inked)
        fputs("\x1b[0m", style.out);
}

void text_put_line(struct text_style style, const char *indent, const char *line)
{
    text_put(style, INK_PLAIN, "%s%s", indent, line);
    fputc('\n', style.out);
}
