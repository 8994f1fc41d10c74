#include "engine/output/grid.h"

#include "engine/base/escape.h"

#include <stdlib.h>

/* One long name should not push all the other rows apart. */
enum { WIDTH_MAX = 48, GAP = 2 };

static bool is_plain_ascii(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

static void add(struct grid *grid, char *text, bool to_right)
{
    char *escaped = text ? text : heap_text("-");
    if (text && !is_plain_ascii(text)) { /* a stream for each cell would take most of the time */
        size_t size;
        FILE *out = heap_stream(&escaped, &size);
        escape_write(out, text, ESCAPE_PLAIN);
        fclose(out);
        free(text);
    }
    LIST_APPEND(*grid, (struct cell){escaped, to_right});
}

void grid_add(struct grid *grid, char *text)
{
    add(grid, text, false);
}

void grid_add_right(struct grid *grid, char *text)
{
    add(grid, text, true);
}

void grid_end_row(struct grid *grid)
{
    LIST_APPEND(*grid, (struct cell){NULL, false});
}

/* The caller frees the widths. */
static int *measure(const struct grid *grid)
{
    int *widths = heap_new(grid->count, sizeof *widths);
    size_t column = 0;
    EACH_ITEM (cell, *grid) {
        int width = cell->text ? text_width(cell->text) : 0;
        if (width > widths[column] && width <= WIDTH_MAX)
            widths[column] = width;
        column = cell->text ? column + 1 : 0;
    }
    return widths;
}

void grid_write(struct grid *grid, FILE *out, const char *indent)
{
    int *widths = measure(grid);
    size_t column = 0;
    int owed = 0; /* spaces, written only if something follows them */
    EACH_ITEM (cell, *grid) {
        if (!cell->text) {
            fputc('\n', out);
            column = owed = 0;
            continue;
        }
        int padding = widths[column] - text_width(cell->text);
        padding = padding > 0 ? padding : 0;
        if (!column)
            fputs_unlocked(indent, out);
        for (owed += cell->to_right ? padding : 0; owed > 0; owed--)
            putc_unlocked(' ', out);
        fputs_unlocked(cell->text, out);
        owed = GAP + (cell->to_right ? 0 : padding);
        column++;
        free(cell->text);
    }
    free(widths);
    free(grid->items);
    *grid = (struct grid){0};
}
