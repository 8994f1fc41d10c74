#include "engine/base/escape.h"
#include "engine/base/scope.h"
#include "engine/output/report/report_formats.h"

#include <stdarg.h>

void page_put(struct page page, enum ink ink, const char *format, ...)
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

    bool is_inked = page.in_colour && ink != INK_PLAIN;
    if (is_inked)
        fprintf(page.out, "\x1b[%sm", codes[ink]);
    escape_write(page.out, text, ESCAPE_PLAIN);
    if (is_inked)
        fputs("\x1b[0m", page.out);
}
