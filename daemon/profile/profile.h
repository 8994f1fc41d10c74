/* Profiles, read against schemas/profile.yaml. A loaded profile has every default filled in. */
#pragma once

#include "schemas/profile_keys.h"

#include <stdio.h>

/* `name_or_path` is a built-in profile's name, or else a file. Every mistake is written to `errors`
 * as a line "file:line:column: cause", and gives -EINVAL. */
int profile_load(const char *name_or_path, FILE *errors, struct profile **out);
int profile_load_text(const char *origin, const char *text, size_t size, FILE *errors,
                      struct profile **out);
void profile_free(struct profile *profile);

static inline void profile_release(struct profile **profile)
{
    profile_free(*profile);
}

/* NULL if there is none of that name. */
const struct builtin_profile *profile_builtin(const char *name);

/* YAML that loads as the same profile, whatever the defaults may become. The caller frees it. */
char *profile_print(const struct profile *profile);

static inline const struct profile_dump *profile_dump_at(const struct profile *profile,
                                                         size_t index)
{
    return (const struct profile_dump *)profile->dumps.items + index;
}

/* The first dump of this format, or NULL. */
const struct profile_dump *profile_find_dump(const struct profile *profile, enum format format);
