/* What the emitters of commands.yaml share. */
#pragma once

#include "schemas/generator/emit.h"

/* A program, or one of its verbs. */
struct command {
    const yaml_node_t *node;
    const char *word; /* "run" */
    char name[64];    /* "graphtap run" */
};

/* Place 0 is the program itself, and its verbs follow. False past the last. */
static inline bool command_at(const yaml_node_t *programs, size_t program, size_t place,
                              struct command *out)
{
    const yaml_node_t *own = source_value(programs, program), *verbs = source_find(own, "verbs");
    if (place > source_count(verbs))
        return false;
    *out = (struct command){.node = place ? source_value(verbs, place - 1) : own,
                            .word = place ? source_key(verbs, place - 1)
                                          : source_key(programs, program)};
    snprintf(out->name, sizeof out->name, "%s%s%s", source_key(programs, program), place ? " " : "",
             place ? out->word : "");
    return true;
}

/* Its own options come before its filters. NULL past the last. */
static inline const yaml_node_t *command_option(const struct command *command, size_t index)
{
    const yaml_node_t *own = source_find(command->node, "options"),
                      *filters = source_find(command->node, "filters");
    return index < source_count(own) ? source_item(own, index)
           : index - source_count(own) < source_count(filters)
               ? source_item(filters, index - source_count(own))
               : NULL;
}

struct option_form {
    char text[64];
};

/* "-o, --output DIR"; `no_letter` stands in place of a missing short form. */
static inline struct option_form option_form_of(const yaml_node_t *option, const char *no_letter)
{
    struct option_form form;
    const char *letter = source_text_or(option, "letter", NULL),
               *value = source_text_or(option, "value", "");
    snprintf(form.text, sizeof form.text, "%s%s%s--%s%s%s", letter ? "-" : no_letter,
             letter ? letter : "", letter ? ", " : "", source_need_text(option, "name"),
             *value ? " " : "", value);
    return form;
}

/* The caller frees the text. */
char *help_of(const struct command *command);
void emit_man_page(FILE *out, const yaml_node_t *programs, size_t program);

/* Those of profile.yaml, with spaces between them. */
struct dump_words {
    char formats[512], styles[512];
};

/* For the first program. */
void emit_completion(FILE *out, const yaml_node_t *programs, const struct dump_words *words);
