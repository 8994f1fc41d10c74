#include "engine/output/render/grid.h"

#include "engine/base/escape.h"
#include "engine/base/scope.h"
#include "engine/base/units.h"
#include "engine/output/render/terminal_text.h"

#include <inttypes.h>

/* One long name should not push all the other rows apart. */
enum { WIDTH_MAX = 48, GAP = 2 };

static void add(struct grid *grid, char *text, bool to_right)
{
    char *escaped = escape_plain(text ? text : "-");
    free(text);
    LIST_APPEND(*grid, (struct grid_cell){.text = escaped, .to_right = to_right});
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
    LIST_APPEND(*grid, (struct grid_cell){0});
}

void grid_add_line(struct grid *grid, char *text)
{
    grid_add(grid, text);
    grid->items[grid->count - 1].is_line = true;
    grid_end_row(grid);
}

/* NULL for a value that has no short form. */
static char *text_of(struct value value)
{
    switch (value.type) {
    case VALUE_FLAG:
        return heap_text(value.number ? "yes" : "no");
    case VALUE_NUMBER:
        return value.unit == UNIT_NS      ? heap_text(show_time(value.number).text)
               : value.unit == UNIT_BYTES ? heap_text(show_bytes(value.number).text)
                                          : heap_format("%" PRIu64, value.number);
    case VALUE_REAL:
        return value.unit == UNIT_NS
                   ? heap_text(show_time((uint64_t)fmin(fabs(value.real), 0x1p63)).text)
                   : heap_format("%.1f%s", value.real, value.unit == UNIT_PERCENT ? "%" : "");
    case VALUE_TEXT:
    case VALUE_LITERAL:
    case VALUE_REFERENCE:
        return heap_text(value.text);
    default:
        return NULL;
    }
}

void grid_add_titles(struct grid *grid, const struct column *columns)
{
    for (; columns->key; columns++)
        add(grid, heap_text(columns->title ? columns->title : columns->key), columns->to_right);
    grid_end_row(grid);
}

void grid_add_row(struct grid *grid, const struct column *columns, const struct row *row)
{
    for (; columns->key; columns++) {
        struct value value = row_get(row, columns->key);
        add(grid, columns->is_bar ? text_bar(value_exists(value) ? value.real : 0) : text_of(value),
            columns->to_right);
    }
    grid_end_row(grid);
}

void grid_add_table(struct grid *grid, const struct column *columns, const struct table *table,
                    size_t limit)
{
    AUTO(row_fini) struct row row = {0};
    grid_add_titles(grid, columns);
    for (size_t i = 0; i < table->count && i < limit; i++) {
        table_fill(table, i, &row);
        grid_add_row(grid, columns, &row);
    }
}

/* The caller frees the widths. */
static int *measure(const struct grid *grid)
{
    int *widths = heap_new(grid->count, sizeof *widths);
    size_t column = 0;
    EACH_ITEM (cell, *grid) {
        int width = cell->text && !cell->is_line ? text_width(cell->text) : 0;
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

void grid_add_filled_columns(struct grid *grid, const struct column *columns,
                             const struct table *table)
{
    AUTO(row_fini) struct row row = {0};
    LIST_OF(struct column) filled = {0};
    for (; columns->key; columns++) {
        bool has_value = false;
        for (size_t i = 0; i < table->count && !has_value; i++) {
            table_fill(table, i, &row);
            has_value = value_exists(row_get(&row, columns->key));
        }
        if (has_value)
            LIST_APPEND(filled, *columns);
    }
    LIST_APPEND(filled, (struct column){0});
    if (table->count)
        grid_add_table(grid, filled.items, table, SIZE_MAX);
    free(filled.items);
}
