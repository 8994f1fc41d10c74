/* Text, style `ssa`: one line for each node in the order of execution, between braces. */
#include "engine/base/scope.h"
#include "engine/output/heading.h"
#include "engine/output/phrase.h"
#include "engine/output/render/grid.h"

#include <inttypes.h>

static void write_operands(FILE *out, const struct graph *graph, const struct index_list *operands)
{
    EACH_ITEM (index, *operands) {
        if (graph->operands.items[*index].subgraph && graph->operand_numbers.count)
            continue; /* The runtime has no such operand. */
        fputs(index == operands->items ? "%" : ", %", out);
        if (graph->operands.items[*index].role == ROLE_OMITTED)
            fputc('?', out);
        else
            fprintf(out, "%" PRIu64, graph_shown_number(&graph->operand_numbers, *index));
    }
}

static char *call_of(const struct graph *graph, size_t index)
{
    const struct node *node = &graph->nodes.items[index];
    char *text;
    size_t size;
    FILE *out = heap_stream(&text, &size);
    write_operands(out, graph, &node->outputs);
    fprintf(out, "%s@%" PRIu64 "_%s(", node->outputs.count ? " = " : "",
            graph_shown_number(&graph->node_numbers, index), node->op);
    write_operands(out, graph, &node->inputs);
    fputc(')', out);
    fclose(out);
    return text;
}

/* The first cell starts with `lead`. */
static void add_fields(struct grid *grid, struct subject subject, struct field_list fields,
                       const char *lead)
{
    for (size_t i = 0; i < fields.count; i++, lead = "") {
        AUTO_FREE char *text = phrase_field(subject, fields.items[i], ", ");
        const char *glue =
            i + 1 < fields.count ? phrase_glue(fields.items[i], fields.items[i + 1]) : NULL;
        AUTO_FREE char *rest = glue ? phrase_field(subject, fields.items[++i], ", ") : NULL;
        grid_add(grid, heap_format("%s%s%s%s", lead, text ? text : "-", rest ? glue : "",
                                   rest ? rest : ""));
    }
}

static bool any_node_has(const struct dump_job *job, const struct numbers *nodes, enum field field)
{
    EACH_ITEM (index, *nodes) {
        AUTO_FREE char *text = phrase_field(job_subject(job, SCOPE_NODE, *index), field, "");
        if (text)
            return true;
    }
    return false;
}

/* Only empty columns at the end are left out, so that every other one keeps its place. */
static struct field_list shown_columns(const struct dump_job *job, const struct numbers *nodes)
{
    struct field_list columns = job->dump->columns;
    while (columns.count > 1 && !any_node_has(job, nodes, columns.items[columns.count - 1]))
        columns.count--;
    return columns;
}

/* The operands that the shown nodes read, and that no node makes. */
static void write_leaves(FILE *out, const struct dump_job *job, const bool *is_used)
{
    static enum field fields[] = {FIELD_ROLE,  FIELD_NAME,   FIELD_TYPE,        FIELD_SHAPE,
                                  FIELD_BYTES, FIELD_BUFFER, FIELD_BUFFER_BYTES};
    static enum field details[] = {FIELD_VALUE, FIELD_SUBGRAPH, FIELD_WRITTEN_BY};
    const struct graph *graph = job->sums->graph;

    struct grid grid = {0};
    for (size_t i = 0; i < graph->operands.count; i++) {
        if (!is_used[i] || !operand_is_leaf(&graph->operands.items[i]))
            continue;
        grid_add(&grid,
                 graph->operands.items[i].subgraph && graph->operand_numbers.count
                     ? heap_text("-")
                     : heap_format("%%%" PRIu64, graph_shown_number(&graph->operand_numbers, i)));
        struct subject leaf = job_subject(job, SCOPE_OPERAND, i);
        add_fields(&grid, leaf, (struct field_list){fields, COUNT_OF(fields)}, "");
        for (size_t k = 0; k < COUNT_OF(details); k++)
            if (value_exists(field_value(leaf, details[k])))
                grid_add(&grid, phrase_field(leaf, details[k], ""));
        grid_end_row(&grid);
    }
    grid_write(&grid, out, "; ");
}

int ssa_write(FILE *out, const struct dump_job *job)
{
    const struct graph *graph = job->sums->graph;
    AUTO(selected_fini)
    struct selected selected = select_nodes(job->totals, job->sums, job->dump);
    heading_write(out, job, &selected, ESCAPE_PLAIN, "; ", "\n");

    struct grid grid = {0};
    struct numbers nodes = selected_in_order(&selected, job->sums, job->dump->order);
    struct field_list columns = shown_columns(job, &nodes);
    EACH_ITEM (index, nodes) {
        grid_add(&grid, call_of(graph, *index));
        add_fields(&grid, job_subject(job, SCOPE_NODE, *index), columns, "; ");
        grid_end_row(&grid);
    }
    free(nodes.items);
    fputs("{\n", out);
    grid_write(&grid, out, "  ");
    fputs("}\n", out);
    write_leaves(out, job, selected.operands);
    return 0;
}
