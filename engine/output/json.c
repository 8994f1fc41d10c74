/* JSON: every graph, with the fields that schemas/fields.yaml gives each kind of object. */
#include "engine/output/formats.h"
#include "engine/output/json_writer.h"

enum { NODE_DEPTH = 4 };

/* `all` has the count in the place of the index. */
// NOLINTNEXTLINE(misc-no-recursion): a node's parts have none
static void write_array(struct json *json, const char *name, struct subject all)
{
    json_open(json, name, '[');
    for (struct subject one = {all.model, all.graph, all.scope, 0, all.node}; one.index < all.index;
         one.index++) {
        json_open(json, NULL, '{');
        json_fields(json, one);
        const struct node *node =
            one.scope == SCOPE_NODE ? &one.graph->nodes.items[one.index] : NULL;
        const struct {
            const char *name;
            enum scope scope;
            size_t count;
        } parts[] = {{"arguments", SCOPE_ARGUMENT, node ? node->arguments.count : 0},
                     {"kernels", SCOPE_KERNEL, node ? node->kernels.count : 0},
                     {"transfers", SCOPE_TRANSFER, node ? node->transfers.count : 0}};
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            if (parts[i].count)
                write_array(json, parts[i].name,
                            (struct subject){one.model, one.graph, parts[i].scope, parts[i].count,
                                             one.index});
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_calls(struct json *json, const struct model *model)
{
    write_array(json, "builds", (struct subject){model, NULL, SCOPE_BUILD, model->builds.count});
    write_array(json, "failures",
                (struct subject){model, NULL, SCOPE_FAILURE, model->failures.count});
    write_array(json, "waits", (struct subject){model, NULL, SCOPE_WAIT, model->waits.count});
    if (model->leaks_known)
        write_array(json, "leaks", (struct subject){model, NULL, SCOPE_LEAK, model->leaks.count});
}

static void write_graph(struct json *json, const struct model *model, const struct graph *graph)
{
    json_open(json, NULL, '{');
    json_fields(json, (struct subject){model, graph, SCOPE_GRAPH, graph->id});
    write_array(json, "splits", (struct subject){model, graph, SCOPE_SPLIT, graph->splits.count});
    write_array(json, "nodes", (struct subject){model, graph, SCOPE_NODE, graph->nodes.count});
    write_array(json, "operands",
                (struct subject){model, graph, SCOPE_OPERAND, graph->operands.count});
    json_close(json, '}');
}

int json_write(FILE *out, const struct dump_job *job)
{
    const struct model *model = job->model;
    struct json json = {out, .broken_depth = NODE_DEPTH};
    json_open(&json, NULL, '{');
    json_capture(&json, model);
    write_array(&json, "devices",
                (struct subject){model, NULL, SCOPE_DEVICE, model->devices.count});
    write_array(&json, "buffers",
                (struct subject){model, NULL, SCOPE_BUFFER, model->buffers.count});
    write_calls(&json, model);
    json_open(&json, "graphs", '[');
    EACH_ITEM (graph, model->graphs)
        if (!job->graph || *graph == job->graph)
            write_graph(&json, model, *graph);
    json_close(&json, ']');
    json_close(&json, '}');
    return 0;
}
