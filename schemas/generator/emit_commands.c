/* From commands.yaml: each command's table for getopt_long(), and the reference page. It also has
 * the man pages and the completion written. */
#include "schemas/generator/commands.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_LONG_ONLY = 256, NAMES_MAX = 256 };

/* Options of one name share a constant, which is their letter if they have one. */
static void emit_constant(FILE *header, const yaml_node_t *option)
{
    static const char *names[NAMES_MAX];
    static int count;
    const char *name = source_need_text(option, "name"),
               *letter = source_text_or(option, "letter", NULL);
    for (int i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return;
    if (count == NAMES_MAX)
        source_fail(option, "too many options at", name);
    fprintf(header, "enum { OPTION_%s = %d };\n", source_upper(name),
            letter ? *letter : FIRST_LONG_ONLY + count);
    names[count++] = name;
}

static void emit_command(const struct outputs *out, const struct command *command)
{
    const yaml_node_t *option;
    char *help = help_of(command);
    fprintf(out->page, "\n## `%s`\n\n```\n%s```\n", command->name, help);
    fprintf(out->header, "extern const struct command_line command_%s;\n", command->word);
    fprintf(out->code, "const struct command_line command_%s = {\"%s\",\n    ", command->word,
            command->name);
    emit_literal(out->code, help);
    free(help);
    fprintf(out->code, ",\n    \"%s:h",
            strcmp(source_text_or(command->node, "takes", ""), "command") == 0 ? "+" : "");
    for (size_t i = 0; (option = command_option(command, i)); i++)
        if (source_find(option, "letter"))
            fprintf(out->code, "%s%s", source_need_text(option, "letter"),
                    source_find(option, "value") ? ":" : "");
    fputs("\",\n    (const struct option[]){\n", out->code);
    for (size_t i = 0; (option = command_option(command, i)); i++) {
        const char *name = source_need_text(option, "name");
        emit_constant(out->header, option);
        fprintf(out->code, "        {\"%s\", %s_argument, 0, OPTION_%s},\n", name,
                source_find(option, "value") ? "required" : "no", source_upper(name));
    }
    fputs("        {\"help\", no_argument, 0, OPTION_HELP},\n        {0}}};\n\n", out->code);
}

static void join_words(char *text, size_t room, const yaml_node_t *key)
{
    const yaml_node_t *words = source_need(key, "words");
    for (size_t i = 0; i < source_count(words); i++)
        snprintf(text + strlen(text), room - strlen(text), "%s ",
                 source_text(source_item(words, i)));
}

void emit_commands(const char *folder, const struct outputs *out)
{
    struct dump_words words = {0};
    const yaml_node_t *keys = source_need(
        source_need(source_need(source_open(folder, "profile.yaml"), "sections"), "dump"), "keys");
    join_words(words.formats, sizeof words.formats, source_need(keys, "format"));
    join_words(words.styles, sizeof words.styles, source_need(keys, "style"));
    source_close();

    const yaml_node_t *programs = source_need(source_open(folder, "commands.yaml"), "programs");
    fputs("#include \"schemas/command.h\"\n\nenum { OPTION_HELP = 'h' };\n", out->header);
    fputs("# Options\n\nThis is what each command prints for `--help`. [Commands](../commands.md) "
          "explains them.\n",
          out->page);
    for (size_t i = 0; i < source_count(programs); i++) {
        struct command command;
        for (size_t place = 0; command_at(programs, i, place, &command); place++)
            emit_command(out, &command);
        FILE *page = emit_create(out->folder, source_key(programs, i),
                                 source_need_text(source_value(programs, i), "section"));
        emit_man_page(page, programs, i);
        emit_close(page, out->folder);
    }
    FILE *completion = emit_create(out->folder, "completion", "bash");
    emit_completion(completion, programs, &words);
    emit_close(completion, out->folder);
}
