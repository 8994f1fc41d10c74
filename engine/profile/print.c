/* Writes a profile as YAML, with every key that applies. */
#include "engine/base/escape.h"
#include "engine/base/heap.h"
#include "engine/profile/keys.h"
#include "engine/profile/profile.h"

#include <inttypes.h>

static void print_text(FILE *out, const char *text)
{
    fputc('"', out);
    escape_write(out, text, ESCAPE_JSON);
    fputc('"', out);
}

static void print_patterns(FILE *out, const struct pattern_list *patterns)
{
    fputc('[', out);
    EACH_ITEM (pattern, *patterns) {
        fputs(pattern == patterns->items ? "" : ", ", out);
        print_text(out, *pattern);
    }
    fputc(']', out);
}

static void print_value(FILE *out, const struct key_schema *key, const void *member)
{
    const struct field_list *fields = member;
    const struct selection *selection = member;
    switch (key->type) {
    case KEY_FLAG:
        fputs(*(const bool *)member ? "true" : "false", out);
        break;
    case KEY_WORD:
        fputs(key->words[*(const unsigned *)member], out);
        break;
    case KEY_WORDS:
        fputc('[', out);
        for (unsigned i = 0, words = *(const unsigned *)member; key->words[i]; i++)
            if (words >> i & 1)
                fprintf(out, "%s%s", words & ((1U << i) - 1) ? ", " : "", key->words[i]);
        fputc(']', out);
        break;
    case KEY_DURATION:
        if (*(const uint64_t *)member % 1000000000)
            fprintf(out, "%" PRIu64 "ns", *(const uint64_t *)member);
        else
            fprintf(out, "%" PRIu64 "s", *(const uint64_t *)member / 1000000000);
        break;
    case KEY_TEXT:
        print_text(out, *(char *const *)member);
        break;
    case KEY_PATTERNS:
        print_patterns(out, member);
        break;
    case KEY_FIELDS:
        fputc('[', out);
        EACH_ITEM (field, *fields)
            fprintf(out, "%s%s", field == fields->items ? "" : ", ", field_schemas[*field].name);
        fputc(']', out);
        break;
    case KEY_SELECTION:
        fputc('{', out);
        EACH_ITEM (condition, *selection) {
            fprintf(out, "%s%s: ", condition == selection->items ? "" : ", ",
                    field_schemas[condition->field].name);
            print_patterns(out, &condition->patterns);
        }
        fputc('}', out);
        break;
    default:
        fprintf(out, "%" PRIu64, *(const uint64_t *)member);
    }
}

static void print_section(FILE *out, const struct section_schema *schema, const void *section,
                          int indent, bool is_item)
{
    for (const struct key_schema *key = schema->keys; key < schema->keys + schema->key_count;
         key++) {
        if (!key_applies(schema, key, section) ||
            (key->type == KEY_TEXT && !*(char **)key_member(key, section)))
            continue;
        const struct section_list *list = key_member(key, section);
        fprintf(out, "%*s%s:", indent, is_item && key == schema->keys ? "- " : "", key->name);
        if (key->type == KEY_SECTION) {
            fputc('\n', out);
            print_section(out, key->section, key_member(key, section), indent + 2, false);
        } else if (key->type == KEY_SECTIONS) {
            fputs(list->count ? "\n" : " []\n", out);
            for (size_t i = 0; i < list->count; i++)
                print_section(out, key->section, (char *)list->items + i * key->section->size,
                              indent + 4, true);
        } else {
            fputc(' ', out);
            print_value(out, key, key_member(key, section));
            fputc('\n', out);
        }
    }
}

char *profile_print(const struct profile *profile)
{
    char *text;
    size_t size;
    FILE *out = heap_stream(&text, &size);
    print_section(out, &profile_schema, profile, 0, false);
    fclose(out);
    return text;
}
