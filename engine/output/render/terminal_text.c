#include "engine/output/render/terminal_text.h"

#include "engine/base/escape.h"
#include "engine/base/numbers.h"
#include "engine/base/scope.h"

#include <math.h>
#include <stdarg.h>

enum { BAR_WIDTH = 10, EIGHTHS = 8, HANGING_INDENT_MAX = 14 };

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

static char *without_colours(const char *text, size_t size)
{
    char *copy = heap_format("%.*s", (int)size, text), *end;
    for (char *code = copy; (code = strchr(code, '\x1b')) && (end = strchr(code, 'm'));)
        memmove(code, end + 1, strlen(end + 1) + 1);
    return copy;
}

static int width_of(const char *text, size_t size)
{
    AUTO_FREE char *plain = without_colours(text, size);
    return text_width(plain);
}

/* The rest of a line stands below its text, also where that follows a short title. */
static int hanging_indent_of(const char *text, size_t size)
{
    AUTO_FREE char *line = without_colours(text, size);
    size_t leading = strspn(line, " ");
    const char *gap = strstr(line + leading, "  ");
    int title = gap ? width_of(line, (size_t)(gap - line) + strspn(gap, " ")) : HANGING_INDENT_MAX;
    return title < HANGING_INDENT_MAX ? title : (int)least_of(leading + 2, HANGING_INDENT_MAX + 2);
}

static void write_wrapped_line(FILE *out, const char *line, size_t size, int width)
{
    int indent = hanging_indent_of(line, size), column = 0;
    for (const char *at = line, *end = line + size; at < end;) {
        size_t spaces = strspn(at, " "), word = strcspn(at + spaces, " \n");
        if (column > indent && column + width_of(at, spaces + word) > width) {
            fprintf(out, "\n%*s", column = indent, "");
            at += spaces;
            spaces = 0;
        }
        fwrite(at, 1, spaces + word, out);
        column += width_of(at, spaces + word);
        at += spaces + word;
    }
}

void text_write_wrapped(FILE *out, const char *text, int width)
{
    while (*text) {
        size_t size = strcspn(text, "\n");
        if (width && width_of(text, size) > width)
            write_wrapped_line(out, text, size, width);
        else
            fwrite(text, 1, size, out);
        fputc('\n', out);
        text += size + (text[size] == '\n');
    }
}

size_t text_count_lines(const char *text, int width)
{
    AUTO_FREE char *wrapped = NULL;
    size_t size, count = 0;
    FILE *out = heap_stream(&wrapped, &size);
    text_write_wrapped(out, text, width);
    fclose(out);
    for (size_t i = 0; i < size; i++)
        count += wrapped[i] == '\n';
    return count;
}

char *text_cut(const char *text, int width)
{
    AUTO_FREE char *plain = escape_plain(text);
    int whole = text_width(plain), head = width / 3;
    if (whole <= width)
        return heap_text(plain);
    const char *tail = plain + text_bytes_within(plain, whole - (width - head - 1));
    tail += text_width(tail) > width - head - 1 ? text_bytes_within(tail, 2) : 0;
    return heap_format("%.*s\u2026%s", (int)text_bytes_within(plain, head), plain, tail);
}

char *text_bar(double percent)
{
    static const char *const ends[EIGHTHS] = {"",       "\u258f", "\u258e", "\u258d",
                                              "\u258c", "\u258b", "\u258a", "\u2589"};
    int eighths = percent > 0 ? (int)lround(fmin(percent, 100) * BAR_WIDTH * EIGHTHS / 100) : 0;
    char *bar = heap_text("");
    for (; eighths >= EIGHTHS; eighths -= EIGHTHS)
        heap_append(&bar, "\u2588");
    heap_append(&bar, "%s", ends[eighths]);
    return bar;
}

char *text_sparkline(const uint64_t *values, size_t count)
{
    static const char *const heights[EIGHTHS] = {"\u2581", "\u2582", "\u2583", "\u2584",
                                                 "\u2585", "\u2586", "\u2587", "\u2588"};
    uint64_t most = 1;
    for (size_t i = 0; i < count; i++)
        most = greatest_of(most, zero_if_absent(values[i]));
    char *line = heap_text("");
    for (size_t i = 0; i < count; i++)
        heap_append(&line, "%s",
                    values[i] == ABSENT
                        ? " "
                        : heights[lround((double)values[i] / (double)most * (EIGHTHS - 1))]);
    return line;
}
