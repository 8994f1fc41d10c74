/* The JSON of Google's Model Explorer. Each layer and each block is a namespace, which the viewer
 * opens and closes. Those have only our own words, since it reads "/" and ";" in them. */
#include "engine/analysis/parts.h"
#include "engine/analysis/ranking.h"
#include "engine/base/escape.h"
#include "engine/findings/warnings.h"
#include "engine/findings/words.h"
#include "engine/output/colours.h"
#include "engine/output/formats.h"
#include "engine/output/phrase.h"
#include "engine/output/render/json_writer.h"

#include <inttypes.h>

/* A namespace's place is its layer times this, plus its block. The last of each stands for none. */
enum { BLOCK_PLACES = PART_COUNT + 1, NODE_DEPTH = 4 };

struct namespace_sums {
    uint64_t nodes, time_ns;
    bool shares_split; /* Some of its time is not known. */
    struct texts devices;
};

struct exporter {
    struct json json;
    const struct totals *totals;
    const struct graph_totals *sums;
    const uint8_t *parts;
    struct namespace_sums *namespaces;
};

static void put_name(struct json *json, const char *key, const char *name)
{
    AUTO_FREE char *text = escape_plain(name);
    json_text(json, key, text);
}

static void put_id(struct json *json, const char *key, const char *prefix, uint64_t number)
{
    AUTO_FREE char *text = heap_format("%s%" PRIu64, prefix, number);
    json_text(json, key, text);
}

static void put_attributes(struct json *json, struct subject subject, const enum field *fields,
                           size_t count)
{
    json_open(json, "attrs", '[');
    for (const enum field *field = fields; field < fields + count; field++) {
        AUTO_FREE char *text = phrase_field(subject, *field, ", ");
        if (!text)
            continue;
        json_open(json, NULL, '{');
        json_text(json, "key", *field == FIELD_MEAN_NS ? "time" : field_schemas[*field].name);
        put_name(json, "value", text);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void put_operands(struct exporter *exporter, const char *key, const uint64_t *operands,
                         size_t count)
{
    static const enum field fields[] = {FIELD_NAME, FIELD_ROLE, FIELD_TYPE, FIELD_SHAPE,
                                        FIELD_BYTES};
    struct json *json = &exporter->json;
    json_open(json, key, '[');
    for (size_t i = 0; i < count; i++) {
        json_open(json, NULL, '{');
        put_id(json, "id", "", i);
        put_attributes(json,
                       subject_of(exporter->totals, exporter->sums, SCOPE_OPERAND, operands[i]),
                       fields, COUNT_OF(fields));
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void put_edges(struct json *json, const struct graph *graph, const struct node *node)
{
    json_open(json, "incomingEdges", '[');
    for (size_t i = 0; i < node->inputs.count; i++) {
        const struct operand *operand = &graph->operands.items[node->inputs.items[i]];
        const struct index_list *results =
            operand->producer == ABSENT ? NULL : &graph->nodes.items[operand->producer].outputs;
        size_t output = 0;
        while (results && output < results->count &&
               results->items[output] != node->inputs.items[i])
            output++;
        if (!results && operand->role != ROLE_INPUT)
            continue;
        json_open(json, NULL, '{');
        put_id(json, "sourceNodeId", results ? "n" : "d",
               results ? operand->producer : node->inputs.items[i]);
        put_id(json, "sourceNodeOutputId", "", output);
        put_id(json, "targetNodeInputId", "", i);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static char *namespace_at(const struct graph *graph, size_t place)
{
    size_t layer = place / BLOCK_PLACES, block = place % BLOCK_PLACES;
    char *text = layer < graph->layer_count ? heap_format("layer %zu", layer) : heap_text("");
    if (block < PART_COUNT)
        heap_append(&text, "%s%s", *text ? "/" : "", part_names[block]);
    return text;
}

static void count_in(struct namespace_sums *sums, const struct node_totals *node,
                     const char *device)
{
    sums->nodes++;
    sums->time_ns += node->time.time_ns;
    sums->shares_split |= node_shares_split(node);
    if (device && !texts_include(&sums->devices, device))
        LIST_APPEND(sums->devices, heap_text(device));
}

static void put_node(struct exporter *exporter, size_t index)
{
    static const enum field fields[] = {FIELD_NAME,     FIELD_DEVICE,  FIELD_MEAN_NS, FIELD_SHARE,
                                        FIELD_FALLBACK, FIELD_KERNELS, FIELD_SITE};
    struct json *json = &exporter->json;
    const struct graph *graph = exporter->sums->graph;
    const struct node *node = &graph->nodes.items[index];
    const char *device =
        node->device == ABSENT ? NULL : model_device_name(exporter->totals->model, node->device);
    size_t layer = least_of(node->layer, graph->layer_count) * BLOCK_PLACES,
           block = exporter->parts ? exporter->parts[index] : PART_COUNT;
    count_in(&exporter->namespaces[layer + block], &exporter->sums->nodes[index], device);
    if (block < PART_COUNT)
        count_in(&exporter->namespaces[layer + PART_COUNT], &exporter->sums->nodes[index], device);
    AUTO_FREE char *namespace = namespace_at(graph, layer + block);
    json_open(json, NULL, '{');
    put_id(json, "id", "n", index);
    put_name(json, "label", node->op);
    json_text(json, "namespace", namespace);
    put_attributes(json, subject_of(exporter->totals, exporter->sums, SCOPE_NODE, index), fields,
                   COUNT_OF(fields));
    put_edges(json, graph, node);
    put_operands(exporter, "inputsMetadata", node->inputs.items, node->inputs.count);
    put_operands(exporter, "outputsMetadata", node->outputs.items, node->outputs.count);
    json_open(json, "style", '{');
    json_text(json, "backgroundColor",
              colour_of_device(colour_device_of(exporter->totals->model, exporter->sums, index)));
    json_close(json, '}');
    json_close(json, '}');
}

static void put_input(struct exporter *exporter, uint64_t index)
{
    const char *name = exporter->sums->graph->operands.items[index].name;
    json_open(&exporter->json, NULL, '{');
    put_id(&exporter->json, "id", "d", index);
    put_name(&exporter->json, "label", name ? name : "input");
    json_text(&exporter->json, "namespace", "");
    put_operands(exporter, "outputsMetadata", &index, 1);
    json_close(&exporter->json, '}');
}

static void put_namespace(struct exporter *exporter, size_t place)
{
    const struct namespace_sums *own = &exporter->namespaces[place];
    const struct graph_totals *sums = exporter->sums;
    struct json *json = &exporter->json;
    AUTO_FREE char *name = namespace_at(sums->graph, place), *devices = texts_join(&own->devices);
    AUTO(texts_fini)
    struct texts warnings = *name ? (struct texts){0} : warnings_of(exporter->totals);
    AUTO_FREE char *warning = texts_join(&warnings);
    uint64_t time_ns = *name ? own->time_ns : sums->time.time_ns;
    json_open(json, name, '{');
    if (time_ns && sums->runs && (!*name || !own->shares_split))
        json_text(json, "time", show_time(time_ns / sums->runs).text);
    if (devices)
        put_name(json, "device", devices);
    if (warning)
        put_name(json, "warnings", warning);
    json_close(json, '}');
}

static void put_graph(struct exporter *exporter)
{
    struct json *json = &exporter->json;
    const struct graph *graph = exporter->sums->graph;
    size_t places = (graph->layer_count + 1) * BLOCK_PLACES;
    AUTO_FREE uint8_t *parts = parts_find(graph);
    AUTO_FREE struct namespace_sums *namespaces = heap_new(places, sizeof *namespaces);
    exporter->parts = parts;
    exporter->namespaces = namespaces;
    json_open(json, NULL, '{');
    put_name(json, "id", words_for_graph(graph).text);
    json_open(json, "nodes", '[');
    for (size_t i = 0; i < graph->operands.count; i++)
        if (graph->operands.items[i].role == ROLE_INPUT &&
            graph->operands.items[i].producer == ABSENT)
            put_input(exporter, i);
    EACH_ITEM (index, graph->order)
        put_node(exporter, *index);
    json_close(json, ']');
    json_open(json, "groupNodeAttributes", '{');
    for (size_t place = 0; place < places; place++) {
        if (namespaces[place].nodes || place + 1 == places)
            put_namespace(exporter, place);
        texts_fini(&namespaces[place].devices);
    }
    json_close(json, '}');
    json_close(json, '}');
}

int model_explorer_write(FILE *out, const struct dump_job *job)
{
    struct exporter exporter = {.json = {.out = out, .broken_depth = NODE_DEPTH},
                                .totals = job->totals};
    struct graph_ranking graphs = rank_graphs(job->totals, job->sums ? 1 : job->dump->graphs);
    json_open(&exporter.json, NULL, '{');
    put_name(&exporter.json, "label",
             job->totals->model->program ? job->totals->model->program : "unknown process");
    json_open(&exporter.json, "graphs", '[');
    EACH_ITEM (sums, graphs) {
        exporter.sums = job->sums ? job->sums : *sums;
        put_graph(&exporter);
    }
    json_close(&exporter.json, ']');
    json_close(&exporter.json, '}');
    free(graphs.items);
    return 0;
}
