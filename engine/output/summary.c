/* The summary: what was captured, the findings, and where the time of the main graphs went. It
 * needs only the totals. */
#include "engine/analysis/parts.h"
#include "engine/analysis/ranking.h"
#include "engine/findings/words.h"
#include "engine/output/formats.h"
#include "engine/output/render/grid.h"
#include "engine/output/report/report_text.h"

enum { OPS_MAX = 20, BUFFERS_MAX = 32 };

static void write_table(FILE *out, const struct column *columns, struct table table, size_t all)
{
    struct grid grid = {0};
    grid_add_table(&grid, columns, &table, SIZE_MAX);
    fputc('\n', out);
    grid_write(&grid, out, "  ");
    if (table.count < all)
        fprintf(out, "  and %zu more\n", all - table.count);
}

static void fill_graph(struct row *row, const struct table *table, size_t index)
{
    const struct graph_totals *sums = ((const struct graph_totals *const *)table->items)[index];
    struct subject subject = subject_of(table->context, sums, SCOPE_GRAPH, sums->graph->id);
    fields_put(row, subject);
    row_put(row, "nodes", value_number(sums->graph->nodes.count));
    row_put(row, "splits", value_number(sums->graph->splits.count));
    row_put(row, "mean_ns", field_value(subject, FIELD_MEAN_NS));
}

static void write_graphs(FILE *out, const struct totals *totals, const struct graph_ranking *graphs)
{
    static const struct column columns[] = {{"id", "graph"},
                                            {"runtime"},
                                            {"batch"},
                                            {"nodes", NULL, true},
                                            {"splits", NULL, true},
                                            {"runs", NULL, true},
                                            {"mean_ns", "each", true},
                                            {"time_ns", "in all", true},
                                            {0}};
    write_table(out, columns, TABLE_OF(*graphs, fill_graph, totals), totals->graphs.count);
}

static void fill_op(struct row *row, const struct table *table, size_t index)
{
    const struct dump_job *job = table->context;
    const struct op_time *op = TABLE_ITEM(struct op_time, table, index);
    row_put_copy(
        row, "op",
        value_text(words_for_kernel(op->op ? op->op : "(whole splits)", op->program).text));
    row_put(row, "device", value_text(model_device_name(job->totals->model, op->device)));
    row_put(row, "nodes", value_number(absent_if_zero(op->nodes)));
    row_put(row, "mean_ns", value_ns(op->time_ns / job->sums->time.runs));
    row_put(row, "share", value_share(op->time_ns, job->sums->time.time_ns));
}

/* The ops with the most time, then the others as one, then what lies in no node. */
static struct op_ranking leading_ops(const struct graph_totals *sums, size_t limit)
{
    struct op_ranking ops = rank_ops(sums);
    struct op_time others = {.op = "(other ops)", .program = ABSENT, .device = ABSENT},
                   between = {.op = "(between nodes)",
                              .program = ABSENT,
                              .device = ABSENT,
                              .time_ns = sums->time.time_ns};
    for (size_t i = 0; i < ops.count; i++) {
        between.time_ns = excess_of(between.time_ns, ops.items[i].time_ns);
        others.nodes += i < limit ? 0 : ops.items[i].nodes;
        others.time_ns += i < limit ? 0 : ops.items[i].time_ns;
    }
    ops.count = least_of(ops.count, limit);
    if (others.nodes)
        LIST_APPEND(ops, others);
    if (between.time_ns)
        LIST_APPEND(ops, between);
    return ops;
}

static void write_ops(struct text_style style, const struct dump_job *job, size_t limit)
{
    struct op_ranking ops = leading_ops(job->sums, limit);
    AUTO_FREE char *title = heap_format("graph %zu by op", job->sums->graph->id);
    const struct column columns[] = {{"op", title},         {"device"},
                                     {"nodes", NULL, true}, {"mean_ns", "each run", true},
                                     {"share", NULL, true}, {0}};
    write_table(style.out, columns, TABLE_OF(ops, fill_op, job), 0);
    free(ops.items);
    uint64_t parts_ns[PART_COUNT];
    AUTO_FREE char *blocks =
        parts_sum(job->sums, parts_ns) ? blocks_sentence(parts_ns, job->sums->time.time_ns) : NULL;
    if (blocks)
        text_put_line(style, "  ", blocks);
}

static void fill_device(struct row *row, const struct table *table, size_t index)
{
    fields_put(row, subject_of(table->context, NULL, SCOPE_DEVICE, index));
}

static void fill_buffer(struct row *row, const struct table *table, size_t index)
{
    fields_put(row, subject_of(table->context, NULL, SCOPE_BUFFER, index));
}

static void write_devices_and_buffers(FILE *out, const struct totals *totals, size_t buffers_max)
{
    static const struct column device_columns[] =
        {{"id", "device"}, {"name"}, {"kind"}, {"description"}, {"peak_bytes", "peak", true}, {0}},
                               buffer_columns[] = {
                                   {"id", "buffer"},        {"name"}, {"device"}, {"use"},
                                   {"bytes", "size", true}, {0}};
    struct table buffers = TABLE_OF(totals->buffers, fill_buffer, totals);
    buffers.count = least_of(buffers.count, buffers_max);
    write_table(out, device_columns, TABLE_OF(totals->devices, fill_device, totals), 0);
    if (buffers.count)
        write_table(out, buffer_columns, buffers, totals->buffers.count);
}

int summary_write(FILE *out, const struct dump_job *given)
{
    struct text_style style = {.out = out, .in_full = true};
    struct dump_job job = *given;
    const struct totals *totals = job.totals;
    report_write_head(style, totals, true);
    AUTO(answers_release) struct answers *answers = answers_new(job.analysis, true);
    if (!totals->graphs.count) {
        if (answers->findings.count)
            report_write_findings(style, &answers->findings);
        if (totals->api.calls.count)
            report_write_topics(style, answers);
        return 0;
    }
    report_write_opening(style, answers);
    report_write_findings(style, &answers->findings);
    struct graph_ranking graphs = rank_graphs(totals, job.sums ? 1 : job.dump->graphs);
    if (job.sums)
        graphs.items[0] = job.sums;
    write_graphs(out, totals, &graphs);
    EACH_ITEM (sums, graphs) {
        job.sums = *sums;
        if (job.sums->time.time_ns)
            write_ops(style, &job, OPS_MAX);
    }
    free(graphs.items);
    report_write_topics(style, answers);
    write_devices_and_buffers(out, totals, BUFFERS_MAX);
    return 0;
}
