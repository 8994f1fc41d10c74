#include "engine/profile/keys.h"

#include <string.h>

static bool has_word(const struct section_schema *schema, const struct key_schema *before,
                     const void *section, const char *word)
{
    for (const struct key_schema *key = schema->keys; key < before; key++)
        if (key->type == KEY_WORD &&
            strcmp(key->words[*(unsigned *)key_member(key, section)], word) == 0 &&
            key_applies(schema, key, section))
            return true;
    return false;
}

bool key_applies(const struct section_schema *schema, const struct key_schema *key,
                 const void *section)
{
    for (const char *const *word = key->only; word && *word; word++)
        if (has_word(schema, key, section, *word))
            return true;
    return !key->only;
}

const char *key_default(const struct section_schema *schema, const struct key_schema *key,
                        const void *section)
{
    for (const char *const *pair = key->when; pair && *pair; pair += 2)
        if (has_word(schema, key, section, pair[0]))
            return pair[1];
    return key->fallback;
}
