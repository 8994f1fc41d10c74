#include "engine/profile/reader.h"

#include "engine/base/escape.h"
#include "engine/base/scope.h"
#include "engine/profile/spelling.h"
#include "schemas/wire.h"

#include <stdarg.h>

enum { MISTAKES_MAX = 100 };

void reader_complain(struct reader *reader, yaml_mark_t place, const char *format, ...)
{
    char message[1024] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    EACH_ITEM (known, reader->mistakes) /* an alias brings us to one place again */
        if (known->place.index == place.index && strcmp(known->message, message) == 0)
            return;
    if (reader->mistakes.count < MISTAKES_MAX)
        LIST_APPEND(reader->mistakes, (struct mistake){place, heap_text(message)});
}

void reader_complain_unknown(struct reader *reader, const yaml_node_t *node, const char *what,
                             const char *const *words)
{
    AUTO_FREE char *advice = spelling_advice(text_of(node), words);
    reader_complain(reader, node->start_mark, "unknown %s \"%.80s\"; %s", what, text_of(node),
                    advice);
}

/* Errors in the encoding come with a byte offset alone. */
static yaml_mark_t mark_at(const char *text, size_t offset)
{
    yaml_mark_t mark = {.index = offset};
    for (size_t i = 0; i < offset; i++) {
        mark.column = text[i] == '\n' ? 0 : mark.column + 1;
        mark.line += text[i] == '\n';
    }
    return mark;
}

/* The rest of the line from `place` on. */
static struct span line_from(const char *text, size_t size, yaml_mark_t place)
{
    size_t at = 0, end;
    for (size_t line = 0; at < size && line < place.line; at++)
        line += text[at] == '\n';
    at = at + place.column < size ? at + place.column : size;
    for (end = at; end < size && text[end] != '\n' && text[end] != '\r';)
        end++;
    return (struct span){(const uint8_t *)text + at, end - at};
}

static void complain_of_syntax(struct reader *reader, const yaml_parser_t *parser, const char *text,
                               size_t size)
{
    const char *problem = parser->problem ? parser->problem : "out of memory";
    struct span rest = line_from(text, size, parser->problem_mark);
    const char *hard_space = memmem(text, size, "\xc2\xa0", 2);
    if (parser->error == YAML_READER_ERROR)
        reader_complain(
            reader, mark_at(text, parser->problem_offset < size ? parser->problem_offset : size),
            "%s; a profile is UTF-8 or UTF-16 text", problem);
    else if (rest.size && rest.data[0] == '\t')
        reader_complain(reader, parser->problem_mark, "a tab cannot indent YAML; use spaces");
    else if (hard_space)
        reader_complain(reader, mark_at(text, (size_t)(hard_space - text)),
                        "a non-breaking space is no space to YAML; use a plain one");
    else if (strstr(problem, "cannot start any token"))
        reader_complain(reader, parser->problem_mark,
                        "\"%.*s\" is not YAML; remove it or put quotes around it",
                        (int)(rest.size < 40 ? rest.size : 40), (const char *)rest.data);
    else if (parser->context && (strstr(parser->context, "alias") || strstr(problem, "alias")))
        reader_complain(reader, parser->context_mark,
                        "bad alias; put quotes around a pattern that starts with *");
    else if (parser->context)
        reader_complain(reader, parser->problem_mark, "%s %s that starts at line %zu", problem,
                        parser->context, parser->context_mark.line + 1);
    else
        reader_complain(
            reader, parser->problem_mark, "%s%s", problem,
            strstr(problem, "alias") ? "; put quotes around a pattern that starts with *" : "");
}

static void start_parser(yaml_parser_t *parser, const char *text, size_t size)
{
    yaml_parser_initialize(parser);
    yaml_parser_set_input_string(parser, (const unsigned char *)text, size);
}

/* libyaml takes quadratic time on deep nesting and on many anchors, so limits come first. */
static bool check_outline(struct reader *reader, const char *text, size_t size)
{
    yaml_parser_t parser;
    size_t depth = 0, documents = 0, events = 0;
    start_parser(&parser, text, size);
    for (bool ended = false; !ended && !reader->mistakes.count;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            complain_of_syntax(reader, &parser, text, size);
            break;
        }
        depth += event.type == YAML_MAPPING_START_EVENT || event.type == YAML_SEQUENCE_START_EVENT;
        depth -= event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT;
        documents += event.type == YAML_DOCUMENT_START_EVENT;
        bool has_content = depth || (event.type == YAML_SCALAR_EVENT && event.data.scalar.length);
        if (depth > PROFILE_DEPTH_MAX)
            reader_complain(reader, event.start_mark, "nested more than %d deep",
                            PROFILE_DEPTH_MAX);
        if (++events > PROFILE_VISITS_MAX / 4)
            reader_complain(reader, event.start_mark, "more than %d values",
                            PROFILE_VISITS_MAX / 4);
        if (documents > 1 && has_content)
            reader_complain(reader, event.start_mark,
                            "a second YAML document; a file holds one profile");
        ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return !reader->mistakes.count;
}

bool reader_init(struct reader *reader, const char *text, size_t size)
{
    *reader = (struct reader){0};
    if (size > PROFILE_BYTES_MAX) {
        reader_complain(reader, (yaml_mark_t){0}, "larger than 1 MiB; is this a profile?");
        return false;
    }
    if (!check_outline(reader, text, size))
        return false;
    yaml_parser_t parser;
    start_parser(&parser, text, size);
    if (!yaml_parser_load(&parser, &reader->document))
        complain_of_syntax(reader, &parser, text, size);
    yaml_parser_delete(&parser);
    return !reader->mistakes.count;
}

static int compare_places(const void *left, const void *right)
{
    const struct mistake *a = left, *b = right;
    if (a->place.index != b->place.index)
        return a->place.index < b->place.index ? -1 : 1;
    return strcmp(a->message, b->message);
}

void reader_report(struct reader *reader, const char *origin, FILE *errors)
{
    if (reader->mistakes.count)
        qsort(reader->mistakes.items, reader->mistakes.count, sizeof(struct mistake),
              compare_places);
    EACH_ITEM (mistake, reader->mistakes) {
        escape_write(errors, origin, ESCAPE_PLAIN);
        fprintf(errors, ":%zu:%zu: ", mistake->place.line + 1, mistake->place.column + 1);
        escape_write(errors, mistake->message, ESCAPE_PLAIN);
        fputc('\n', errors);
    }
}

void reader_fini(struct reader *reader)
{
    EACH_ITEM (mistake, reader->mistakes)
        free(mistake->message);
    free(reader->mistakes.items);
    yaml_document_delete(&reader->document);
}
