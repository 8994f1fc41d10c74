/* From commands.yaml: the completion for bash. */
#include "schemas/generator/commands.h"

#include <string.h>

static const char *choices_for(const char *words, const struct dump_words *dump)
{
    return strcmp(words, "profiles") == 0  ? "$(\"$program\" check --list | cut -d' ' -f1)"
           : strcmp(words, "formats") == 0 ? dump->formats
           : strcmp(words, "styles") == 0  ? dump->styles
                                           : words;
}

/* Each pattern is for the verb, the word before, and the word that is being typed. */
static void write_verb(FILE *out, const struct command *verb, const struct dump_words *words)
{
    const yaml_node_t *option;
    for (size_t i = 0; (option = command_option(verb, i)); i++) {
        if (!source_find(option, "value"))
            continue;
        fprintf(out, "    \"%s --%s \"*", verb->word, source_need_text(option, "name"));
        if (source_find(option, "letter"))
            fprintf(out, " | \"%s -%s \"*", verb->word, source_need_text(option, "letter"));
        fprintf(out, ") choices=\"%s\" ;;\n",
                choices_for(source_text_or(option, "words", ""), words));
    }
    fprintf(out, "    \"%s \"*\" -\"*) choices=\"", verb->word);
    for (size_t i = 0; (option = command_option(verb, i)); i++)
        fprintf(out, "--%s ", source_need_text(option, "name"));
    fputs("--help\" ;;\n", out);
    if (strcmp(source_text_or(verb->node, "takes", ""), "process") == 0)
        fprintf(
            out,
            "    \"%s \"*) choices=$(\"$program\" status 2>/dev/null | grep -oE '^[0-9]+') ;;\n",
            verb->word);
}

void emit_completion(FILE *out, const yaml_node_t *programs, const struct dump_words *words)
{
    struct command verb;
    fputs("# Generated from schemas/commands.yaml.\n# shellcheck shell=bash\n\n_graphtap() {\n"
          "    local word=${COMP_WORDS[COMP_CWORD]} program=${COMP_WORDS[0]} choices=\n"
          "    local place=\"${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD - 1]} $word\"\n"
          "    [[ \" ${COMP_WORDS[*]:0:COMP_CWORD - 1} \" == *\" -- \"* ]] && place=argument\n"
          "    ((COMP_CWORD == 1)) && place=verb\n"
          "    case $place in\n"
          "    *\" -- \"*) choices=$(compgen -c -- \"$word\") ;;\n"
          "    verb) choices=\"",
          out);
    for (size_t place = 1; command_at(programs, 0, place, &verb); place++)
        fprintf(out, "%s ", verb.word);
    fputs("\" ;;\n", out);
    for (size_t place = 1; command_at(programs, 0, place, &verb); place++)
        write_verb(out, &verb, words);
    fputs("    esac\n    mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- "
          "\"$word\")\n}\n\ncomplete -o default -F _graphtap graphtap\n",
          out);
}
