/* Views of YAML nodes as scalars, lists and mappings, within the limits. */
#include "engine/profile/reader.h"

enum { SCALAR_BYTES_MAX = 1024 };

static bool may_visit(struct reader *reader, const yaml_node_t *node, size_t count)
{
    if (++reader->visits == PROFILE_VISITS_MAX)
        reader_complain(reader, node->start_mark, "aliases expand to more than %d values",
                        PROFILE_VISITS_MAX);
    if (count >= PROFILE_LIST_MAX)
        reader_complain(reader, node->start_mark, "more than %d items", PROFILE_LIST_MAX);
    return reader->visits < PROFILE_VISITS_MAX && count < PROFILE_LIST_MAX;
}

bool reader_is_null(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (!*text_of(node) || strcmp(text_of(node), "~") == 0 ||
            strcasecmp(text_of(node), "null") == 0);
}

const char *reader_scalar(struct reader *reader, const yaml_node_t *node, const char *key,
                          const char *expected)
{
    const char *found = NULL;
    if (node->type != YAML_SCALAR_NODE)
        found = node->type == YAML_SEQUENCE_NODE ? "a list" : "a mapping";
    else if (reader_is_null(node))
        found = "nothing";
    else if (node->data.scalar.length > SCALAR_BYTES_MAX)
        found = "more than 1024 bytes";
    else if (strlen(text_of(node)) != node->data.scalar.length)
        found = "a NUL character";
    if (!found)
        return text_of(node);
    reader_complain(reader, node->start_mark, "\"%s\" needs %s, but has %s", key, expected, found);
    return NULL;
}

void reader_items(struct reader *reader, const yaml_node_t *node, struct items *items)
{
    items->count = 0;
    if (node->type != YAML_SEQUENCE_NODE) {
        items->items[items->count++] = node;
        return;
    }
    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top && may_visit(reader, node, items->count); item++)
        items->items[items->count++] = yaml_document_get_node(&reader->document, *item);
}

const struct entry *entries_find(const struct entries *entries, const char *key)
{
    for (size_t i = 0; i < entries->count; i++)
        if (strcmp(text_of(entries->items[i].key), key) == 0)
            return &entries->items[i];
    return NULL;
}

/* Adds a mapping's entries, and queues the mappings that it merges. Earlier entries win. */
static void add_entries(struct reader *reader, const yaml_node_t *map, struct entries *entries,
                        struct items *queue)
{
    const struct entry *own = entries->items + entries->count;
    for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
         pair < map->data.mapping.pairs.top && may_visit(reader, map, entries->count); pair++) {
        struct entry entry = {yaml_document_get_node(&reader->document, pair->key),
                              yaml_document_get_node(&reader->document, pair->value)};
        if (entry.key->type != YAML_SCALAR_NODE) {
            reader_complain(reader, entry.key->start_mark, "a key must be a word");
            continue;
        }
        if (strcmp(text_of(entry.key), "<<") == 0) {
            struct items merged;
            reader_items(reader, entry.value, &merged);
            for (size_t i = 0; i < merged.count && may_visit(reader, entry.key, queue->count); i++)
                queue->items[queue->count++] = merged.items[i];
            continue;
        }
        const struct entry *earlier = entries_find(entries, text_of(entry.key));
        if (!earlier)
            entries->items[entries->count++] = entry;
        else if (earlier >= own)
            reader_complain(reader, entry.key->start_mark,
                            "duplicate key \"%.80s\"; it is also at line %zu", text_of(entry.key),
                            earlier->key->start_mark.line + 1);
    }
}

bool reader_entries(struct reader *reader, const yaml_node_t *node, const char *what,
                    struct entries *entries)
{
    struct items queue = {{node}, 1};
    entries->count = 0;
    if (!node || reader_is_null(node))
        return true;
    for (size_t i = 0; i < queue.count; i++) {
        if (queue.items[i]->type != YAML_MAPPING_NODE) {
            reader_complain(reader, queue.items[i]->start_mark,
                            "%s needs lines of the form \"key: value\"", i ? "a merge" : what);
            return false;
        }
        add_entries(reader, queue.items[i], entries, &queue);
    }
    return true;
}
