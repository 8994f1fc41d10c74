/* Rows of text whose columns line up. */
#pragma once

#include "engine/base/heap.h"

#include <stdbool.h>

struct grid {
    struct cell {
        char *text; /* NULL ends a row */
        bool to_right;
    } * items;
    size_t count, capacity;
};

/* Both take over `text`, and escape it. NULL is shown as "-". */
void grid_add(struct grid *grid, char *text);
void grid_add_right(struct grid *grid, char *text);
void grid_end_row(struct grid *grid);

/* Writes the rows, each after `indent`, and empties the grid. */
void grid_write(struct grid *grid, FILE *out, const char *indent);
