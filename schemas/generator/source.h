/* Reads one schema file. A mistake in a schema ends the generator with its place. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <yaml.h>

/* Loads `folder`/`name`, and returns its root. The previous file's nodes become invalid. */
yaml_node_t *source_open(const char *folder, const char *name);
void source_close(void);
_Noreturn void source_fail(const yaml_node_t *node, const char *problem, const char *word);

const char *source_text(const yaml_node_t *node);
yaml_node_t *source_find(const yaml_node_t *map, const char *key);
yaml_node_t *source_need(const yaml_node_t *map, const char *key);
const char *source_need_text(const yaml_node_t *map, const char *key);
const char *source_text_or(const yaml_node_t *map, const char *key, const char *fallback);

/* Children by position. A NULL node has none. */
size_t source_count(const yaml_node_t *node);
yaml_node_t *source_item(const yaml_node_t *list, size_t index);
const char *source_key(const yaml_node_t *map, size_t index);
yaml_node_t *source_value(const yaml_node_t *map, size_t index);

/* The word as part of a C constant. The result lasts for three more calls. */
const char *source_upper(const char *word);
