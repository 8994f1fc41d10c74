/* Walks a document and the schema's sections side by side. The recursion follows the schema, so no
 * file can deepen it. */
#include "engine/profile/sections.h"

#include "engine/base/scope.h"
#include "engine/profile/keys.h"

static void read_section(struct reader *reader, const struct section_schema *schema,
                         const char *what, const yaml_node_t *node, bool inherits, void *section);

static bool read_key(struct reader *reader, const struct key_schema *key, const yaml_node_t *node,
                     bool inherits, void *out)
{
    if (inherits && key->type != KEY_SECTION)
        key_clear(key, out);
    if (key->type != KEY_SECTION && key->type != KEY_SECTIONS)
        return value_read(reader, key, node, out);
    AUTO_FREE char *what =
        heap_format(key->type == KEY_SECTION ? "\"%s\"" : "each item of \"%s\"", key->name);
    if (key->type == KEY_SECTION) {
        read_section(reader, key->section, what, node, inherits, out);
        return true;
    }
    struct section_list *list = out;
    struct items items;
    reader_items(reader, node, &items);
    *list = (struct section_list){heap_new(items.count, key->section->size), items.count};
    for (size_t i = 0; i < items.count; i++)
        read_section(reader, key->section, what, items.items[i], false,
                     (char *)list->items + i * key->section->size);
    return true;
}

static void read_default(const struct key_schema *key, const char *text, void *out)
{
    struct reader reader;
    if (reader_init(&reader, text, strlen(text)))
        read_key(&reader, key, yaml_document_get_root_node(&reader.document), false, out);
    reader_report(&reader, "schemas/profile.yaml", stderr);
    reader_fini(&reader);
}

static void check_keys_are_known(struct reader *reader, const struct section_schema *schema,
                                 const struct entries *entries, bool *all_known)
{
    AUTO_FREE const char **names = heap_new(schema->key_count + 1, sizeof *names);
    for (size_t i = 0; i < schema->key_count; i++)
        names[i] = schema->keys[i].name;
    *all_known = true;
    for (const struct entry *entry = entries->items; entry < entries->items + entries->count;
         entry++) {
        const char *const *name = names;
        while (*name && strcmp(*name, text_of(entry->key)) != 0)
            name++;
        if (!*name) {
            reader_complain_unknown(reader, entry->key, "key", names);
            *all_known = false;
        }
    }
}

static void complain_of_place(struct reader *reader, const struct key_schema *key,
                              const struct entry *entry)
{
    AUTO_FREE char *words = NULL;
    size_t size;
    FILE *out = heap_stream(&words, &size);
    for (const char *const *word = key->only; *word; word++)
        fprintf(out, "%s%s", word == key->only ? "" : word[1] ? ", " : " and ", *word);
    fclose(out);
    reader_complain(reader, entry->key->start_mark, "\"%s\" is only for %s", key->name, words);
}

static void read_section(struct reader *reader, const struct section_schema *schema,
                         const char *what, const yaml_node_t *node, bool inherits, void *section)
{
    struct entries entries;
    bool all_known, words_known = true;
    if (!reader_entries(reader, node, what, &entries))
        return;
    check_keys_are_known(reader, schema, &entries, &all_known);

    for (const struct key_schema *key = schema->keys; key < schema->keys + schema->key_count;
         key++) {
        const struct entry *entry = entries_find(&entries, key->name);
        const char *fallback = key_default(schema, key, section);
        bool applies = key_applies(schema, key, section), read = false;
        if (entry && !applies && words_known)
            complain_of_place(reader, key, entry);
        else if (entry)
            read = read_key(reader, key, entry->value, inherits, key_member(key, section));
        else if (key->required && all_known && node) /* else it is likely just misspelt */
            reader_complain(reader, node->start_mark, "%s needs a \"%s\"", what, key->name);
        else if (applies && fallback && words_known && !inherits)
            read_default(key, fallback, key_member(key, section));
        words_known &= read || !key->required;
    }
}

void sections_read_profile(struct reader *reader, const yaml_node_t *root, bool inherits,
                           struct profile *profile)
{
    read_section(reader, &profile_schema, "a profile", root, inherits, profile);
    free(profile->extends); /* it has been applied, and a printed profile stands alone */
    profile->extends = NULL;
}
