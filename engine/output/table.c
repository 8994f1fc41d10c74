/* Text, style `table`: the layout of ggml's former graph export, with the profile's columns added.
 */
#include "engine/analysis/memory.h"
#include "engine/base/scope.h"
#include "engine/output/heading.h"
#include "engine/output/phrase.h"
#include "engine/output/render/grid.h"

#include <ctype.h>
#include <inttypes.h>

enum { GGML_MAGIC = 0x67676d6c, GGML_VERSION = 2, GGML_DIMENSIONS = 4, EVAL_ALIGNMENT = 16 };

static char *number_or_null(uint64_t value)
{
    return value != ABSENT ? heap_format("%" PRIu64, value) : NULL;
}

static void add_titles(struct grid *grid, const struct field_list *columns, bool for_nodes)
{
    static const char *const sizes[] = {"NDIMS", "NE0", "NE1", "NE2", "NE3",
                                        "NB0",   "NB1", "NB2", "NB3"};
    if (for_nodes)
        grid_add(grid, heap_text("ARG"));
    grid_add(grid, heap_text("TYPE"));
    grid_add(grid, heap_text("OP"));
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        grid_add_right(grid, heap_text(sizes[i]));
    if (for_nodes)
        grid_add_right(grid, heap_text("NTASKS"));
    grid_add(grid, heap_text("DATA"));
    grid_add(grid, heap_text("NAME"));
    EACH_ITEM (field, *columns) {
        char *title = heap_text(field_schemas[*field].name);
        for (char *at = title; *at; at++)
            *at = (char)toupper((unsigned char)*at);
        (field_schemas[*field].type == TYPE_NUMBER ? grid_add_right : grid_add)(grid, title);
    }
    grid_end_row(grid);
}

/* The layout has four dimensions. An operand with more has the product of the outer ones in its
 * last. */
static void add_shape(struct grid *grid, const struct graph_totals *sums, uint64_t operand,
                      const char *op)
{
    static const struct extent unknown;
    const struct extent *extent = operand == ABSENT ? &unknown : graph_extent(sums, operand);
    const char *type = operand == ABSENT ? NULL : sums->graph->operands.items[operand].type;
    const uint64_t *dimensions = extent->rank ? shapes_dimensions(sums->shapes, operand) : NULL;
    size_t rank = rank_without_ones(dimensions, extent->rank, 1);
    grid_add(grid, type ? heap_text(type) : NULL);
    grid_add(grid, heap_text(op));
    grid_add_right(grid, number_or_null(absent_if_zero(rank)));
    for (size_t i = 0; i < GGML_DIMENSIONS; i++) {
        size_t count = i >= rank ? 0 : i + 1 < GGML_DIMENSIONS ? 1 : rank - i;
        grid_add_right(
            grid, rank ? number_or_null(count ? numbers_product(dimensions + i, count) : 1) : NULL);
    }
    for (size_t i = 0; i < GGML_DIMENSIONS; i++)
        grid_add_right(grid, i < extent->stride_count
                                 ? number_or_null(shapes_strides(sums->shapes, operand)[i])
                                 : NULL);
}

/* An operand's row leaves the node's own fields empty. */
static void add_rest(struct grid *grid, struct subject subject, const struct field_list *columns)
{
    struct value buffer = field_value(subject, FIELD_BUFFER),
                 offset = field_value(subject, FIELD_OFFSET);
    grid_add(grid, value_exists(offset) ? heap_format("%s#%" PRIu64 "+%" PRIu64, buffer.text,
                                                      buffer.number, offset.number)
                                        : NULL);
    grid_add(grid, phrase_bare(subject, FIELD_NAME));
    EACH_ITEM (field, *columns)
        (field_schemas[*field].type == TYPE_NUMBER ? grid_add_right
                                                   : grid_add)(grid, phrase_bare(subject, *field));
    grid_end_row(grid);
}

static const char *producer_of(const struct graph *graph, const struct operand *operand)
{
    return operand->producer == ABSENT ? "NONE" : graph->nodes.items[operand->producer].op;
}

static void add_operand_row(struct grid *grid, const struct dump_job *job, const char *argument,
                            uint64_t index)
{
    const struct operand *operand = &job->sums->graph->operands.items[index];
    if (argument)
        grid_add(grid, heap_text(argument));
    add_shape(grid, job->sums, index, producer_of(job->sums->graph, operand));
    if (argument)
        grid_add_right(grid, NULL);
    add_rest(grid, job_subject(job, SCOPE_OPERAND, index), &job->dump->columns);
}

static void add_node(struct grid *grid, const struct dump_job *job, size_t index)
{
    const struct node *node = &job->sums->graph->nodes.items[index];
    struct subject subject = job_subject(job, SCOPE_NODE, index);
    grid_add(grid, heap_text("DST"));
    add_shape(grid, job->sums, node_result(node), node->op);
    grid_add_right(grid, phrase_bare(subject, shapes_work_size(job->sums->shapes, index)
                                                  ? FIELD_WORK_ITEMS
                                                  : FIELD_TASKS_PLANNED));
    add_rest(grid, subject, &job->dump->columns);
    for (size_t i = 1; i < node->outputs.count; i++)
        add_operand_row(grid, job, "OUT", node->outputs.items[i]);
    EACH_ITEM (input, node->inputs)
        if (job->sums->graph->operands.items[*input].role != ROLE_OMITTED)
            add_operand_row(grid, job, "SRC", *input);
    grid_end_row(grid);
}

static void write_head(FILE *out, const struct graph_totals *sums)
{
    const struct graph *graph = sums->graph;
    AUTO(memory_use_fini) struct memory_use memory = memory_use_of(sums);
    uint64_t leaves = 0, eval_bytes = 0;
    EACH_ITEM (operand, graph->operands) {
        uint64_t bytes = graph_extent(sums, (size_t)(operand - graph->operands.items))->bytes;
        leaves += operand_is_leaf(operand);
        if (operand->producer != ABSENT && bytes != ABSENT)
            eval_bytes += (bytes + EVAL_ALIGNMENT - 1) / EVAL_ALIGNMENT * EVAL_ALIGNMENT;
    }
    fprintf(out,
            "magic    %x\nversion  %d\nleafs    %" PRIu64 "\nnodes    %zu\neval     %" PRIu64
            "\npeak     %" PRIu64 "\n\n",
            GGML_MAGIC, GGML_VERSION, leaves, graph->nodes.count, eval_bytes, memory.peak_bytes);
}

int table_write(FILE *out, const struct dump_job *job)
{
    const struct graph *graph = job->sums->graph;
    AUTO(selected_fini)
    struct selected selected = select_nodes(job->totals, job->sums, job->dump);
    write_head(out, job->sums);

    struct grid grid = {0};
    add_titles(&grid, &job->dump->columns, false);
    for (size_t i = 0; i < graph->operands.count; i++)
        if (selected.operands[i] && operand_is_leaf(&graph->operands.items[i]))
            add_operand_row(&grid, job, NULL, i);
    grid_write(&grid, out, "");
    fputc('\n', out);

    add_titles(&grid, &job->dump->columns, true);
    struct numbers nodes = selected_in_order(&selected, job->sums, job->dump->order);
    EACH_ITEM (index, nodes)
        add_node(&grid, job, *index);
    free(nodes.items);
    grid_write(&grid, out, "");
    heading_write(out, job, &selected, ESCAPE_PLAIN, "# ", "\n");
    return 0;
}
