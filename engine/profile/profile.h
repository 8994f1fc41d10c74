/* Profiles, read against schemas/profile.yaml. A loaded profile has every default filled in. */
#pragma once

#include "schemas/profile_keys.h"

#include <stdio.h>

/* `name_or_path` is a built-in profile's name, or else a file. Every mistake is written to `errors`
 * as a line "file:line:column: cause", and gives -EINVAL. */
int profile_load(const char *name_or_path, FILE *errors, struct profile **out);
/* With no `origin`, it can extend only built-in profiles. */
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

static inline bool format_holds_one_graph(enum format format)
{
    return format == FORMAT_DOT || format == FORMAT_SVG || format == FORMAT_TEXT ||
           format == FORMAT_GGML;
}

static inline bool format_is_binary(enum format format)
{
    return format == FORMAT_GGML || format == FORMAT_PERFETTO || format == FORMAT_PPROF;
}

static inline bool format_has_style(enum format format, enum style style)
{
    return style == STYLE_FOLDED || style == STYLE_SSA || style == STYLE_TABLE
               ? format == FORMAT_TEXT
               : format == FORMAT_DOT || format == FORMAT_SVG;
}

/* The most that any of its ggml dumps allows; 0 if it has none. */
uint64_t profile_contents_bytes(const struct profile *profile);

/* Whether the text matches any of the patterns. */
bool patterns_match(const struct pattern_list *patterns, const char *text);

/* A JSON Schema of profiles, for editors. */
void profile_write_schema(FILE *out);

/* The first dump of this format, or NULL. */
const struct profile_dump *profile_find_dump(const struct profile *profile, enum format format);
