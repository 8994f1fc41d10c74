/* JSON: every graph, with the fields that schemas/fields.yaml gives each kind of object. */
#include "daemon/escape.h"
#include "daemon/formats/formats.h"
#include "daemon/formats/phrase.h"

#include <inttypes.h>
#include <string.h>

static void write_text(FILE *out, const char *text)
{
    fputc('"', out);
    escape_write(out, text, ESCAPE_JSON);
    fputc('"', out);
}

static const char *after_digits(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return digits ? text + digits : "not a number";
}

/* By JSON's grammar: not "inf", "007" or bits in hexadecimal. */
static bool is_number(const char *text)
{
    text += *text == '-';
    text = *text == '0' ? text + 1 : after_digits(text);
    text = *text == '.' ? after_digits(text + 1) : text;
    text = *text == 'e' ? after_digits(text + 1 + (text[1] == '+' || text[1] == '-')) : text;
    return !*text;
}

static void write_value(FILE *out, enum field_type type, const struct value *value)
{
    if (type == TYPE_LITERAL && is_number(value->text)) {
        fputs(value->text, out);
    } else if (type == TYPE_TEXT || type == TYPE_LITERAL) {
        write_text(out, value->text);
    } else if (type == TYPE_FLAG) {
        fputs(value->number ? "true" : "false", out);
    } else if (type == TYPE_LIST) {
        fputc('[', out);
        for (size_t i = 0; i < value->count; i++)
            fprintf(out, "%s%" PRIu64, i ? ", " : "", value->list[i]);
        fputc(']', out);
    } else {
        fprintf(out, "%" PRIu64, value->number);
    }
}

/* Leaves the object open. */
static void open_object(FILE *out, struct subject subject)
{
    const char *separator = "";
    fputc('{', out);
    for (enum field field = 0; field < FIELD_TOTAL; field++) {
        const struct field_schema *schema = &field_schemas[field];
        struct value value =
            schema->scopes & 1U << subject.scope ? field_value(subject, field) : (struct value){0};
        if (!value.present)
            continue;
        fprintf(out, "%s\"%s\": ", separator, schema->name);
        write_value(out, schema->type, &value);
        separator = ", ";
    }
}

static void write_parts(FILE *out, const char *name, struct subject node, enum scope scope,
                        size_t count)
{
    for (struct subject part = {node.model, node.graph, scope, 0, node.index}; part.index < count;
         part.index++) {
        if (!part.index)
            fprintf(out, ", \"%s\": [", name);
        open_object(out, part);
        fputs(part.index + 1 < count ? "}, " : "}]", out);
    }
}

/* `all` has the count in the place of the index. */
static void write_array(FILE *out, const char *name, struct subject all, int indent)
{
    fprintf(out, ",\n%*s\"%s\": [", indent, "", name);
    for (struct subject one = {all.model, all.graph, all.scope, 0}; one.index < all.index;
         one.index++) {
        fprintf(out, "%s\n%*s", one.index ? "," : "", indent + 1, "");
        open_object(out, one);
        if (one.scope == SCOPE_NODE) {
            const struct node *node = &one.graph->nodes.items[one.index];
            write_parts(out, "arguments", one, SCOPE_ARGUMENT, node->arguments.count);
            write_parts(out, "kernels", one, SCOPE_KERNEL, node->kernels.count);
            write_parts(out, "transfers", one, SCOPE_TRANSFER, node->transfers.count);
        }
        fputc('}', out);
    }
    fputc(']', out);
}

static void write_calls(FILE *out, const struct model *model)
{
    write_array(out, "builds", (struct subject){model, NULL, SCOPE_BUILD, model->builds.count}, 1);
    write_array(out, "failures",
                (struct subject){model, NULL, SCOPE_FAILURE, model->failures.count}, 1);
    write_array(out, "waits", (struct subject){model, NULL, SCOPE_WAIT, model->waits.count}, 1);
    if (model->leaks_known)
        write_array(out, "leaks", (struct subject){model, NULL, SCOPE_LEAK, model->leaks.count}, 1);
}

static void write_warnings(FILE *out, const struct model *model)
{
    struct phrases warnings = phrase_warnings(model);
    fputs(",\n \"warnings\": [", out);
    EACH_ITEM (warning, warnings) {
        fputs(warning == warnings.items ? "" : ", ", out);
        write_text(out, *warning);
    }
    fputc(']', out);
    phrases_free(&warnings);
}

int json_write(FILE *out, const struct dump_job *job)
{
    const struct model *model = job->model;
    open_object(out, (struct subject){model, NULL, SCOPE_CAPTURE});
    fputs(", \"process\": ", out);
    open_object(out, (struct subject){model, NULL, SCOPE_PROCESS});
    fputc('}', out);
    write_warnings(out, model);
    write_array(out, "devices", (struct subject){model, NULL, SCOPE_DEVICE, model->devices.count},
                1);
    write_array(out, "buffers", (struct subject){model, NULL, SCOPE_BUFFER, model->buffers.count},
                1);

    write_calls(out, model);

    const char *separator = "";
    fputs(",\n \"graphs\": [", out);
    EACH_ITEM (item, model->graphs) {
        const struct graph *graph = *item;
        if (job->graph && graph != job->graph)
            continue;
        fprintf(out, "%s\n  ", separator);
        open_object(out, (struct subject){model, graph, SCOPE_GRAPH, graph->id});
        write_array(out, "splits", (struct subject){model, graph, SCOPE_SPLIT, graph->splits.count},
                    3);
        write_array(out, "nodes", (struct subject){model, graph, SCOPE_NODE, graph->nodes.count},
                    3);
        write_array(out, "operands",
                    (struct subject){model, graph, SCOPE_OPERAND, graph->operands.count}, 3);
        fputc('}', out);
        separator = ",";
    }
    fputs("]}\n", out);
    return 0;
}
