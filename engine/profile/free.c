/* Frees a profile by walking its schema. */
#include "engine/base/heap.h"
#include "engine/profile/keys.h"
#include "engine/profile/profile.h"

#include <stdlib.h>

static void free_patterns(const struct pattern_list *patterns)
{
    EACH_ITEM (pattern, *patterns)
        free(*pattern);
    free(patterns->items);
}

static void free_section(const struct section_schema *schema, void *section)
{
    for (const struct key_schema *key = schema->keys; key < schema->keys + schema->key_count; key++)
        key_clear(key, key_member(key, section));
}

void key_clear(const struct key_schema *key, void *member)
{
    struct selection *selection = member;
    struct section_list *list = member;
    switch (key->type) {
    case KEY_TEXT:
        free(*(char **)member);
        *(char **)member = NULL;
        break;
    case KEY_PATTERNS:
        free_patterns(member);
        *(struct pattern_list *)member = (struct pattern_list){0};
        break;
    case KEY_FIELDS:
        free(((struct field_list *)member)->items);
        *(struct field_list *)member = (struct field_list){0};
        break;
    case KEY_SELECTION:
        EACH_ITEM (condition, *selection)
            free_patterns(&condition->patterns);
        free(selection->items);
        *selection = (struct selection){0};
        break;
    case KEY_SECTION:
        free_section(key->section, member);
        break;
    case KEY_SECTIONS:
        for (size_t i = 0; i < list->count; i++)
            free_section(key->section, (char *)list->items + i * key->section->size);
        free(list->items);
        *list = (struct section_list){0};
        break;
    default:
        break;
    }
}

void profile_free(struct profile *profile)
{
    if (profile)
        free_section(&profile_schema, profile);
    free(profile);
}
