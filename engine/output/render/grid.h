/* Rows of text whose columns line up. */
#pragma once

#include "engine/base/value.h"

struct grid {
    struct grid_cell {
        char *text; /* NULL ends a row */
        bool to_right;
        bool is_line; /* It stands alone, and widens no column. */
    } * items;
    size_t count, capacity;
};

/* Both take over `text`, and escape it. NULL is shown as "-". */
void grid_add(struct grid *grid, char *text);
void grid_add_right(struct grid *grid, char *text);
void grid_end_row(struct grid *grid);
/* A row of one text across the columns, which it takes over. */
void grid_add_line(struct grid *grid, char *text);

/* A cell of typed rows that is shown. A list of columns ends with one that has no key. */
struct column {
    const char *key, *title; /* Without a title, it is headed by its key. */
    bool to_right;
    bool is_bar; /* It shows a percentage as a bar. */
};

void grid_add_titles(struct grid *grid, const struct column *columns);
/* Shows each value in its unit. */
void grid_add_row(struct grid *grid, const struct column *columns, const struct row *row);
/* The titles, and at most `limit` rows. */
void grid_add_table(struct grid *grid, const struct column *columns, const struct table *table,
                    size_t limit);
/* The whole table, without the columns that no row fills. */
void grid_add_filled_columns(struct grid *grid, const struct column *columns,
                             const struct table *table);

/* Writes the rows, each after `indent`, and empties the grid. */
void grid_write(struct grid *grid, FILE *out, const char *indent);
