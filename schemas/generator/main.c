/* Turns each schema into a C header, a C file and a reference page. */
#include "schemas/generator/emit.h"

#include <limits.h>
#include <stdlib.h>

static const struct {
    const char *schema, *stem;
    void (*emit)(const char *folder, const struct outputs *out);
} emitters[] = {
    {"records.yaml", "records", emit_records},
    {"fields.yaml", "fields", emit_fields},
    {"profile.yaml", "profile_keys", emit_profile},
};

static FILE *create(const char *folder, const char *stem, const char *suffix)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s%s", folder, stem, suffix);
    FILE *file = fopen(path, "we");
    if (!file) {
        perror(path);
        exit(1);
    }
    return file;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s SCHEMA_FOLDER OUTPUT_FOLDER\n", argv[0]);
        return 2;
    }
    for (size_t i = 0; i < sizeof emitters / sizeof *emitters; i++) {
        const char *stem = emitters[i].stem, *schema = emitters[i].schema;
        struct outputs out = {create(argv[2], stem, ".h"), create(argv[2], stem, ".c"),
                              create(argv[2], stem, ".md")};
        fprintf(out.header, "/* Generated from schemas/%s. */\n#pragma once\n\n", schema);
        fprintf(out.code, "/* Generated from schemas/%s. */\n#include \"schemas/%s.h\"\n\n", schema,
                stem);
        fprintf(out.page, "<!-- Generated from schemas/%s by `./dev docs`. -->\n", schema);
        emitters[i].emit(argv[1], &out);
        source_close();
        if (fclose(out.header) | fclose(out.code) | fclose(out.page)) {
            perror(argv[2]);
            return 1;
        }
    }
    return 0;
}
