/* JSON: every graph, with the fields that schemas/fields.yaml gives each kind of object. */
#include "engine/findings/subjects.h"
#include "engine/output/formats.h"
#include "engine/output/render/json_writer.h"

enum { NODE_DEPTH = 4 };

static void fill_object(struct row *row, const struct table *table, size_t index);

/* A table of `count` objects like this one, which differ in their index. */
static void put_objects(struct row *row, const char *key, struct subject like, enum scope scope,
                        size_t count)
{
    like.node = like.index;
    like.is_of_split = like.scope == SCOPE_SPLIT;
    like.scope = scope;
    row_put_table(row, key,
                  (struct table){.count = count,
                                 .fill = fill_object,
                                 .context = arena_copy(&row->copies, &like, sizeof like)});
}

static void fill_object(struct row *row, const struct table *table, size_t index)
{
    struct subject subject = *(const struct subject *)table->context;
    subject.index = index;
    fields_put(row, subject);
    if (subject.scope == SCOPE_SPLIT && subject.sums->splits[index].kernels.count)
        put_objects(row, "kernels", subject, SCOPE_KERNEL,
                    subject.sums->splits[index].kernels.count);
    if (subject.scope != SCOPE_NODE)
        return;
    const struct node_details *details = node_details_of(subject.sums, index);
    if (details->arguments.count)
        put_objects(row, "arguments", subject, SCOPE_ARGUMENT, details->arguments.count);
    if (details->kernels.count)
        put_objects(row, "kernels", subject, SCOPE_KERNEL, details->kernels.count);
    if (details->transfers.count)
        put_objects(row, "transfers", subject, SCOPE_TRANSFER, details->transfers.count);
}

static void fill_graph(struct row *row, const struct table *table, size_t index)
{
    const struct graph_totals *sums = ((const struct graph_totals *const *)table->items)[index];
    struct subject subject = subject_of(table->context, sums, SCOPE_GRAPH, sums->graph->id);
    fields_put(row, subject);
    put_objects(row, "splits", subject, SCOPE_SPLIT, sums->graph->splits.count);
    put_objects(row, "nodes", subject, SCOPE_NODE, sums->graph->nodes.count);
    put_objects(row, "operands", subject, SCOPE_OPERAND, sums->graph->operands.count);
}

int json_write(FILE *out, const struct dump_job *job)
{
    const struct totals *totals = job->totals;
    struct subject capture = subject_of(totals, NULL, SCOPE_CAPTURE, 0);
    AUTO(row_fini) struct row row = {0};
    put_capture(&row, totals);
    put_objects(&row, "devices", capture, SCOPE_DEVICE, totals->devices.count);
    put_objects(&row, "buffers", capture, SCOPE_BUFFER, totals->buffers.count);
    put_objects(&row, "builds", capture, SCOPE_BUILD, totals->api.builds.count);
    put_objects(&row, "failures", capture, SCOPE_FAILURE, totals->api.failures.count);
    put_objects(&row, "waits", capture, SCOPE_WAIT, totals->api.waits.count);
    if (totals->api.has_leaks && model_has_ended(totals->model))
        put_objects(&row, "leaks", capture, SCOPE_LEAK, totals->api.leaks.count);
    row_put_table(
        &row, "graphs",
        job->sums
            ? (struct table){.count = 1, .fill = fill_graph, .context = totals, .items = &job->sums}
            : TABLE_OF(totals->graphs, fill_graph, totals));
    json_value(&(struct json){.out = out, .broken_depth = NODE_DEPTH}, NULL, value_row(&row));
    return 0;
}
