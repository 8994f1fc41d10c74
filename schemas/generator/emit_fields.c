/* From fields.yaml: the enum and table of dump fields, and their reference page. */
#include "schemas/generator/emit.h"

static const char declarations[] =
    "enum field_type { TYPE_NUMBER, TYPE_FLAG, TYPE_TEXT, TYPE_LIST, TYPE_DEVICE, TYPE_BUFFER,\n"
    "    TYPE_LITERAL };\n"
    "enum unit { UNIT_NONE, UNIT_NS, UNIT_BYTES, UNIT_PERCENT };\n"
    "struct field_schema {\n"
    "    const char *name;\n"
    "    enum field_type type;\n"
    "    enum unit unit;\n"
    "    unsigned scopes; /* one bit for each enum scope */\n"
    "};\n"
    "extern const struct field_schema field_schemas[FIELD_TOTAL];\n";

static const char introduction[] =
    "# Fields\n\n"
    "`label`, `columns` and `select` take the fields of `node` and of `label`. Where such a field\n"
    "belongs to an operand, it describes the node's first output. JSON holds all but `label`.\n"
    "A `device` or `buffer` is an id in JSON and a name elsewhere.\n"
    "A value that was not measured is absent.\n\n"
    "| Field | Type | Unit | Of | Meaning |\n|---|---|---|---|---|\n";

static void emit_field(const struct outputs *out, const char *name, const yaml_node_t *field)
{
    const yaml_node_t *scopes = source_need(field, "of");
    const char *type = source_need_text(field, "type");

    fprintf(out->header, "    FIELD_%s,\n", source_upper(name));
    fprintf(out->code, "    {\"%s\", TYPE_%s, UNIT_%s, 0", name, source_upper(type),
            source_upper(source_text_or(field, "unit", "none")));
    for (size_t i = 0; i < source_count(scopes); i++)
        fprintf(out->code, " | 1U << SCOPE_%s", source_upper(source_text(source_item(scopes, i))));
    fputs("},\n", out->code);

    fprintf(out->page, "| `%s` | %s | %s | ", name, type, source_text_or(field, "unit", ""));
    emit_code_list(out->page, scopes);
    fprintf(out->page, " | %s |\n", source_need_text(field, "doc"));
}

void emit_fields(const char *folder, const struct outputs *out)
{
    const yaml_node_t *root = source_open(folder, "fields.yaml");
    const yaml_node_t *fields = source_need(root, "fields");

    fputs("#include <stddef.h>\n\n", out->header);
    emit_enum(out->header, out->code, "scope", source_need(root, "scopes"));
    fputs("enum field {\n", out->header);
    fputs("const struct field_schema field_schemas[FIELD_TOTAL] = {\n", out->code);
    fputs(introduction, out->page);
    for (size_t i = 0; i < source_count(fields); i++)
        emit_field(out, source_key(fields, i), source_value(fields, i));
    fprintf(out->header, "    FIELD_TOTAL\n};\n\n%s", declarations);
    fputs("};\n", out->code);
}
