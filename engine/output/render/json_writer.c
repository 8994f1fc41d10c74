#include "engine/output/render/json_writer.h"

#include "engine/base/escape.h"
#include "engine/base/scope.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void begin(struct json *json, const char *key, bool on_new_line)
{
    if (json->has_value)
        putc_unlocked(',', json->out);
    if (on_new_line)
        fprintf(json->out, "\n%*s", json->depth, "");
    else if (json->has_value && json->broken_depth)
        putc_unlocked(' ', json->out);
    if (key) {
        putc_unlocked('"', json->out);
        fputs_unlocked(key, json->out);
        fputs_unlocked("\": ", json->out);
    }
    json->has_value = true;
}

/* True if the value is to be written now. */
static bool begin_value(struct json *json, const char *key, bool is_present)
{
    if (is_present || !key)
        begin(json, key, false);
    if (!is_present && !key)
        fputs_unlocked("null", json->out);
    return is_present;
}

void json_open(struct json *json, const char *key, char bracket)
{
    begin(json, key, json->depth && json->depth <= json->broken_depth);
    putc_unlocked(bracket, json->out);
    json->depth++;
    json->has_value = false;
}

void json_close(struct json *json, char bracket)
{
    putc_unlocked(bracket, json->out);
    json->has_value = true;
    if (!--json->depth)
        putc_unlocked('\n', json->out);
}

void json_number(struct json *json, const char *key, uint64_t value)
{
    if (begin_value(json, key, value != ABSENT))
        fprintf(json->out, "%" PRIu64, value);
}

void json_text(struct json *json, const char *key, const char *text)
{
    if (!begin_value(json, key, text))
        return;
    putc_unlocked('"', json->out);
    escape_write(json->out, text, ESCAPE_JSON);
    putc_unlocked('"', json->out);
}

void json_numbers(struct json *json, const char *key, const uint64_t *values, size_t count)
{
    begin(json, key, false);
    putc_unlocked('[', json->out);
    for (size_t i = 0; i < count; i++)
        fprintf(json->out, "%s%" PRIu64, !i ? "" : json->broken_depth ? ", " : ",", values[i]);
    putc_unlocked(']', json->out);
}

static const char *after_digits(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return digits ? text + digits : "not a number";
}

/* By JSON's grammar: not "inf", "007" or bits in hexadecimal. */
static bool is_number(const char *text)
{
    text += *text == '-';
    text = *text == '0' ? text + 1 : after_digits(text);
    text = *text == '.' ? after_digits(text + 1) : text;
    text = *text == 'e' ? after_digits(text + 1 + (text[1] == '+' || text[1] == '-')) : text;
    return !*text;
}

// NOLINTBEGIN(misc-no-recursion): rows are nested only as deep as the code that fills them

static void write_row(struct json *json, const char *key, const struct row *row)
{
    if (row->cells.count == 1 && !row->cells.items->key) {
        json_value(json, key, row->cells.items->value);
        return;
    }
    json_open(json, key, '{');
    json_cells(json, row);
    json_close(json, '}');
}

static void write_table(struct json *json, const char *key, const struct table *table)
{
    AUTO(row_fini) struct row row = {0};
    json_open(json, key, '[');
    for (size_t i = 0; i < table->count && (!json->rows_max || i < json->rows_max); i++) {
        table_fill(table, i, &row);
        write_row(json, NULL, &row);
    }
    json_close(json, ']');
}

void json_value(struct json *json, const char *key, struct value value)
{
    if (value.type == VALUE_ROW) {
        write_row(json, key, value.row);
    } else if (value.type == VALUE_TABLE) {
        write_table(json, key, value.table);
    } else if (value.type == VALUE_NUMBERS) {
        json_numbers(json, key, value.items, value.count);
    } else if (value.type == VALUE_TEXT ||
               (value.type == VALUE_LITERAL && !is_number(value.text))) {
        json_text(json, key, value.text);
    } else if (begin_value(json, key, value_exists(value))) {
        value_write_bare(json->out, value);
    }
}

void json_cells(struct json *json, const struct row *row)
{
    EACH_ITEM (cell, row->cells)
        if (!cell->is_label)
            json_value(json, cell->key, cell->value);
}

// NOLINTEND(misc-no-recursion)
