/* The three emitters, and the pieces of C and Markdown that they share. */
#pragma once

#include "schemas/generator/source.h"

/* Writes `text` as a C string literal. */
void emit_literal(FILE *out, const char *text);
/* Writes the scalars of `list` as Markdown code, with commas between. */
void emit_code_list(FILE *out, const yaml_node_t *list);
/* Writes `enum NAME` with a count, and a table `NAME_names`. */
void emit_enum(FILE *header, FILE *code, const char *name, const yaml_node_t *words);

struct outputs {
    FILE *header, *code, *page;
};

void emit_records(const char *folder, const struct outputs *out);
void emit_fields(const char *folder, const struct outputs *out);
void emit_profile(const char *folder, const struct outputs *out);
