#include "schemas/generator/emit.h"

#include <limits.h>
#include <stdlib.h>

FILE *emit_create(const char *folder, const char *stem, const char *suffix)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.%s", folder, stem, suffix);
    FILE *file = fopen(path, "we");
    if (!file) {
        perror(path);
        exit(1);
    }
    return file;
}

void emit_close(FILE *file, const char *folder)
{
    if (fclose(file) == 0)
        return;
    perror(folder);
    exit(1);
}

void emit_literal(FILE *out, const char *text)
{
    fputc('"', out);
    for (; *text; text++) {
        if (*text == '\n')
            fputs("\\n", out);
        else if (*text == '"' || *text == '\\')
            fprintf(out, "\\%c", *text);
        else
            fputc(*text, out);
    }
    fputc('"', out);
}

void emit_code_list(FILE *out, const yaml_node_t *list)
{
    for (size_t i = 0; i < source_count(list); i++)
        fprintf(out, "%s`%s`", i ? ", " : "", source_text(source_item(list, i)));
}

void emit_enum(FILE *header, FILE *code, const char *name, const yaml_node_t *words)
{
    fprintf(header, "enum %s {\n", name);
    fprintf(code, "const char *const %s_names[] = {", name);
    for (size_t i = 0; i < source_count(words); i++) {
        const char *word = source_text(source_item(words, i));
        fprintf(header, "    %s_%s,\n", source_upper(name), source_upper(word));
        fprintf(code, "\"%s\", ", word);
    }
    fprintf(header, "    %s_COUNT\n};\n", source_upper(name));
    fprintf(header, "extern const char *const %s_names[]; /* ends with NULL */\n\n", name);
    fputs("NULL};\n", code);
}
