/* Hands on the node that a check of the values has caught. */
#include "engine/import/ggml/family.h"

#include <math.h>

enum { RANGES_MAX = 64 };

static float float_or_nan(uint64_t bits)
{
    float value;
    memcpy(&value, &(uint32_t){(uint32_t)bits}, sizeof value);
    return bits == ABSENT ? NAN : value;
}

static struct value_range range_of(const struct row_ggml_values_tensors *row, uint64_t operand)
{
    return (struct value_range){.operand = operand,
                                .elements = row->elements,
                                .nans = row->nans,
                                .infinities = row->infinities,
                                .negative_infinities = row->negative_infinities,
                                .min = float_or_nan(row->min),
                                .max = float_or_nan(row->max)};
}

void family_take_values(struct ggml_importer *importer, struct family *family,
                        struct record_ggml_values record)
{
    struct row_ggml_values_tensors row;
    if (!family->graphs[run_class_of(&family->record)].entry || family->pieces_missing ||
        record.run != family->record.run || record.node >= family->claimed.nodes ||
        !row_ggml_values_tensors_next(&record.tensors, &row))
        return;
    const struct graph_entry *entry = family_graph(importer, family, run_class_of(&family->record));
    if (!entry)
        return;
    const struct node *node = &entry->graph->nodes.items[record.node];
    struct value_range ranges[RANGES_MAX] = {range_of(&row, node->outputs.items[0])};
    size_t count = 1;
    while (count < RANGES_MAX && row_ggml_values_tensors_next(&record.tensors, &row))
        if (row.input < node->inputs.count)
            ranges[count++] = range_of(&row, node->inputs.items[row.input]);
    import_event(
        importer->import,
        (struct event){.kind = EVENT_BAD_VALUE,
                       .at_ns = family->record.start_ns,
                       .graph = entry->graph,
                       .run_number = entry->runs - 1,
                       .bad_value = {.node = record.node, .items = ranges, .count = count}});
}

/* Another thread's run can have come between. */
static struct family *family_of_run(const struct ggml_importer *importer, uint64_t run)
{
    for (size_t i = 0; i < FAMILIES_MAX; i++) {
        struct family *family = importer->families[(importer->last_family + i) % FAMILIES_MAX];
        if (family && family->complete && !family->pieces_missing && family->record.run == run)
            return family;
    }
    return NULL;
}

void ggml_take_experts(struct ggml_importer *importer, const struct record_ggml_experts *record)
{
    struct family *family = family_of_run(importer, record->run);
    const struct graph_entry *entry =
        family && family->graphs[run_class_of(&family->record)].entry &&
                record->node < family->claimed.nodes
            ? family_graph(importer, family, run_class_of(&family->record))
            : NULL;
    struct numbers counts = {0};
    struct span rows = record->counts;
    for (struct row_ggml_experts_counts row; row_ggml_experts_counts_next(&rows, &row);)
        LIST_APPEND(counts, row.count);
    if (entry && counts.count)
        import_event(importer->import,
                     (struct event){.kind = EVENT_EXPERTS,
                                    .at_ns = family->record.start_ns,
                                    .graph = entry->graph,
                                    .run_number = excess_of(entry->runs, 1),
                                    .experts = {.node = record->node,
                                                .counts = {counts.items, counts.count}}});
    free(counts.items);
}
