/* From profile.yaml and profiles/: a struct and a table of keys for each section, the text of the
 * built-in profiles, and the reference page. */
#include "schemas/generator/emit.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *type, *c_type, *prose;
} types[] = {
    {"flag", "bool", "yes or no"},
    {"integer", "uint64_t", "whole number"},
    {"size", "uint64_t", "size"},
    {"duration", "uint64_t", "time, in ns unless it has a unit"},
    {"words", "unsigned", "any of "},
    {"word", "unsigned", ""},
    {"text", "char *", "text"},
    {"patterns", "struct pattern_list", "patterns"},
    {"fields", "struct field_list", "[fields](fields.md)"},
    {"selection", "struct selection", "field: patterns"},
    {"section", "struct profile_", "mapping"},
    {"sections", "struct section_list", "list"},
};

static size_t type_of(const yaml_node_t *key)
{
    const char *type = source_need_text(key, "type");
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strcmp(types[i].type, type) == 0)
            return i;
    source_fail(key, "unknown type", type);
}

static void emit_struct(FILE *header, const char *name, const yaml_node_t *keys)
{
    fprintf(header, "struct %s {\n", name);
    for (size_t i = 0; i < source_count(keys); i++) {
        const yaml_node_t *key = source_value(keys, i);
        size_t type = type_of(key);
        bool nested = strcmp(types[type].type, "section") == 0;
        fprintf(header, "    %s%s %s;\n", types[type].c_type,
                nested ? source_need_text(key, "of") : "", source_key(keys, i));
    }
    fprintf(header, "};\nextern const struct section_schema %s_schema;\n\n", name);
}

/* A list's items, or a mapping's keys and values in turn. */
static void emit_strings(FILE *code, const char *member, const yaml_node_t *node)
{
    if (!node)
        return;
    fprintf(code, ", .%s = (const char *const[]){", member);
    for (size_t i = 0; i < source_count(node); i++) {
        bool paired = node->type == YAML_MAPPING_NODE;
        if (paired)
            fprintf(code, "\"%s\", ", source_key(node, i));
        emit_literal(code, source_text(paired ? source_value(node, i) : source_item(node, i)));
        fputs(", ", code);
    }
    fputs("NULL}", code);
}

static void emit_key(FILE *code, const char *section, const char *name, const yaml_node_t *key)
{
    fprintf(code, "    {\"%s\", KEY_%s, offsetof(struct %s, %s), %s, %s, %s", name,
            source_upper(source_need_text(key, "type")), section, name,
            source_text_or(key, "required", "false"), source_text_or(key, "min", "0"),
            source_text_or(key, "max", "UINT32_MAX"));
    fputs(", .fallback = ", code);
    if (source_find(key, "default"))
        emit_literal(code, source_need_text(key, "default"));
    else
        fputs("NULL", code);
    if (source_find(key, "words"))
        fprintf(code, ", .words = %s_names", name);
    if (source_find(key, "of"))
        fprintf(code, ", .section = &profile_%s_schema", source_need_text(key, "of"));
    emit_strings(code, "only", source_find(key, "only"));
    emit_strings(code, "when", source_find(key, "when"));
    fputs(", .doc = ", code);
    emit_literal(code, source_need_text(key, "doc"));
    fputs("},\n", code);
}

static void emit_page_row(FILE *page, const char *name, const yaml_node_t *key)
{
    const yaml_node_t *when = source_find(key, "when"), *only = source_find(key, "only");
    fprintf(page, "| `%s` | %s", name, types[type_of(key)].prose);
    emit_code_list(page, source_find(key, "words"));
    if (source_find(key, "min"))
        fprintf(page, ", from %s", source_need_text(key, "min"));
    if (source_find(key, "max"))
        fprintf(page, " to %s", source_need_text(key, "max"));
    fputs(source_find(key, "required") ? " | required" : " | ", page);

    for (size_t i = 0; i < source_count(when); i++)
        fprintf(page, "%s%s: `%s`", i ? "; " : "", source_key(when, i),
                source_text(source_value(when, i)));
    if (source_find(key, "default"))
        fprintf(page, "%s`%s`", when ? "; else " : "", source_need_text(key, "default"));
    fprintf(page, " | %s%s", source_need_text(key, "doc"), only ? " For " : "");
    emit_code_list(page, only);
    fputs(only ? ". |\n" : " |\n", page);
}

static void emit_section(const struct outputs *out, const char *word, const yaml_node_t *section)
{
    const yaml_node_t *keys = source_need(section, "keys");
    char name[128] = "profile";
    if (strcmp(word, "profile") != 0)
        snprintf(name, sizeof name, "profile_%s", word);

    for (size_t i = 0; i < source_count(keys); i++) {
        const yaml_node_t *words = source_find(source_value(keys, i), "words");
        if (words)
            emit_enum(out->header, out->code, source_key(keys, i), words);
    }
    emit_struct(out->header, name, keys);
    fprintf(out->code, "static const struct key_schema %s_keys[] = {\n", name);
    for (size_t i = 0; i < source_count(keys); i++)
        emit_key(out->code, name, source_key(keys, i), source_value(keys, i));
    fprintf(out->code,
            "};\nconst struct section_schema %s_schema = {sizeof(struct %s), %zu, %s_keys};\n\n",
            name, name, source_count(keys), name);
}

static void emit_page(FILE *page, const yaml_node_t *sections)
{
    fputs("# Profile keys\n\n[Profiles](../profiles.md) has examples.\n", page);
    for (size_t i = source_count(sections); i-- > 0;) {
        const yaml_node_t *section = source_value(sections, i);
        const yaml_node_t *keys = source_need(section, "keys");
        fprintf(page, "\n## `%s`\n\n%s\n\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n",
                source_key(sections, i), source_need_text(section, "doc"));
        for (size_t k = 0; k < source_count(keys); k++)
            emit_page_row(page, source_key(keys, k), source_value(keys, k));
    }
}

static void emit_builtin(FILE *code, const char *path)
{
    const char *name = strrchr(path, '/') + 1;
    FILE *file = fopen(path, "re");
    if (!file) {
        perror(path);
        exit(1);
    }
    fprintf(code, "    {\"%.*s\",", (int)strcspn(name, "."), name);
    for (char line[1024]; fgets(line, sizeof line, file);) {
        fputs("\n     ", code);
        emit_literal(code, line);
    }
    fputs("},\n", code);
    fclose(file);
}

static void emit_builtins(const char *folder, const struct outputs *out)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/profiles", folder);
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, alphasort);

    fputs("extern const struct builtin_profile builtin_profiles[]; /* ends with NULLs */\n",
          out->header);
    fputs("const struct builtin_profile builtin_profiles[] = {\n", out->code);
    for (int i = 0; i < count; i++) {
        snprintf(path, sizeof path, "%s/profiles/%s", folder, entries[i]->d_name);
        if (fnmatch("*.yaml", entries[i]->d_name, FNM_PERIOD) == 0)
            emit_builtin(out->code, path);
        free(entries[i]);
    }
    fputs("    {NULL, NULL},\n};\n", out->code);
    free(entries);
}

void emit_profile(const char *folder, const struct outputs *out)
{
    const yaml_node_t *sections = source_need(source_open(folder, "profile.yaml"), "sections");
    fputs("#include \"schemas/profile_types.h\"\n\n", out->header);
    for (size_t i = 0; i < source_count(sections); i++)
        emit_section(out, source_key(sections, i), source_value(sections, i));
    emit_builtins(folder, out);
    emit_page(out->page, sections);
}
