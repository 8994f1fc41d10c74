/* Reads one value of each type that the schema has. */
#include "engine/base/quantity.h"
#include "engine/profile/reader.h"

#include <ctype.h>
#include <inttypes.h>

static bool read_number(struct reader *reader, const struct key_schema *key,
                        const yaml_node_t *node, uint64_t *out)
{
    bool is_size = key->type == KEY_SIZE, is_time = key->type == KEY_DURATION;
    const char *expected = is_size   ? "a size, such as 8MiB"
                           : is_time ? "a time, such as 10s"
                                     : "a whole number";
    const char *text = reader_scalar(reader, node, key->name, expected);
    double value = 0;
    if (!text)
        return false;
    bool parsed = quantity_parse(text,
                                 is_size   ? UNIT_BYTES
                                 : is_time ? UNIT_NS
                                           : UNIT_NONE,
                                 &value);
    if (parsed && (value < (double)key->min || value > (double)key->max)) {
        if (key->min == key->max)
            reader_complain(reader, node->start_mark,
                            "\"%s\" must be %" PRIu64 " in this release, not %.80s", key->name,
                            key->min, text);
        else if (is_time)
            reader_complain(reader, node->start_mark, "\"%s\" must be from %gs to %gs, not %.80s",
                            key->name, (double)key->min / 1e9, (double)key->max / 1e9, text);
        else
            reader_complain(reader, node->start_mark,
                            "\"%s\" must be from %" PRIu64 " to %" PRIu64 "%s, not %.80s",
                            key->name, key->min, key->max, is_size ? " bytes" : "", text);
        return false;
    }
    if (!parsed || (!is_size && !is_time && value != (double)(uint64_t)value)) {
        reader_complain(reader, node->start_mark, "\"%s\" needs %s, not \"%.80s\"", key->name,
                        expected, text);
        return false;
    }
    *out = (uint64_t)value;
    return true;
}

static bool is_same_word(const char *word, const char *text)
{
    for (; *word && (tolower((unsigned char)*text) == *word || (*word == '-' && *text == '_'));
         word++)
        text++;
    return !*word && !*text;
}

static bool read_word(struct reader *reader, const yaml_node_t *node, const char *key,
                      const char *what, const char *const *words, unsigned *out)
{
    const char *text = reader_scalar(reader, node, key, "a word");
    if (!text)
        return false;
    /* Tools that rewrite YAML 1.1 turn the word "off" into "false". */
    bool means_off = strcasecmp(text, "false") == 0 || strcasecmp(text, "no") == 0 ||
                     strcasecmp(text, "off") == 0;
    for (*out = 0; words[*out]; ++*out)
        if (is_same_word(words[*out], text) ||
            (means_off && (strcmp(words[*out], "off") == 0 || strcmp(words[*out], "none") == 0)))
            return true;
    *out = 0;
    reader_complain_unknown(reader, node, what, words);
    return false;
}

static bool read_words(struct reader *reader, const struct key_schema *key, const yaml_node_t *node,
                       unsigned *out)
{
    struct items items;
    size_t read = 0;
    reader_items(reader, node, &items);
    *out = 0;
    for (unsigned i = 0, word; i < items.count; i++) {
        if (read_word(reader, items.items[i], key->name, "word", key->words, &word)) {
            *out |= 1U << word;
            read++;
        }
    }
    return read == items.count;
}

static bool read_flag(struct reader *reader, const char *key, const yaml_node_t *node, bool *out)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    const char *text = reader_scalar(reader, node, key, "true or false");
    for (size_t i = 0; text && i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *out = i % 2;
            return true;
        }
    }
    if (text)
        reader_complain(reader, node->start_mark, "\"%s\" needs true or false, not \"%.80s\"", key,
                        text);
    return false;
}

static bool read_field(struct reader *reader, const yaml_node_t *node, const char *key,
                       enum field *out)
{
    const char *names[FIELD_TOTAL + 1] = {0};
    enum field fields[FIELD_TOTAL] = {0};
    unsigned count = 0, found;
    for (enum field field = 0; field < FIELD_TOTAL; field++) {
        if (field_schemas[field].scopes & (1U << SCOPE_NODE | 1U << SCOPE_LABEL)) {
            fields[count] = field;
            names[count++] = field_schemas[field].name;
        }
    }
    if (!read_word(reader, node, key, "field", names, &found))
        return false;
    *out = fields[found];
    return true;
}

static bool read_fields(struct reader *reader, const char *key, const yaml_node_t *node,
                        struct field_list *out)
{
    struct items items;
    reader_items(reader, node, &items);
    out->items = heap_new(items.count, sizeof *out->items);
    for (size_t i = 0; i < items.count; i++)
        out->count += read_field(reader, items.items[i], key, &out->items[out->count]);
    return out->count == items.count;
}

/* `number` is the field if its patterns are tests of a number. */
static bool read_patterns(struct reader *reader, const char *key, const struct field_schema *number,
                          const yaml_node_t *node, struct pattern_list *out)
{
    struct items items;
    reader_items(reader, node, &items);
    out->items = heap_new(items.count, sizeof *out->items);
    for (size_t i = 0; i < items.count; i++) {
        const char *text =
            reader_scalar(reader, items.items[i], key, number ? "a number" : "a pattern");
        if (text && number && !bounds_parse(text, number->unit, &(struct bounds){0}))
            reader_complain(reader, items.items[i]->start_mark,
                            "\"%s\" is a number; write 5, \">5\", \"<=5\" or 5..9, not \"%.80s\"",
                            key, text);
        else if (text)
            out->items[out->count++] = heap_text(text);
    }
    return out->count == items.count;
}

static bool read_selection(struct reader *reader, const char *key, const yaml_node_t *node,
                           struct selection *out)
{
    struct entries entries;
    if (!reader_entries(reader, node, "a selection", &entries))
        return false;
    out->items = heap_new(entries.count, sizeof *out->items);
    for (size_t i = 0; i < entries.count; i++) {
        struct condition *condition = &out->items[out->count];
        if (!read_field(reader, entries.items[i].key, key, &condition->field))
            continue;
        const struct field_schema *field = &field_schemas[condition->field];
        if (field_is_for_display(condition->field))
            reader_complain(reader, entries.items[i].key->start_mark,
                            "\"%s\" is only for display%s", field->name,
                            condition->field == FIELD_TASKS
                                ? "; select by tasks_planned, threads_active or work_items"
                            : condition->field == FIELD_SIZES ? "; select by bytes"
                                                              : "");
        for (const struct condition *earlier = out->items; earlier < condition; earlier++)
            if (earlier->field == condition->field) /* in another letter case */
                reader_complain(reader, entries.items[i].key->start_mark, "duplicate key \"%s\"",
                                field->name);
        read_patterns(reader, field->name, field->type == TYPE_NUMBER ? field : NULL,
                      entries.items[i].value, &condition->patterns);
        out->count++;
    }
    return out->count == entries.count;
}

static bool read_text(struct reader *reader, const char *key, const yaml_node_t *node, char **out)
{
    const char *text =
        reader_scalar(reader, node, key, "text (in quotes, if it starts with a brace)");
    *out = text ? heap_text(text) : NULL;
    return text != NULL;
}

bool value_read(struct reader *reader, const struct key_schema *key, const yaml_node_t *node,
                void *out)
{
    switch (key->type) {
    case KEY_FLAG:
        return read_flag(reader, key->name, node, out);
    case KEY_INTEGER:
    case KEY_SIZE:
    case KEY_DURATION:
        return read_number(reader, key, node, out);
    case KEY_WORD:
        return read_word(reader, node, key->name, key->name, key->words, out);
    case KEY_WORDS:
        return read_words(reader, key, node, out);
    case KEY_TEXT:
        return read_text(reader, key->name, node, out);
    case KEY_PATTERNS:
        return read_patterns(reader, key->name, NULL, node, out);
    case KEY_FIELDS:
        return read_fields(reader, key->name, node, out);
    case KEY_SELECTION:
        return read_selection(reader, key->name, node, out);
    default:
        return false;
    }
}
