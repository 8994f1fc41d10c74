#include "engine/output/render/csv_writer.h"

#include "engine/base/escape.h"
#include "engine/base/scope.h"

#include <inttypes.h>

void csv_write_quoted(FILE *out, const char *text)
{
    fputs(*text && strchr("=+-@", *text) ? "\"'" : "\"", out);
    escape_write(out, text, ESCAPE_CSV);
    fputc('"', out);
}

void csv_write_value(FILE *out, struct value value)
{
    if (value.type == VALUE_TEXT || value.type == VALUE_LITERAL) {
        if (*value.text && !value.text[strspn(value.text, "abcdefghijklmnopqrstuvwxyz_")])
            fputs(value.text, out);
        else
            csv_write_quoted(out, value.text);
    } else if (value.type == VALUE_NUMBERS) {
        fputs("\"[", out);
        for (size_t i = 0; i < value.count; i++)
            fprintf(out, "%s%" PRIu64, i ? "," : "", value.items[i]);
        fputs("]\"", out);
    } else if (value_exists(value)) {
        value_write_bare(out, value);
    }
}

/* The rows are gone through twice: to learn the columns, and then, with `out`, to write. */
struct sheet {
    FILE *out;
    struct texts columns;
    LIST_OF(struct value) line;
};

static size_t place_among(struct texts *names, const char *name)
{
    size_t place = 0;
    while (place < names->count && strcmp(names->items[place], name) != 0)
        place++;
    if (place == names->count)
        LIST_APPEND(*names, heap_text(name));
    return place;
}

// NOLINTNEXTLINE(misc-no-recursion): rows are nested only as deep as the code that fills them
static void take_cell(struct sheet *sheet, const char *prefix, const struct cell *cell)
{
    if (cell->is_label || cell->value.type == VALUE_TABLE)
        return;
    AUTO_FREE char *name =
        heap_format("%s%s%s", prefix, *prefix ? "." : "", cell->key ? cell->key : "text");
    if (cell->value.type == VALUE_ROW) {
        EACH_ITEM (nested, cell->value.row->cells)
            take_cell(sheet, name, nested);
        return;
    }
    size_t place = place_among(&sheet->columns, name);
    while (sheet->line.count < sheet->columns.count)
        LIST_APPEND(sheet->line, NO_VALUE);
    sheet->line.items[place] = cell->value;
}

static void take_table(struct sheet *sheet, const struct table *table, const struct cell *lead)
{
    AUTO(row_fini) struct row row = {0};
    for (size_t i = 0; i < table->count; i++) {
        table_fill(table, i, &row);
        sheet->line.count = 0;
        if (lead)
            take_cell(sheet, "", lead);
        EACH_ITEM (cell, row.cells)
            take_cell(sheet, "", cell);
        for (size_t k = 0; sheet->out && k < sheet->line.count; k++) {
            csv_write_value(sheet->out, sheet->line.items[k]);
            fputc(k + 1 < sheet->line.count ? ',' : '\n', sheet->out);
        }
    }
}

static bool take_nested_tables(struct sheet *sheet, const struct table *outer, const char *name,
                               struct texts *known)
{
    AUTO(row_fini) struct row row = {0};
    bool is_found = false;
    for (size_t i = 0; i < outer->count; i++) {
        table_fill(outer, i, &row);
        EACH_ITEM (cell, row.cells) {
            if (cell->value.type != VALUE_TABLE)
                continue;
            place_among(known, cell->key);
            if (strcasecmp(cell->key, name) == 0) {
                take_table(sheet, cell->value.table, row.cells.items);
                is_found = true;
            }
        }
    }
    return is_found;
}

static bool take_tables(struct sheet *sheet, const struct row *answer, const char *name,
                        struct texts *known)
{
    EACH_ITEM (cell, answer->cells) {
        if (cell->value.type != VALUE_TABLE)
            continue;
        place_among(known, cell->key);
        if (strcasecmp(cell->key, name) == 0) {
            take_table(sheet, cell->value.table, NULL);
            return true;
        }
    }
    EACH_ITEM (cell, answer->cells)
        if (cell->value.type == VALUE_TABLE &&
            take_nested_tables(sheet, cell->value.table, name, known))
            return true;
    return false;
}

bool csv_write_table(FILE *out, const struct row *answer, const char *name, struct texts *known)
{
    struct sheet sheet = {0};
    bool is_found = take_tables(&sheet, answer, name, known);
    for (size_t i = 0; i < sheet.columns.count; i++)
        fprintf(out, "%s%c", sheet.columns.items[i], i + 1 < sheet.columns.count ? ',' : '\n');
    sheet.out = out;
    take_tables(&sheet, answer, name, known);
    texts_fini(&sheet.columns);
    free(sheet.line.items);
    return is_found;
}
