#include "engine/output/json_writer.h"

#include "engine/base/escape.h"
#include "engine/output/phrase.h"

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

void json_real(struct json *json, const char *key, double value)
{
    if (begin_value(json, key, isfinite(value)))
        fprintf(json->out, "%.6g", value);
}

void json_rounded(struct json *json, const char *key, double value)
{
    if (begin_value(json, key, isfinite(value)))
        fprintf(json->out, "%.0f", round(value) + 0.0);
}

void json_flag(struct json *json, const char *key, bool value)
{
    begin(json, key, false);
    fputs_unlocked(value ? "true" : "false", json->out);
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

void json_field(struct json *json, const char *key, struct subject subject, enum field field)
{
    enum field_type type = field_schemas[field].type;
    struct value value = field_value(subject, field);
    if (!value.present) {
        begin_value(json, key, false);
    } else if (type == TYPE_LITERAL && is_number(value.text)) {
        begin(json, key, false);
        fputs(value.text, json->out);
    } else if (type == TYPE_TEXT || type == TYPE_LITERAL) {
        json_text(json, key, value.text);
    } else if (type == TYPE_FLAG) {
        json_flag(json, key, value.number);
    } else if (type == TYPE_LIST) {
        json_numbers(json, key, value.list, value.count);
    } else {
        begin(json, key, false);
        fprintf(json->out, "%" PRIu64, value.number);
    }
}

void json_fields(struct json *json, struct subject subject)
{
    for (enum field field = 0; field < FIELD_TOTAL; field++)
        if (field_schemas[field].scopes & 1U << subject.scope)
            json_field(json, field_schemas[field].name, subject, field);
}

void json_capture(struct json *json, const struct model *model)
{
    json_fields(json, (struct subject){model, NULL, SCOPE_CAPTURE});
    json_open(json, "process", '{');
    json_fields(json, (struct subject){model, NULL, SCOPE_PROCESS});
    json_close(json, '}');
    struct phrases warnings = phrase_warnings(model);
    json_open(json, "warnings", '[');
    EACH_ITEM (warning, warnings)
        json_text(json, NULL, *warning);
    json_close(json, ']');
    phrases_free(&warnings);
}
