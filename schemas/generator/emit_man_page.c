/* From commands.yaml: a program's man page. */
#include "schemas/generator/commands.h"

/* The text continues a line, and ends it. */
static void write_text(FILE *out, const char *before, const char *text)
{
    fprintf(out, "%s\\&", before);
    for (; *text; text++)
        fprintf(out, "%s%c", *text == '-' ? "\\" : "", *text);
    fputc('\n', out);
}

static void write_entry(FILE *out, const char *term, const char *meaning)
{
    write_text(out, ".TP\n.B ", term);
    write_text(out, "", meaning);
}

static void write_usage(FILE *out, const struct command *command)
{
    const yaml_node_t *usage = source_need(command->node, "usage");
    for (size_t i = 0; i < source_count(usage); i++) {
        fprintf(out, "%s.B %s\n", i ? ".br\n" : "", command->name);
        write_text(out, "", source_text(source_item(usage, i)));
    }
}

static void write_description(FILE *out, const struct command *command)
{
    const yaml_node_t *option, *example = source_need(command->node, "example");
    write_text(out, "", source_need_text(command->node, "doc"));
    for (size_t i = 0; (option = command_option(command, i)); i++)
        write_entry(out, option_form_of(option, "").text, source_need_text(option, "doc"));
    fputs(".PP\nExample:\n.RS\n.nf\n", out);
    for (size_t i = 0; i < source_count(example); i++)
        write_text(out, "", source_text(source_item(example, i)));
    fputs(".fi\n.RE\n", out);
}

void emit_man_page(FILE *out, const yaml_node_t *programs, size_t program)
{
    struct command own, verb;
    command_at(programs, program, 0, &own);
    fprintf(out, ".TH %s %s\n.SH NAME\n%s \\- %s\n.SH SYNOPSIS\n", source_upper(own.name),
            source_need_text(own.node, "section"), own.name, source_need_text(own.node, "purpose"));
    write_usage(out, &own);
    fputs(".SH DESCRIPTION\n", out);
    write_description(out, &own);
    for (size_t place = 1; command_at(programs, program, place, &verb); place++) {
        fprintf(out, "%s.SS %s\n", place == 1 ? ".SH VERBS\n" : "", verb.word);
        write_usage(out, &verb);
        fputs(".PP\n", out);
        write_description(out, &verb);
    }
    const yaml_node_t *lists = source_need(own.node, "lists");
    for (size_t i = 0; i < source_count(lists); i++) {
        const yaml_node_t *list = source_value(lists, i);
        fprintf(out, ".SH %s\n", source_key(lists, i));
        for (size_t k = 0; k < source_count(list); k++)
            write_entry(out, source_key(list, k), source_text(source_value(list, k)));
    }
}
