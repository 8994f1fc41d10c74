#include "schemas/generator/source.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static yaml_document_t document;
static char path[PATH_MAX];

static _Noreturn void fail_at(yaml_mark_t mark, const char *problem, const char *word)
{
    fprintf(stderr, "%s:%zu:%zu: %s %s\n", path, mark.line + 1, mark.column + 1, problem, word);
    exit(1);
}

void source_fail(const yaml_node_t *node, const char *problem, const char *word)
{
    fail_at(node->start_mark, problem, word);
}

yaml_node_t *source_open(const char *folder, const char *name)
{
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    yaml_parser_t parser;
    if (!file || !yaml_parser_initialize(&parser)) {
        perror(path);
        exit(1);
    }
    yaml_parser_set_input_file(&parser, file);
    if (!yaml_parser_load(&parser, &document))
        fail_at(parser.problem_mark, parser.problem, "");
    yaml_parser_delete(&parser);
    fclose(file);
    return yaml_document_get_root_node(&document);
}

void source_close(void)
{
    yaml_document_delete(&document);
}

const char *source_text(const yaml_node_t *node)
{
    if (node->type != YAML_SCALAR_NODE)
        source_fail(node, "expected", "a single value");
    return (const char *)node->data.scalar.value;
}

size_t source_count(const yaml_node_t *node)
{
    if (!node)
        return 0;
    if (node->type == YAML_SEQUENCE_NODE)
        return (size_t)(node->data.sequence.items.top - node->data.sequence.items.start);
    if (node->type != YAML_MAPPING_NODE)
        source_fail(node, "expected", "a list or a mapping");
    return (size_t)(node->data.mapping.pairs.top - node->data.mapping.pairs.start);
}

yaml_node_t *source_item(const yaml_node_t *list, size_t index)
{
    if (list->type != YAML_SEQUENCE_NODE)
        source_fail(list, "expected", "a list");
    return yaml_document_get_node(&document, list->data.sequence.items.start[index]);
}

static yaml_node_pair_t pair_at(const yaml_node_t *map, size_t index)
{
    if (map->type != YAML_MAPPING_NODE)
        source_fail(map, "expected", "a mapping");
    return map->data.mapping.pairs.start[index];
}

const char *source_key(const yaml_node_t *map, size_t index)
{
    return source_text(yaml_document_get_node(&document, pair_at(map, index).key));
}

yaml_node_t *source_value(const yaml_node_t *map, size_t index)
{
    return yaml_document_get_node(&document, pair_at(map, index).value);
}

yaml_node_t *source_find(const yaml_node_t *map, const char *key)
{
    for (size_t i = 0; i < source_count(map); i++)
        if (strcmp(source_key(map, i), key) == 0)
            return source_value(map, i);
    return NULL;
}

yaml_node_t *source_need(const yaml_node_t *map, const char *key)
{
    yaml_node_t *value = source_find(map, key);
    if (!value)
        source_fail(map, "missing key", key);
    return value;
}

const char *source_need_text(const yaml_node_t *map, const char *key)
{
    return source_text(source_need(map, key));
}

const char *source_text_or(const yaml_node_t *map, const char *key, const char *fallback)
{
    const yaml_node_t *value = source_find(map, key);
    return value ? source_text(value) : fallback;
}

const char *source_upper(const char *word)
{
    static char results[4][128];
    static unsigned turn;
    char *result = results[turn++ % 4];
    snprintf(result, sizeof results[0], "%s", word);
    for (char *at = result; *at; at++)
        *at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
    return result;
}
