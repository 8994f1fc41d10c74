/* Keys whose presence or default depends on the words that earlier keys of their section have. */
#pragma once

#include "schemas/profile_types.h"

static inline void *key_member(const struct key_schema *key, const void *section)
{
    return (char *)section + key->offset;
}

bool key_applies(const struct section_schema *schema, const struct key_schema *key,
                 const void *section);

/* As YAML text; NULL if there is none. */
const char *key_default(const struct section_schema *schema, const struct key_schema *key,
                        const void *section);

/* Frees what the key's member holds, and leaves it empty. */
void key_clear(const struct key_schema *key, void *member);
