/* The summary: what was captured, the findings, and where the time of the main graphs went. Unlike
 * the report, it needs no second replay. */
#include "engine/analysis/parts.h"
#include "engine/analysis/ranking.h"
#include "engine/base/scope.h"
#include "engine/base/units.h"
#include "engine/output/calls.h"
#include "engine/output/formats.h"
#include "engine/output/grid.h"
#include "engine/output/phrase.h"
#include "engine/output/report/report_formats.h"

#include <inttypes.h>

struct length {
    size_t graphs, detailed_graphs, ops, buffers;
};

static void add_titles(struct grid *grid, const char *const *titles, size_t count, size_t on_left)
{
    for (size_t i = 0; i < count; i++)
        (i < on_left ? grid_add : grid_add_right)(grid, heap_text(titles[i]));
    grid_end_row(grid);
}

static char *time_or_null(uint64_t time_ns, uint64_t runs)
{
    return runs ? heap_text(show_time(time_ns / runs).text) : NULL;
}

static void write_graphs(FILE *out, const struct model *model, const struct graph_ranking *graphs)
{
    static const char *const titles[] = {"graph",  "runtime", "batch", "nodes",
                                         "splits", "runs",    "each",  "in all"};
    struct grid grid = {0};
    add_titles(&grid, titles, COUNT_OF(titles), 3);
    for (size_t i = 0; i < graphs->count; i++) {
        const struct graph *graph = graphs->items[i];
        grid_add(&grid, heap_format("%zu", graph->id));
        grid_add(&grid, heap_text(graph->runtime));
        grid_add(&grid, graph->batch ? heap_text(batch_names[graph->batch]) : NULL);
        grid_add_right(&grid, heap_format("%zu", graph->nodes.count));
        grid_add_right(&grid, heap_format("%zu", graph->splits.count));
        grid_add_right(&grid, heap_format("%" PRIu64, graph->runs));
        grid_add_right(&grid, time_or_null(graph->time.time_ns, graph->time.runs));
        grid_add_right(&grid, time_or_null(graph->time.time_ns, graph->time.runs != 0));
        grid_end_row(&grid);
    }
    fputc('\n', out);
    grid_write(&grid, out, "  ");
    if (graphs->count < model->graphs.count)
        fprintf(out, "  and %zu more\n", model->graphs.count - graphs->count);
}

static void add_op(struct grid *grid, const struct model *model, const struct graph *graph,
                   const struct op_time *op)
{
    grid_add(grid, heap_text(op->op ? op->op : "(whole splits)"));
    grid_add(grid, op->device == ABSENT ? NULL : heap_text(model->devices.items[op->device].name));
    grid_add_right(grid, op->nodes ? heap_format("%" PRIu64, op->nodes) : NULL);
    grid_add_right(grid, time_or_null(op->time_ns, graph->time.runs));
    grid_add_right(
        grid, heap_format("%.1f%%", 100.0 * (double)op->time_ns / (double)graph->time.time_ns));
    grid_end_row(grid);
}

static void write_ops(FILE *out, const struct model *model, const struct graph *graph, size_t limit)
{
    struct op_ranking ops = rank_ops(graph);
    AUTO_FREE char *title = heap_format("graph %zu by op", graph->id);
    const char *const titles[] = {title, "device", "nodes", "each run", "share"};
    struct op_time others = {"(other ops)", ABSENT},
                   between = {"(between nodes)", ABSENT, 0, graph->time.time_ns};
    struct grid grid = {0};
    add_titles(&grid, titles, COUNT_OF(titles), 2);
    for (size_t i = 0; i < ops.count; i++) {
        const struct op_time *op = &ops.items[i];
        between.time_ns -= op->time_ns < between.time_ns ? op->time_ns : between.time_ns;
        if (i < limit) {
            add_op(&grid, model, graph, op);
        } else {
            others.nodes += op->nodes;
            others.time_ns += op->time_ns;
        }
    }
    if (others.nodes)
        add_op(&grid, model, graph, &others);
    if (between.time_ns)
        add_op(&grid, model, graph, &between);
    fputc('\n', out);
    grid_write(&grid, out, "  ");
    free(ops.items);
    uint64_t parts_ns[PART_COUNT];
    if (parts_sum(graph, parts_ns))
        report_write_blocks(out, "  blocks:", parts_ns, graph->time.time_ns);
}

static void write_devices(FILE *out, const struct model *model)
{
    static const char *const titles[] = {"device", "name", "kind", "description", "peak"};
    struct grid grid = {0};
    add_titles(&grid, titles, COUNT_OF(titles), 4);
    for (size_t i = 0; i < model->devices.count; i++) {
        const enum field fields[] = {FIELD_ID, FIELD_NAME, FIELD_KIND, FIELD_DESCRIPTION};
        for (size_t k = 0; k < COUNT_OF(fields); k++)
            grid_add(&grid, phrase_bare((struct subject){model, NULL, SCOPE_DEVICE, i}, fields[k]));
        uint64_t peak_bytes = model->devices.items[i].peak_bytes;
        grid_add_right(&grid, peak_bytes ? heap_text(show_bytes(peak_bytes).text) : NULL);
        grid_end_row(&grid);
    }
    fputc('\n', out);
    grid_write(&grid, out, "  ");
}

static void write_buffers(FILE *out, const struct model *model, size_t limit)
{
    static const char *const titles[] = {"buffer", "name", "device", "use", "size"};
    struct grid grid = {0};
    add_titles(&grid, titles, COUNT_OF(titles), 4);
    for (size_t i = 0; i < model->buffers.count && i < limit; i++) {
        const enum field fields[] = {FIELD_ID, FIELD_NAME, FIELD_DEVICE, FIELD_USE};
        for (size_t k = 0; k < COUNT_OF(fields); k++)
            grid_add(&grid, phrase_bare((struct subject){model, NULL, SCOPE_BUFFER, i}, fields[k]));
        grid_add_right(&grid, heap_text(show_bytes(model->buffers.items[i].bytes).text));
        grid_end_row(&grid);
    }
    fputc('\n', out);
    grid_write(&grid, out, "  ");
    if (model->buffers.count > limit)
        fprintf(out, "  and %zu more\n", model->buffers.count - limit);
}

static void write_summary(struct page page, const struct model *model, const struct graph *only,
                          struct length length)
{
    FILE *out = page.out;
    report_write_head(page, model);
    if (!model->graphs.count)
        return;
    AUTO(report_fini) struct report report = report_new(model);
    report_write_findings(page, &report);
    struct graph_ranking graphs = rank_graphs(model, length.graphs);
    if (only) {
        graphs.items[0] = only;
        graphs.count = 1;
    }
    write_graphs(out, model, &graphs);
    for (size_t i = 0; i < graphs.count && i < length.detailed_graphs; i++)
        if (graphs.items[i]->time.time_ns)
            write_ops(out, model, graphs.items[i], length.ops);
    free(graphs.items);
    report_write_answers(page, &report);
    if (length.buffers)
        write_devices(out, model);
    if (length.buffers && model->buffers.count)
        write_buffers(out, model, length.buffers);
    calls_write(out, model, length.buffers != 0);
}

int summary_write(FILE *out, const struct dump_job *job)
{
    write_summary((struct page){out, .in_full = true}, job->model, job->graph,
                  (struct length){job->dump->graphs, job->dump->graphs, 20, 32});
    return 0;
}

void summary_write_brief(FILE *out, const struct model *model, bool in_colour)
{
    write_summary((struct page){out, in_colour}, model, NULL, (struct length){5, 2, 5, 0});
}
