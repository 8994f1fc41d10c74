/* Loads a profile from a text, a file or a built-in name, and first the profiles that it extends.
 */
#include "engine/base/escape.h"
#include "engine/base/scope.h"
#include "engine/profile/profile.h"
#include "engine/profile/sections.h"
#include "engine/profile/spelling.h"

#include <libgen.h>

enum { EXTENDS_MAX = 16, BUILTINS_MAX = 32 };

/* The profiles that are being loaded, innermost first. */
struct chain {
    const char *origin;   /* NULL for a text that is no file, and so may extend none */
    const char *identity; /* a built-in's name, or a file's real path */
    const struct chain *outer;
    size_t depth;
};

static int load_text(const struct chain *chain, const char *text, size_t size, FILE *errors,
                     struct profile **out);

const struct builtin_profile *profile_builtin(const char *name)
{
    for (const struct builtin_profile *builtin = builtin_profiles; builtin->name; builtin++)
        if (strcmp(builtin->name, name) == 0)
            return builtin;
    return NULL;
}

static int read_file(const char *path, char **text, size_t *size)
{
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    if (!file)
        return -errno;
    *text = heap_new(PROFILE_BYTES_MAX + 1, 1);
    *size = fread(*text, 1, PROFILE_BYTES_MAX + 1, file);
    return ferror(file) ? -errno : 0;
}

static char *advice_for(const char *name)
{
    const char *names[BUILTINS_MAX + 1] = {0};
    for (size_t i = 0; i < BUILTINS_MAX && builtin_profiles[i].name; i++)
        names[i] = builtin_profiles[i].name;
    AUTO_FREE char *advice = spelling_advice(name, names);
    return strpbrk(name, "./") ? heap_text("")
                               : heap_format("; it is no built-in one either; %s", advice);
}

static bool is_in(const struct chain *chain, const char *identity)
{
    while (chain && !(chain->identity && strcmp(chain->identity, identity) == 0))
        chain = chain->outer;
    return chain != NULL;
}

/* Gives NULL for a base that cannot be had. Its own mistakes go to `errors`. */
// NOLINTNEXTLINE(misc-no-recursion): EXTENDS_MAX bounds it
static struct profile *load_base(const struct chain *chain, struct reader *reader,
                                 const yaml_node_t *node, FILE *errors)
{
    const char *name = reader_scalar(reader, node, "extends", "one profile's name or path");
    if (!name)
        return NULL;
    const struct builtin_profile *builtin = profile_builtin(name);
    AUTO_FREE char *own_path = heap_text(chain->origin ? chain->origin : ""), *text = NULL;
    AUTO_FREE char *path = builtin || *name == '/' || !strchr(own_path, '/')
                               ? heap_text(name)
                               : heap_format("%s/%s", dirname(own_path), name);
    AUTO_FREE char *real_path = builtin || !chain->origin ? NULL : realpath(path, NULL);
    struct chain inner = {path, real_path ? real_path : path, chain, chain->depth + 1};
    size_t size = builtin ? strlen(builtin->text) : 0;
    int result = builtin ? 0 : chain->origin ? read_file(path, &text, &size) : -EPERM;
    AUTO_FREE char *advice = advice_for(name);

    struct profile *base = NULL;
    if (result < 0)
        reader_complain(reader, node->start_mark, "cannot read \"%.200s\": %s%s", path,
                        strerror(-result), advice);
    else if (is_in(chain, inner.identity))
        reader_complain(reader, node->start_mark,
                        "a cycle of \"extends\": \"%.200s\" leads back to this profile", path);
    else if (inner.depth > EXTENDS_MAX)
        reader_complain(reader, node->start_mark, "\"extends\" goes more than %d deep",
                        EXTENDS_MAX);
    else
        load_text(&inner, builtin ? builtin->text : text, size, errors, &base);
    return base;
}

// NOLINTNEXTLINE(misc-no-recursion): likewise
static int load_text(const struct chain *chain, const char *text, size_t size, FILE *errors,
                     struct profile **out)
{
    struct reader reader;
    struct profile *profile = NULL;
    bool has_base = true;
    if (reader_init(&reader, text, size)) {
        const yaml_node_t *root = yaml_document_get_root_node(&reader.document);
        struct entries entries;
        if (!root || reader_is_null(root))
            reader_complain(&reader, (yaml_mark_t){0},
                            "the profile is empty; \"version: 1\" alone gives the defaults");
        if (!reader_entries(&reader, root, "a profile", &entries))
            entries.count = 0;
        const struct entry *extends = entries_find(&entries, "extends"),
                           *dumps = entries_find(&entries, "dumps");
        struct profile *base = extends ? load_base(chain, &reader, extends->value, errors) : NULL;
        has_base = base || !extends;
        profile = base ? base : heap_new(1, sizeof *profile);
        sections_read_profile(&reader, root, base != NULL, profile);
        if (dumps)
            rules_check_dumps(&reader, profile, dumps->value);
    }
    bool valid = !reader.mistakes.count && has_base;
    reader_report(&reader, chain->origin ? chain->origin : "the profile", errors);
    reader_fini(&reader);
    if (!valid) {
        profile_free(profile);
        return -EINVAL;
    }
    *out = profile;
    return 0;
}

int profile_load_text(const char *origin, const char *text, size_t size, FILE *errors,
                      struct profile **out)
{
    return load_text(&(struct chain){origin}, text, size, errors, out);
}

int profile_load(const char *name_or_path, FILE *errors, struct profile **out)
{
    const struct builtin_profile *builtin = profile_builtin(name_or_path);
    if (builtin)
        return load_text(&(struct chain){builtin->name, builtin->name}, builtin->text,
                         strlen(builtin->text), errors, out);

    AUTO_FREE char *text = NULL, *real_path = realpath(name_or_path, NULL);
    size_t size = 0;
    int result = read_file(name_or_path, &text, &size);
    if (result == 0)
        return load_text(&(struct chain){name_or_path, real_path}, text, size, errors, out);
    AUTO_FREE char *advice = advice_for(name_or_path);
    escape_write(errors, name_or_path, ESCAPE_PLAIN);
    fprintf(errors, ": cannot read the profile: %s%s\n", strerror(-result),
            result == -ENOENT ? advice : "");
    return result;
}
