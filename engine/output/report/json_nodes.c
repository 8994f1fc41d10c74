/* Nodes and spreads, as the JSON of a report and of a diff gives them. */
#include "engine/output/report/report_formats.h"

static void write_operand(struct json *json, const char *key, const struct form_operand *operand)
{
    size_t dimensions = shape_dimensions(operand->shape, SHAPE_DIMENSIONS, 1);
    json_open(json, key, '{');
    json_text(json, "type", operand->type);
    json_numbers(json, "shape", operand->shape, dimensions);
    json_close(json, '}');
}

void report_write_json_form(struct json *json, const struct form *form)
{
    json_number(json, "work_items", form->work_items ? form->work_items : ABSENT);
    if (form->input_count) {
        json_open(json, "inputs", '[');
        for (size_t i = 0; i < form->input_count; i++)
            write_operand(json, NULL, &form->inputs[i]);
        json_close(json, ']');
    }
    if (form->result.type)
        write_operand(json, "result", &form->result);
}

void report_write_json_node(struct json *json, const char *key, const struct model *model,
                            const struct graph *graph, uint64_t index)
{
    const struct node *node = &graph->nodes.items[index];
    struct form form = form_shown(graph, index);
    json_open(json, key, '{');
    json_number(json, "index", index);
    json_text(json, "op", node->op);
    json_text(json, "name", node->name);
    json_text(json, "device", model_device_name(model, node->device));
    json_number(json, "layer", node->layer);
    report_write_json_form(json, &form);
    json_close(json, '}');
}

void report_write_json_spread(struct json *json, const struct histogram *spread)
{
    json_number(json, "count", spread->count);
    json_number(json, "time_ns", spread->sum);
    json_number(json, "median_ns", histogram_quantile(spread, 50));
    json_number(json, "p95_ns", histogram_quantile(spread, 95));
    json_number(json, "max_ns", spread->max);
}
