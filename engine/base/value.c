#include "engine/base/value.h"

#include <inttypes.h>

void value_write_bare(FILE *out, struct value value)
{
    if (value.type == VALUE_FLAG)
        fputs(value.number ? "true" : "false", out);
    else if (value.type == VALUE_LITERAL)
        fputs(value.text, out);
    else if (value.type == VALUE_REAL && value.unit == UNIT_NS)
        fprintf(out, "%.0f", round(value.real) + 0.0); /* The sum turns -0 into 0. */
    else if (value.type == VALUE_REAL)
        fprintf(out, "%.6g", value.real);
    else
        fprintf(out, "%" PRIu64, value.number);
}

void row_put(struct row *row, const char *key, struct value value)
{
    LIST_APPEND(row->cells, (struct cell){.key = key, .value = value});
}

static const char *copy_text(struct row *row, const char *text)
{
    return arena_text(&row->copies, span_of_text(text, SIZE_MAX));
}

void row_put_copy(struct row *row, const char *key, struct value value)
{
    if (value.type == VALUE_NUMBERS)
        value.items = arena_copy(&row->copies, value.items, value.count * sizeof *value.items);
    else if (value.type == VALUE_TEXT || value.type == VALUE_LITERAL)
        value.text = copy_text(row, value.text);
    row_put(row, key, value);
}

void row_put_label(struct row *row, const char *key, const char *text)
{
    row_put_copy(row, key, value_text(text));
    row->cells.items[row->cells.count - 1].is_label = true;
}

struct row *row_put_row(struct row *row, const char *key)
{
    struct row *nested = arena_copy(&row->copies, &(struct row){0}, sizeof *nested);
    LIST_APPEND(row->cells,
                (struct cell){.key = key, .value = value_row(nested), .owns_row = true});
    return nested;
}

void row_put_table(struct row *row, const char *key, struct table table)
{
    row_put(row, key,
            (struct value){.type = VALUE_TABLE,
                           .table = arena_copy(&row->copies, &table, sizeof table)});
}

void row_put_histogram(struct row *row, const struct histogram *histogram)
{
    row_put(row, "count", value_number(histogram->count));
    row_put(row, "time_ns", value_ns(histogram->sum));
    row_put(row, "median_ns", value_ns(histogram_quantile(histogram, 50)));
    row_put(row, "p95_ns", value_ns(histogram_quantile(histogram, 95)));
    row_put(row, "max_ns", value_ns(histogram->max));
}

void row_put_texts(struct row *row, const char *key, const struct texts *texts)
{
    const char **copies = arena_copy(&row->copies, texts->items, texts->count * sizeof *copies);
    for (size_t i = 0; i < texts->count; i++)
        copies[i] = copy_text(row, copies[i]);
    row_put_table(row, key,
                  (struct table){.count = texts->count, .fill = table_fill_text, .items = copies});
}

struct value row_get(const struct row *row, const char *key)
{
    EACH_ITEM (cell, row->cells)
        if (cell->key && strcmp(cell->key, key) == 0)
            return cell->value;
    return NO_VALUE;
}

// NOLINTNEXTLINE(misc-no-recursion): rows are nested only as deep as the code that fills them
static void row_clear(struct row *row)
{
    EACH_ITEM (cell, row->cells) {
        if (cell->owns_row) {
            row_clear(cell->value.row);
            free(cell->value.row->cells.items);
        }
    }
    row->cells.count = 0;
    arena_fini(&row->copies);
}

void row_fini(struct row *row)
{
    row_clear(row);
    free(row->cells.items);
}

void table_fill(const struct table *table, size_t index, struct row *row)
{
    row_clear(row);
    table->fill(row, table, index);
}

void table_fill_text(struct row *row, const struct table *table, size_t index)
{
    row_put(row, NULL, value_text(((const char *const *)table->items)[index]));
}

void texts_fini(struct texts *texts)
{
    EACH_ITEM (text, *texts)
        free(*text);
    free(texts->items);
}
