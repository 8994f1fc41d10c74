/* From commands.yaml: the text of --help. */
#include "schemas/generator/commands.h"

#include <stdlib.h>
#include <string.h>

enum { WIDTH = 80 };

/* The line has reached `indent` already. */
static void write_wrapped(FILE *out, const char *text, int indent)
{
    for (int column = indent, length; *text; text += length + (text[length] == ' ')) {
        length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > WIDTH)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        column += fprintf(out, "%s%.*s", column > indent ? " " : "", length, text);
    }
    fputc('\n', out);
}

static void write_options(FILE *out, const yaml_node_t *options, const char *heading)
{
    int width = 0;
    for (size_t i = 0; i < source_count(options); i++) {
        int own = (int)strlen(option_form_of(source_item(options, i), "    ").text);
        width = own > width ? own : width;
    }
    fputs(options ? heading : "", out);
    for (size_t i = 0; i < source_count(options); i++) {
        const yaml_node_t *option = source_item(options, i);
        write_wrapped(out, source_need_text(option, "doc"),
                      fprintf(out, "  %-*s  ", width, option_form_of(option, "    ").text));
    }
}

char *help_of(const struct command *command)
{
    const yaml_node_t *usage = source_need(command->node, "usage"),
                      *verbs = source_find(command->node, "verbs"),
                      *example = source_need(command->node, "example");
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        abort();
    for (size_t i = 0; i < source_count(usage); i++)
        write_wrapped(out, source_text(source_item(usage, i)),
                      fprintf(out, "%-7s%s ", i ? "" : "usage:", command->name));
    fputc('\n', out);
    write_wrapped(out, source_need_text(command->node, "doc"), 0);
    for (size_t i = 0; i < source_count(verbs); i++)
        fprintf(out, "%s  %-9s %s\n", i ? "" : "\n", source_key(verbs, i),
                source_need_text(source_value(verbs, i), "purpose"));
    write_options(out, source_find(command->node, "options"), "\n");
    write_options(out, source_find(command->node, "filters"), "\nfilters:\n");
    fputs("\nexample:\n", out);
    for (size_t i = 0; i < source_count(example); i++)
        fprintf(out, "  %s\n", source_text(source_item(example, i)));
    fclose(out);
    return text;
}
