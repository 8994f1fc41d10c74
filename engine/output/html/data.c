#include "engine/output/html/data.h"

#include "engine/analysis/folding.h"
#include "engine/analysis/ranking.h"
#include "engine/analysis/typical_run.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"
#include "engine/capture/reader.h"
#include "engine/output/colours.h"
#include "engine/output/phrase.h"
#include "engine/output/report/report_formats.h"
#include "engine/output/report/words.h"

/* So that the page stays small and quick. The first graph is shown whatever its size. */
enum { TABLE_ROWS_MAX = 500, NODES_AND_OPERANDS_MAX = 24000, BUFFERS_MAX = 5000, HEAT_STEPS = 32 };

/* Objects as rows, with a column for each field that any of them has. `all` has the count in the
 * place of the index. */
static void write_rows(struct json *json, const char *key, struct subject all)
{
    enum field columns[FIELD_TOTAL];
    size_t count = 0;
    struct subject one = all;
    json_open(json, key, '{');
    json_open(json, "columns", '[');
    for (enum field field = 0; field < FIELD_TOTAL; field++) {
        if (!(field_schemas[field].scopes & 1U << all.scope))
            continue;
        for (one.index = 0; one.index < all.index && !field_value(one, field).present;)
            one.index++;
        if (one.index < all.index)
            json_text(json, NULL, field_schemas[columns[count++] = field].name);
    }
    json_close(json, ']');
    json_open(json, "rows", '[');
    for (one.index = 0; one.index < all.index; one.index++) {
        json_open(json, NULL, '[');
        for (size_t i = 0; i < count; i++)
            json_field(json, NULL, one, columns[i]);
        json_close(json, ']');
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void write_repeats(struct json *json, const struct model *model, const struct graph *graph)
{
    AUTO(selected_fini) struct selected all = select_nodes(model, graph, NULL);
    AUTO(folding_fini)
    struct folding folding = folding_new(graph, &all, (struct fold_options){true, true, true});
    json_open(json, "repeats", '[');
    EACH_ITEM (repeat, graph->repeats) {
        uint64_t block = ABSENT;
        for (size_t place = repeat->first; place < repeat->end && block == ABSENT; place++)
            block = folding.nodes[graph->order.items[place]].block;
        json_open(json, NULL, '{');
        json_number(json, "first", repeat->first);
        json_number(json, "end", repeat->end);
        json_number(json, "series", repeat->series);
        json_number(json, "likeness", block);
        json_close(json, '}');
    }
    json_close(json, ']');
}

/* What only a few nodes have, in the words of the other dumps. */
static void write_extras(struct json *json, const struct model *model, const struct graph *graph)
{
    json_open(json, "extras", '[');
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        struct subject subject = {model, graph, SCOPE_NODE, i};
        if (!node->kernels.count && !node->arguments.count)
            continue;
        AUTO_FREE char *kernels = phrase_field(subject, FIELD_KERNELS, ", "),
                       *arguments = phrase_field(subject, FIELD_ARGUMENTS, ", ");
        json_open(json, NULL, '{');
        json_number(json, "index", i);
        json_number(json, "works_on", colour_device_of(model, node));
        json_text(json, "kernels", kernels);
        json_text(json, "arguments", arguments);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_bar(struct json *json, size_t index, struct interval at, uint64_t zero_ns)
{
    if (at.start_ns != ABSENT && at.time_ns != ABSENT)
        json_numbers(
            json, NULL,
            (uint64_t[]){index, at.start_ns > zero_ns ? at.start_ns - zero_ns : 0, at.time_ns}, 3);
}

static void write_run(struct json *json, const struct graph *graph, const struct typical_run *run)
{
    if (!run->nodes)
        return;
    uint64_t zero_ns = run->at.start_ns;
    for (size_t i = 0; i < graph->nodes.count; i++)
        zero_ns = run->nodes[i].at.start_ns < zero_ns ? run->nodes[i].at.start_ns : zero_ns;
    json_open(json, "run", '{');
    json_number(json, "number", run->number);
    json_number(json, "time_ns", run->at.time_ns);
    json_open(json, "splits", '[');
    for (size_t i = 0; i < graph->splits.count; i++)
        write_bar(json, i, run->splits[i], zero_ns);
    json_close(json, ']');
    json_open(json, "nodes", '[');
    for (size_t i = 0; i < graph->nodes.count; i++)
        write_bar(json, i, run->nodes[i].at, zero_ns);
    json_close(json, ']');
    json_close(json, '}');
}

static void write_memory(struct json *json, const struct graph *graph)
{
    AUTO(memory_use_fini) struct memory_use use = memory_use_of(graph);
    if (!use.peak_bytes)
        return;
    json_open(json, "memory", '{');
    json_number(json, "peak_bytes", use.peak_bytes);
    json_number(json, "peak_node", use.peak_node);
    json_numbers(json, "live_bytes", use.live_bytes.items, use.live_bytes.count);
    json_open(json, "alive", '[');
    EACH_ITEM (alive, use.alive)
        json_numbers(json, NULL, (uint64_t[]){alive->operand, alive->bytes}, 2);
    json_close(json, ']');
    json_close(json, '}');
}

static void write_graph(struct json *json, const struct model *model, const struct graph *graph,
                        const struct typical_run *run)
{
    json_open(json, NULL, '{');
    json_fields(json, (struct subject){model, graph, SCOPE_GRAPH, graph->id});
    json_text(json, "title", words_for_graph(graph).text);
    write_rows(json, "splits", (struct subject){model, graph, SCOPE_SPLIT, graph->splits.count});
    write_rows(json, "nodes", (struct subject){model, graph, SCOPE_NODE, graph->nodes.count});
    write_rows(json, "operands",
               (struct subject){model, graph, SCOPE_OPERAND, graph->operands.count});
    json_numbers(json, "order", graph->order.items, graph->order.count);
    write_repeats(json, model, graph);
    write_extras(json, model, graph);
    write_run(json, graph, run);
    write_memory(json, graph);
    json_close(json, '}');
}

static int write_graphs(struct json *json, const struct dump_job *job)
{
    struct graph_ranking graphs = rank_graphs(job->model, job->graph ? 1 : job->dump->graphs);
    if (job->graph)
        graphs.items[0] = job->graph;
    for (size_t i = 0, size = 0; i < graphs.count; i++) {
        size += graphs.items[i]->nodes.count + graphs.items[i]->operands.count;
        graphs.count = i && size > NODES_AND_OPERANDS_MAX ? i : graphs.count;
    }
    AUTO_FREE struct typical_run *runs = heap_new(graphs.count, sizeof *runs);
    int result = typical_runs_find(job->model, graphs.items, graphs.count, runs);
    json_number(json, "graph_count", job->model->graphs.count);
    json_open(json, "graphs", '[');
    for (size_t i = 0; i < graphs.count; i++) {
        write_graph(json, job->model, graphs.items[i], &runs[i]);
        typical_run_fini(&runs[i]);
    }
    json_close(json, ']');
    free(graphs.items);
    return result;
}

static void write_colours(struct json *json, const struct model *model)
{
    json_open(json, "device_colours", '[');
    for (size_t i = 0; i < model->devices.count; i++)
        json_text(json, NULL, colour_of_device(i));
    json_close(json, ']');
    json_open(json, "heat_colours", '[');
    for (size_t i = 0; i <= HEAT_STEPS; i++)
        json_text(json, NULL, colour_of_heat((double)i / HEAT_STEPS).text);
    json_close(json, ']');
}

int html_write_data(FILE *out, const struct dump_job *job)
{
    const struct model *model = job->model;
    AUTO(report_fini) struct report report = report_new(model);
    int result = report_add_times(&report);
    AUTO_FREE char *answers = NULL;
    size_t size;
    FILE *text = heap_stream(&answers, &size);
    report_write_answers((struct page){text, .in_full = true}, &report);
    fclose(text);

    struct json json = {out};
    json_open(&json, NULL, '{');
    json_open(&json, "report", '{');
    report_write_json(&json, &report);
    report_write_json_times(&json, &report, TABLE_ROWS_MAX);
    json_close(&json, '}');
    json_text(&json, "answers", answers);
    write_colours(&json, model);
    write_rows(&json, "devices", (struct subject){model, NULL, SCOPE_DEVICE, model->devices.count});
    size = model->buffers.count < BUFFERS_MAX ? model->buffers.count : BUFFERS_MAX;
    write_rows(&json, "buffers", (struct subject){model, NULL, SCOPE_BUFFER, size});
    result = result < 0 ? result : write_graphs(&json, job);
    json_close(&json, '}');
    if (result < 0)
        log_line("%s: %s", model->path, capture_error_text(result));
    return result < 0 ? DUMP_REFUSED : 0;
}
