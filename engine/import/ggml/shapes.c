/* A graph shows the sizes, places and task counts of one real run: its largest, and of equally
 * large ones the fastest, whose threads were least disturbed. */
#include "engine/import/ggml/family.h"

static void note_extremes(struct graph *graph, const struct family *family)
{
    EACH_ITEM (tensor, family->tensors) {
        struct operand *operand = &graph->operands.items[tensor->operand];
        const struct row_ggml_shapes_tensors *row = &tensor->shape;
        if (tensor->has_shape)
            operand_note_shape(operand, (uint64_t[]){row->ne0, row->ne1, row->ne2, row->ne3},
                               SHAPE_DIMENSIONS);
    }
}

static void show_operand(struct operand *operand, const struct family *family,
                         const struct row_ggml_shapes_tensors *row)
{
    memcpy(operand->shape, (uint64_t[]){row->ne0, row->ne1, row->ne2, row->ne3},
           sizeof operand->shape);
    memcpy(operand->strides, (uint64_t[]){row->nb0, row->nb1, row->nb2, row->nb3},
           sizeof operand->strides);
    /* Trailing ones are left out, down to a matrix. */
    operand->dimensions = shape_dimensions(operand->shape, SHAPE_DIMENSIONS, 2);
    operand->has_strides = true;
    operand->bytes = row->bytes;
    operand->offset = row->offset;
    operand->home = row->buffer < family->buffers.count ? family->buffers.items[row->buffer]
                                                        : (struct buffer){0};

    if (operand->role == ROLE_INPUT && operand->home.use == BUFFER_USE_WEIGHTS)
        operand->role = ROLE_CONSTANT;
    if (operand->role == ROLE_CONSTANT && operand->home.use == BUFFER_USE_COMPUTE)
        operand->role = ROLE_INPUT;
}

static void show_sizes(struct graph *graph, const struct family *family)
{
    for (size_t i = 0; i < family->tensors.count; i++) {
        const struct tensor *tensor = &family->tensors.items[i];
        if (!tensor->has_shape)
            continue;
        show_operand(&graph->operands.items[tensor->operand], family, &tensor->shape);
        if (i < family->claimed.nodes) {
            graph->nodes.items[i].tasks_planned = tensor->shape.tasks_planned;
            graph->nodes.items[i].fallback = tensor->shape.fallback;
        }
    }
}

static void show_threads(struct graph *graph, const struct family *family)
{
    EACH_ITEM (split, family->splits) {
        for (size_t i = split->first; i < split->first + split->count; i++) {
            struct node *node = &graph->nodes.items[i];
            node->threads = node->kind == NODE_VIEW ? ABSENT : split->threads;
            node->threads_active = family->samples[i].timing == TIMING_HOOK
                                       ? family->samples[i].threads_active
                                       : ABSENT;
        }
    }
}

void graph_note_shapes(struct ggml_graph *entry, const struct family *family)
{
    struct graph *graph = entry->graph;
    if (!entry->shapes_noted || family->result_bytes < graph->size_min)
        graph->size_min = family->result_bytes;
    if (family->result_bytes > graph->size_max)
        graph->size_max = family->result_bytes;
    if (entry->shapes_noted != family->shapes_version) {
        note_extremes(graph, family);
        graph->reshaped_runs++;
    }
    entry->shapes_noted = family->shapes_version;

    if (entry->shapes_shown && (family->result_bytes < entry->shown_bytes ||
                                (family->result_bytes == entry->shown_bytes &&
                                 family->run.time_ns >= entry->shown_time_ns)))
        return;
    if (entry->shapes_shown != family->shapes_version)
        show_sizes(graph, family);
    show_threads(graph, family);
    entry->shapes_shown = family->shapes_version;
    entry->shown_bytes = family->result_bytes;
    entry->shown_time_ns = family->run.time_ns;
}
