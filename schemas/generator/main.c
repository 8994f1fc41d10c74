/* Turns each schema into a C header, a C file and a reference page. */
#include "schemas/generator/emit.h"

static const struct {
    const char *schema, *stem;
    void (*emit)(const char *folder, const struct outputs *out);
} emitters[] = {
    {"records.yaml", "records", emit_records},
    {"fields.yaml", "fields", emit_fields},
    {"profile.yaml", "profile_keys", emit_profile},
    {"commands.yaml", "commands", emit_commands},
};

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s SCHEMA_FOLDER OUTPUT_FOLDER\n", argv[0]);
        return 2;
    }
    for (size_t i = 0; i < sizeof emitters / sizeof *emitters; i++) {
        const char *stem = emitters[i].stem, *schema = emitters[i].schema;
        struct outputs out = {emit_create(argv[2], stem, "h"), emit_create(argv[2], stem, "c"),
                              emit_create(argv[2], stem, "md"), argv[2]};
        fprintf(out.header, "/* Generated from schemas/%s. */\n#pragma once\n\n", schema);
        fprintf(out.code, "/* Generated from schemas/%s. */\n#include \"schemas/%s.h\"\n\n", schema,
                stem);
        fprintf(out.page, "<!-- Generated from schemas/%s by `./dev docs`. -->\n", schema);
        emitters[i].emit(argv[1], &out);
        source_close();
        emit_close(out.header, argv[2]);
        emit_close(out.code, argv[2]);
        emit_close(out.page, argv[2]);
    }
    return 0;
}
