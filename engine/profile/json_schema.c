/* A JSON Schema of profiles, from the same tables that the loader checks them against. It admits
 * the loader's spellings of numbers and flags, but words only as the manual writes them. */
#include "engine/base/escape.h"
#include "engine/profile/profile.h"

#include <inttypes.h>
#include <string.h>

static void write_text(FILE *out, const char *text)
{
    fputc('"', out);
    escape_write(out, text, ESCAPE_JSON);
    fputc('"', out);
}

/* YAML 1.1 reads the word "off" as false. */
static void write_words(FILE *out, const char *const *words)
{
    fputs("{\"enum\": [", out);
    for (const char *const *word = words; *word; word++)
        fprintf(out, "%s\"%s\"%s", word == words ? "" : ", ", *word,
                strcmp(*word, "off") == 0 ? ", false" : "");
    fputs("]}", out);
}

static void write_fields(FILE *out, bool with_display)
{
    const char *names[FIELD_TOTAL + 1] = {0};
    size_t count = 0;
    for (enum field field = 0; field < FIELD_TOTAL; field++)
        if (field_schemas[field].scopes & (1U << SCOPE_NODE | 1U << SCOPE_LABEL) &&
            (with_display || !field_is_for_display(field)))
            names[count++] = field_schemas[field].name;
    write_words(out, names);
}

static void write_section(FILE *out, const struct section_schema *schema, int indent);

// NOLINTNEXTLINE(misc-no-recursion): it follows the schema
static void write_item(FILE *out, const struct key_schema *key, int indent)
{
    switch (key->type) {
    case KEY_FLAG:
        fputs("{\"enum\": [true, false, \"true\", \"false\", \"yes\", \"no\", \"on\", \"off\"]}",
              out);
        break;
    case KEY_INTEGER:
    case KEY_SIZE:
    case KEY_DURATION:
        fprintf(out,
                "{\"type\": [\"integer\", \"string\"], \"minimum\": %" PRIu64
                ", \"maximum\": %" PRIu64 ", \"pattern\": \"^[0-9]%s$\"}",
                key->min, key->max, key->type == KEY_INTEGER ? "[0-9_]*" : "[0-9_.]* ?[A-Za-z]*");
        break;
    case KEY_WORD:
    case KEY_WORDS:
        write_words(out, key->words);
        break;
    case KEY_TEXT:
    case KEY_PATTERNS:
        fputs("{\"type\": [\"string\", \"number\"]}", out);
        break;
    case KEY_FIELDS:
        fputs("{\"$ref\": \"#/definitions/field\"}", out);
        break;
    case KEY_SELECTION:
        fputs("{\"$ref\": \"#/definitions/selection\"}", out);
        break;
    default:
        write_section(out, key->section, indent);
    }
}

/* Where a list is allowed, so is one value. */
// NOLINTNEXTLINE(misc-no-recursion): likewise
static void write_key(FILE *out, const struct key_schema *key, int indent)
{
    bool is_list = key->type == KEY_WORDS || key->type == KEY_PATTERNS || key->type == KEY_FIELDS ||
                   key->type == KEY_SECTIONS;
    fprintf(out, "\n%*s\"%s\": {\"description\": ", indent, "", key->name);
    write_text(out, key->doc);
    fputs(", \"anyOf\": [", out);
    write_item(out, key, indent);
    if (is_list) {
        fputs(", {\"type\": \"array\", \"items\": ", out);
        write_item(out, key, indent);
        fputc('}', out);
    }
    fputs("]}", out);
}

// NOLINTNEXTLINE(misc-no-recursion): likewise
static void write_section(FILE *out, const struct section_schema *schema, int indent)
{
    const char *separator = "";
    fputs("{\"type\": \"object\", \"additionalProperties\": false, \"required\": [", out);
    for (size_t i = 0; i < schema->key_count; i++) {
        if (schema->keys[i].required) {
            fprintf(out, "%s\"%s\"", separator, schema->keys[i].name);
            separator = ", ";
        }
    }
    fputs("], \"properties\": {", out);
    for (size_t i = 0; i < schema->key_count; i++) {
        fputs(i ? "," : "", out);
        write_key(out, &schema->keys[i], indent + 2);
    }
    fputs("}}", out);
}

void profile_write_schema(FILE *out)
{
    fputs("{\"$schema\": \"http://json-schema.org/draft-07/schema#\", \"title\": \"graphtap "
          "profile\",\n \"definitions\": {\n  \"field\": ",
          out);
    write_fields(out, true);
    fputs(",\n  \"selection\": {\"type\": \"object\", \"propertyNames\": ", out);
    write_fields(out, false);
    fputs("}},\n \"allOf\": [", out);
    write_section(out, &profile_schema, 0);
    fputs("]}\n", out);
}
