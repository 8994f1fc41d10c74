#include "engine/findings/subjects.h"

#include "engine/analysis/field_values.h"
#include "engine/base/scope.h"
#include "engine/findings/warnings.h"

void put_capture(struct row *row, const struct totals *totals)
{
    AUTO(texts_fini) struct texts warnings = warnings_of(totals);
    fields_put(row, subject_of(totals, NULL, SCOPE_CAPTURE, 0));
    fields_put(row_put_row(row, "process"), subject_of(totals, NULL, SCOPE_PROCESS, 0));
    row_put_texts(row, "warnings", &warnings);
}

static void put_type_and_shape(struct row *row, const struct signature_operand *operand)
{
    row_put(row, "type", value_text(operand->type));
    row_put(row, "shape", value_numbers(operand->dimensions, operand->rank));
}

static void fill_input(struct row *row, const struct table *table, size_t index)
{
    put_type_and_shape(row, TABLE_ITEM(struct signature_operand, table, index));
}

void put_signature(struct row *row, const struct op_signature *signature)
{
    row_put(row, "work_items", value_number(absent_if_zero(signature->work_items)));
    if (signature->work_items) {
        row_put_copy(row, "global_size",
                     value_of_work_size(&signature->work_size, FIELD_GLOBAL_SIZE));
        row_put_copy(row, "local_size",
                     value_of_work_size(&signature->work_size, FIELD_LOCAL_SIZE));
    }
    if (signature->input_count)
        row_put_table(row, "inputs",
                      (struct table){.count = signature->input_count,
                                     .fill = fill_input,
                                     .items = arena_copy(&row->copies, signature->inputs,
                                                         sizeof signature->inputs)});
    if (signature->result.type)
        put_type_and_shape(row_put_row(row, "result"), &signature->result);
}

void put_node(struct row *row, const char *key, const struct model *model,
              const struct graph_totals *sums, uint64_t node)
{
    const struct node *own = &sums->graph->nodes.items[node];
    struct op_signature signature = op_signature_shown(sums, node);
    row = row_put_row(row, key);
    row_put(row, "index", value_number(node));
    row_put(row, "op", value_text(own->op));
    row_put(row, "name", value_text(own->name));
    put_device(row, "device", model, own->device);
    row_put(row, "layer", value_number(own->layer));
    put_signature(row, &signature);
}

void put_site(struct row *row, const struct site *site)
{
    row_put(row, "site", value_of_site(site, FIELD_SITE));
    row_put(row, "stack", value_of_site(site, FIELD_STACK));
}

void put_operand(struct row *row, const struct totals *totals, const struct graph_totals *sums,
                 uint64_t operand)
{
    static const enum field fields[] = {FIELD_INDEX, FIELD_NAME,   FIELD_TYPE,  FIELD_SHAPE,
                                        FIELD_ROLE,  FIELD_BUFFER, FIELD_OFFSET};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        row_put(row, field_schemas[fields[i]].name,
                field_value(subject_of(totals, sums, SCOPE_OPERAND, operand), fields[i]));
}
