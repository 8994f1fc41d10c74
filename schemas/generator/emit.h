/* The emitters, and the pieces of C and Markdown that they share. */
#pragma once

#include "schemas/generator/source.h"

/* Both end the generator if they fail. */
FILE *emit_create(const char *folder, const char *stem, const char *suffix);
void emit_close(FILE *file, const char *folder);

/* Writes `text` as a C string literal. */
void emit_literal(FILE *out, const char *text);
/* Writes the scalars of `list` as Markdown code, with commas between. */
void emit_code_list(FILE *out, const yaml_node_t *list);
/* Writes `enum NAME` with a count, and a table `NAME_names`. */
void emit_enum(FILE *header, FILE *code, const char *name, const yaml_node_t *words);

struct outputs {
    FILE *header, *code, *page;
    const char *folder;
};

void emit_records(const char *folder, const struct outputs *out);
void emit_commands(const char *folder, const struct outputs *out);
void emit_fields(const char *folder, const struct outputs *out);
void emit_profile(const char *folder, const struct outputs *out);
