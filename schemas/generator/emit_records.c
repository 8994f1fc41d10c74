/* From records.yaml: a struct, an encoder and a validating decoder for each record and each kind
 * of row; the table that captures carry; the reference page. */
#include "schemas/generator/emit.h"

#include <string.h>

/* A field of a record, or a column of a row. */
struct member {
    const char *name, *type;
    const yaml_node_t *columns;
};

enum { MEMBERS_MAX = 32 };

struct members {
    struct member items[MEMBERS_MAX];
    size_t count;
};

static const yaml_node_t *enums;

static bool is(const struct member *member, const char *type)
{
    return strcmp(member->type, type) == 0;
}

static bool is_span(const struct member *member)
{
    return is(member, "text") || is(member, "bytes") || is(member, "rows");
}

static bool is_word(const struct member *member)
{
    return source_find(enums, member->type) != NULL;
}

static void add_member(struct members *members, const yaml_node_t *place, struct member member)
{
    if (!is_span(&member) && !is_word(&member) && !is(&member, "uint") && !is(&member, "sint") &&
        !is(&member, "maybe") && !is(&member, "u32") && !is(&member, "u64"))
        source_fail(place, "unknown type", member.type);
    if (members->count == MEMBERS_MAX)
        source_fail(place, "too many members at", member.name);
    members->items[members->count++] = member;
}

static struct members fields_of(const yaml_node_t *record)
{
    const yaml_node_t *fields = source_need(record, "fields");
    struct members members = {0};
    for (size_t i = 0; i < source_count(fields); i++) {
        const yaml_node_t *field = source_item(fields, i);
        add_member(&members, field,
                   (struct member){source_need_text(field, "name"), source_need_text(field, "type"),
                                   source_find(field, "columns")});
    }
    return members;
}

static struct members columns_of(const struct member *field)
{
    struct members members = {0};
    for (size_t i = 0; i < source_count(field->columns); i++) {
        const yaml_node_t *type = source_value(field->columns, i);
        add_member(&members, type,
                   (struct member){source_key(field->columns, i), source_text(type), NULL});
    }
    return members;
}

static void emit_struct(FILE *out, const char *name, const struct members *members)
{
    fprintf(out, "struct %s {\n", name);
    for (const struct member *m = members->items; m < members->items + members->count; m++) {
        const char *type = is(m, "sint") ? "int64_t" : "uint64_t";
        if (is_span(m) || is_word(m))
            type = is_span(m) ? "struct span" : "unsigned";
        fprintf(out, "    %s %s;\n", type, m->name);
    }
    fputs("};\n", out);
}

static void emit_puts(FILE *out, const struct members *members)
{
    for (const struct member *m = members->items; m < members->items + members->count; m++) {
        const char *type = is_word(m) ? "uint" : m->type;
        fprintf(out, "    at = wire_put_%s(at, value->%s);\n", is_span(m) ? "span" : type, m->name);
    }
}

static void emit_gets(FILE *out, const char *in, const struct members *members)
{
    for (const struct member *m = members->items; m < members->items + members->count; m++) {
        fputs(" &&\n           ", out);
        if (is_word(m))
            fprintf(out, "wire_get_word(%s, &value->%s, %s_COUNT)", in, m->name,
                    source_upper(m->type));
        else if (is(m, "rows"))
            fprintf(out, "wire_get_rows(%s, &value->%s, %zu)", in, m->name,
                    source_count(m->columns));
        else
            fprintf(out, "wire_get_%s(%s, &value->%s)", is_span(m) ? "span" : m->type, in, m->name);
    }
    fputs(";\n}\n\n", out);
}

static void emit_row(FILE *out, const char *record, const struct member *field)
{
    char name[128];
    snprintf(name, sizeof name, "row_%s_%s", record, field->name);
    struct members columns = columns_of(field);
    emit_struct(out, name, &columns);
    fprintf(out, "enum { %s_COLUMNS = %zu, %s_MAX = %zu * WIRE_NUMBER_MAX };\n", source_upper(name),
            columns.count, source_upper(name), columns.count);
    fprintf(out, "static inline uint8_t *%s_put(uint8_t *at, const struct %s *value)\n{\n", name,
            name);
    emit_puts(out, &columns);
    fputs("    return at;\n}\n", out);
    fprintf(out, "static inline bool %s_next(struct span *rows, struct %s *value)\n{\n", name,
            name);
    fputs("    return rows->size", out);
    emit_gets(out, "rows", &columns);
}

static void emit_record(FILE *out, const char *record, const struct members *fields)
{
    char name[128];
    snprintf(name, sizeof name, "record_%s", record);
    for (size_t i = 0; i < fields->count; i++)
        if (is(&fields->items[i], "rows"))
            emit_row(out, record, &fields->items[i]);
    emit_struct(out, name, fields);

    fprintf(out, "static inline size_t %s_bound(const struct %s *value)\n{\n", name, name);
    fprintf(out, "    (void)value;\n    return WIRE_HEAD_BYTES + %zu * WIRE_NUMBER_MAX",
            fields->count);
    for (size_t i = 0; i < fields->count; i++)
        if (is_span(&fields->items[i]))
            fprintf(out, " + value->%s.size", fields->items[i].name);
    fputs(";\n}\n", out);

    fprintf(out, "static inline uint8_t *%s_put(uint8_t *head, const struct %s *value)\n{\n", name,
            name);
    fputs("    uint8_t *at = head + WIRE_HEAD_BYTES;\n", out);
    emit_puts(out, fields);
    fprintf(out, "    return wire_close_record(head, %s, at);\n}\n", source_upper(name));

    fprintf(out, "static inline bool %s_get(struct span body, struct %s *value)\n{\n", name, name);
    fputs("    return true", out);
    emit_gets(out, "&body", fields);
}

static void emit_decoder(const struct outputs *out, const yaml_node_t *records)
{
    fputs("struct record {\n    unsigned type;\n    union {\n", out->header);
    fputs("bool record_decode(unsigned type, struct span body, struct record *record)\n{\n"
          "    record->type = type;\n    switch (type) {\n",
          out->code);
    for (size_t i = 0; i < source_count(records); i++) {
        const char *name = source_key(records, i);
        fprintf(out->header, "        struct record_%s %s;\n", name, name);
        fprintf(out->code,
                "    case RECORD_%s:\n        return record_%s_get(body, &record->%s);\n",
                source_upper(name), name, name);
    }
    fputs("    };\n};\n\n/* False if the record is malformed. An unknown type is no error. */\n"
          "bool record_decode(unsigned type, struct span body, struct record *record);\n\n",
          out->header);
    fputs("    default:\n        return true;\n    }\n}\n\n", out->code);
}

static void emit_traits_of(FILE *out, const yaml_node_t *records, size_t index)
{
    const yaml_node_t *record = source_value(records, index);
    const char *origin = source_need_text(record, "from"), *name = source_key(records, index);
    const char *role = strcmp(origin, "link") == 0 ? "event" : source_need_text(record, "role");
    const char *owner = source_text_or(record, "of", name);
    const char *owner_key = source_text_or(source_need(records, owner), "key", "0");
    struct members fields = fields_of(record);
    const struct member *last = &fields.items[fields.count - 1];
    fprintf(out, "    [RECORD_%s] = {ORIGIN_%s, RECORD_ROLE_%s, ", source_upper(name),
            source_upper(origin), source_upper(role));
    fprintf(out, "RECORD_%s, %s, %zu, %d, ", source_upper(owner),
            source_text_or(record, "key", owner_key),
            last->columns ? source_count(last->columns) : 0,
            fields.count && is_span(&fields.items[0]));
    const char *packing = source_text_or(record, "packing", "none");
    fprintf(out, "PACKING_%s, \"", source_upper(packing));
    for (size_t i = 0; strncmp(packing, "by_", strlen("by_")) == 0 && i < fields.count; i++)
        fprintf(out, "%zu", fields.items[i].columns ? source_count(fields.items[i].columns) : 0);
    fputs("\"},\n", out);
}

static void emit_traits(const struct outputs *out, const yaml_node_t *records)
{
    fputs("#include \"schemas/record_traits.h\"\n", out->header);
    fputs("const struct record_traits record_traits[256] = {\n", out->code);
    for (size_t i = 0; i < source_count(records); i++)
        emit_traits_of(out->code, records, i);
    fputs("};\n\n", out->code);
}

static void emit_columns(FILE *out, const struct member *field)
{
    struct members columns = columns_of(field);
    for (size_t i = 0; i < columns.count; i++)
        fprintf(out, "%c%s:%s", i ? ',' : '(', columns.items[i].name, columns.items[i].type);
    if (columns.count)
        fputc(')', out);
}

static void emit_table(const struct outputs *out, const yaml_node_t *records)
{
    fputs("/* One line for each enum and record, so that a capture describes itself. */\n"
          "extern const char record_table[];\n",
          out->header);
    fputs("const char record_table[] =", out->code);
    for (size_t i = 0; i < source_count(enums); i++) {
        const yaml_node_t *words = source_value(enums, i);
        fprintf(out->code, "\n    \"enum %s", source_key(enums, i));
        for (size_t k = 0; k < source_count(words); k++)
            fprintf(out->code, " %s", source_text(source_item(words, k)));
        fputs("\\n\"", out->code);
    }
    for (size_t i = 0; i < source_count(records); i++) {
        const yaml_node_t *record = source_value(records, i);
        struct members fields = fields_of(record);
        fprintf(out->code, "\n    \"record %s %s", source_need_text(record, "id"),
                source_key(records, i));
        for (size_t k = 0; k < fields.count; k++) {
            fprintf(out->code, " %s:%s", fields.items[k].name, fields.items[k].type);
            emit_columns(out->code, &fields.items[k]);
        }
        fputs("\\n\"", out->code);
    }
    fputs(";\n", out->code);
}

static void emit_page(FILE *page, const yaml_node_t *records)
{
    fputs("# Records\n\n[The capture file](../capture-format.md) says how these are encoded.\n\n"
          "## Enums\n\nWords count from 0.\n\n| Enum | Words |\n|---|---|\n",
          page);
    for (size_t i = 0; i < source_count(enums); i++) {
        fprintf(page, "| `%s` | ", source_key(enums, i));
        emit_code_list(page, source_value(enums, i));
        fputs(" |\n", page);
    }
    for (size_t i = 0; i < source_count(records); i++) {
        const yaml_node_t *record = source_value(records, i);
        struct members fields = fields_of(record);
        fprintf(page, "\n## `%s` (%s, %s, %s)\n\n%s\n\n| Field | Type | Meaning |\n|---|---|---|\n",
                source_key(records, i), source_need_text(record, "id"),
                source_need_text(record, "from"), source_text_or(record, "role", "message"),
                source_need_text(record, "doc"));
        for (size_t k = 0; k < fields.count; k++) {
            fprintf(page, "| `%s` | `%s", fields.items[k].name, fields.items[k].type);
            emit_columns(page, &fields.items[k]);
            fprintf(page, "` | %s |\n",
                    source_need_text(source_item(source_need(record, "fields"), k), "doc"));
        }
    }
}

void emit_records(const char *folder, const struct outputs *out)
{
    const yaml_node_t *root = source_open(folder, "records.yaml");
    const yaml_node_t *records = source_need(root, "records");
    enums = source_need(root, "enums");

    fputs("#include \"schemas/wire.h\"\n\n", out->header);
    for (size_t i = 0; i < source_count(enums); i++)
        emit_enum(out->header, out->code, source_key(enums, i), source_value(enums, i));
    for (size_t i = 0; i < source_count(records); i++) {
        const char *name = source_key(records, i);
        struct members fields = fields_of(source_value(records, i));
        fprintf(out->header, "enum { RECORD_%s = %s };\n", source_upper(name),
                source_need_text(source_value(records, i), "id"));
        emit_record(out->header, name, &fields);
    }
    emit_decoder(out, records);
    emit_traits(out, records);
    emit_table(out, records);
    emit_page(out->page, records);
}
