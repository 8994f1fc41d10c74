#include "engine/output/html/data.h"

#include "engine/analysis/dependencies.h"
#include "engine/analysis/folding.h"
#include "engine/analysis/ranking.h"
#include "engine/analysis/typical_run.h"
#include "engine/base/scope.h"
#include "engine/findings/words.h"
#include "engine/output/colours.h"
#include "engine/output/phrase.h"
#include "engine/output/render/json_writer.h"
#include "engine/output/report/report_text.h"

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
        for (one.index = 0; one.index < all.index && !value_exists(field_value(one, field));)
            one.index++;
        if (one.index < all.index)
            json_text(json, NULL, field_schemas[columns[count++] = field].name);
    }
    json_close(json, ']');
    json_open(json, "rows", '[');
    for (one.index = 0; one.index < all.index; one.index++) {
        json_open(json, NULL, '[');
        for (size_t i = 0; i < count; i++)
            json_value(json, NULL, field_value(one, columns[i]));
        json_close(json, ']');
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void write_repeats(struct json *json, const struct totals *totals,
                          const struct graph_totals *sums)
{
    const struct graph *graph = sums->graph;
    AUTO(selected_fini) struct selected all = select_nodes(totals, sums, NULL);
    AUTO(folding_fini)
    struct folding folding = folding_new(sums, &all, (struct fold_options){true, true, true});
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
static void write_extras(struct json *json, const struct totals *totals,
                         const struct graph_totals *sums)
{
    const struct graph *graph = sums->graph;
    json_open(json, "extras", '[');
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node_details *details = node_details_of(sums, i);
        struct subject subject = subject_of(totals, sums, SCOPE_NODE, i);
        if (!details->kernels.count && !details->arguments.count)
            continue;
        AUTO_FREE char *kernels = phrase_field(subject, FIELD_KERNELS, ", "),
                       *arguments = phrase_field(subject, FIELD_ARGUMENTS, ", ");
        json_open(json, NULL, '{');
        json_number(json, "index", i);
        json_number(json, "works_on", colour_device_of(totals->model, sums, i));
        json_text(json, "kernels", kernels);
        json_text(json, "arguments", arguments);
        json_close(json, '}');
    }
    json_close(json, ']');
}

/* For each node, the positions of the inputs and orderings whose edges are not drawn. */
static void write_dependencies(struct json *json, const struct graph_totals *sums)
{
    const struct graph *graph = sums->graph;
    AUTO(dependencies_fini) struct dependencies found = dependencies_of(graph, sums->shapes, true);
    json_open(json, "guesses", '[');
    for (size_t i = 0; i < graph->operands.count; i++)
        if (found.is_guess[i])
            json_number(json, NULL, i);
    json_close(json, ']');
    json_open(json, "implied", '[');
    for (size_t node = 0; found.is_implied && node < graph->nodes.count; node++) {
        json_open(json, NULL, '[');
        for (size_t i = 0;
             i < graph->nodes.items[node].inputs.count + graph->nodes.items[node].after.count; i++)
            if (dependency_is_implied(&found, node, i))
                json_number(json, NULL, i);
        json_close(json, ']');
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
    if (!run)
        return;
    uint64_t zero_ns = run->at.start_ns;
    for (size_t i = 0; i < graph->nodes.count; i++)
        zero_ns = run->nodes[i].start_ns < zero_ns ? run->nodes[i].start_ns : zero_ns;
    json_open(json, "run", '{');
    json_number(json, "number", run->number);
    json_number(json, "time_ns", run->at.time_ns);
    json_open(json, "splits", '[');
    for (size_t i = 0; i < graph->splits.count; i++)
        write_bar(json, i, run->splits[i], zero_ns);
    json_close(json, ']');
    json_open(json, "nodes", '[');
    for (size_t i = 0; i < graph->nodes.count; i++)
        write_bar(json, i, run->nodes[i], zero_ns);
    json_close(json, ']');
    json_close(json, '}');
}

static void write_memory(struct json *json, const struct graph_totals *sums)
{
    AUTO(memory_use_fini) struct memory_use use = memory_use_of(sums);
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

static void write_graph(struct json *json, const struct totals *totals,
                        const struct graph_totals *sums, const struct typical_run *run,
                        const struct diff *diff)
{
    const struct graph *graph = sums->graph;
    AUTO(row_fini) struct row fields = {0};
    fields_put(&fields, subject_of(totals, sums, SCOPE_GRAPH, graph->id));
    json_open(json, NULL, '{');
    json_cells(json, &fields);
    json_text(json, "title", words_for_graph(graph).text);
    write_rows(json, "splits", subject_of(totals, sums, SCOPE_SPLIT, graph->splits.count));
    write_rows(json, "nodes", subject_of(totals, sums, SCOPE_NODE, graph->nodes.count));
    write_rows(json, "operands", subject_of(totals, sums, SCOPE_OPERAND, graph->operands.count));
    json_numbers(json, "order", graph->order.items, graph->order.count);
    write_repeats(json, totals, sums);
    write_extras(json, totals, sums);
    write_dependencies(json, sums);
    write_run(json, graph, run);
    write_memory(json, sums);
    if (diff)
        html_write_changes(json, diff, sums);
    json_close(json, '}');
}

static void write_graphs(struct json *json, const struct dump_job *job)
{
    struct graph_ranking graphs = rank_graphs(job->totals, job->sums ? 1 : job->dump->graphs);
    if (job->sums)
        graphs.items[0] = job->sums;
    json_number(json, "graph_count", job->totals->graphs.count);
    json_open(json, "graphs", '[');
    for (size_t i = 0, size = 0; i < graphs.count; i++) {
        const struct graph *graph = graphs.items[i]->graph;
        size += graph->nodes.count + graph->operands.count;
        if (i && size > NODES_AND_OPERANDS_MAX)
            break;
        write_graph(json, job->totals, graphs.items[i],
                    typical_run_of(job->analysis->typical_runs, graph), job->diff);
    }
    json_close(json, ']');
    free(graphs.items);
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

/* The page has its own data on memory and on each graph, so it takes only these of the answers. */
static void write_report(struct json *json, const struct dump_job *job)
{
    static const char *const keys[] = {"process",  "identity",  "wall",   "warnings",
                                       "findings", "fallbacks", "phases", "calls",
                                       "builds",   "failures",  "leaks"};
    AUTO(answers_release)
    struct answers *answers = answers_new(job->analysis, true);
    json_open(json, "report", '{');
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_value(json, keys[i], row_get(&answers->data, keys[i]));
    json_close(json, '}');
    AUTO_FREE char *threads = texts_join(&answers->report.identity.threads);
    json_text(json, "threads", threads);

    AUTO_FREE char *topics = NULL;
    size_t size;
    FILE *text = heap_stream(&topics, &size);
    report_write_topics((struct text_style){.out = text}, answers);
    fclose(text);
    json_text(json, "answers", topics);
}

static void write_diff(struct json *json, struct diff *diff)
{
    static const char *const keys[] = {"before", "phases", "differences", "changes"};
    struct diffs diffs = {diff, 1};
    AUTO(row_fini) struct row answer = diff_answer_of(&diffs);
    json_open(json, "diff", '{');
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_value(json, keys[i], row_get(&answer, keys[i]));
    json_close(json, '}');
}

void html_write_data(FILE *out, const struct dump_job *job)
{
    const struct totals *totals = job->totals;
    struct json json = {.out = out, .rows_max = TABLE_ROWS_MAX};
    json_open(&json, NULL, '{');
    write_report(&json, job);
    write_colours(&json, totals->model);
    write_rows(&json, "devices", subject_of(totals, NULL, SCOPE_DEVICE, totals->devices.count));
    write_rows(
        &json, "buffers",
        subject_of(totals, NULL, SCOPE_BUFFER, least_of(totals->buffers.count, BUFFERS_MAX)));
    write_graphs(&json, job);
    html_write_periods(&json, job->analysis);
    if (job->diff)
        write_diff(&json, job->diff);
    json_close(&json, '}');
}
