/* CSV with one row for each run, in the order of their starts. The rows wait in a temporary file
 * until the capture has been read, since a run can still come late. */
#include "engine/output/formats.h"
#include "engine/output/render/csv_writer.h"

struct run_row {
    uint64_t order_ns, graph, tokens, sequences, kv_length, threads;
    struct interval at;
    const char *phase;
};

struct runs_sink {
    struct run_sink sink;
    FILE *spool;
    int error;
    uint64_t last_ns;
    LIST_OF(struct run_row) late; /* These began before a run that came earlier. */
};

static void on_run(struct run_sink *sink, const struct run *run)
{
    struct runs_sink *self = (struct runs_sink *)sink;
    struct run_row row = {.order_ns = run->order_ns,
                          .graph = run->graph->id,
                          .at = run->at,
                          .tokens = run->tokens,
                          .sequences = run->sequences,
                          .kv_length = run->kv_length,
                          .threads = run_threads(run),
                          .phase = run->graph->phase};
    if (row.order_ns < self->last_ns)
        LIST_APPEND(self->late, row);
    else if (!self->error && fwrite(&row, sizeof row, 1, self->spool) != 1)
        self->error = -errno;
    self->last_ns = greatest_of(self->last_ns, row.order_ns);
}

static int compare_rows(const void *left, const void *right)
{
    return order_of(((const struct run_row *)left)->order_ns,
                    ((const struct run_row *)right)->order_ns);
}

static void on_end(struct run_sink *sink)
{
    struct runs_sink *self = (struct runs_sink *)sink;
    LIST_SORT(self->late, compare_rows);
    if (!self->error && fflush(self->spool) != 0)
        self->error = -errno;
}

static void on_free(struct run_sink *sink)
{
    struct runs_sink *self = (struct runs_sink *)sink;
    scope_fclose(&self->spool);
    free(self->late.items);
    free(self);
}

struct run_sink *runs_sink_new(const struct model *model, const struct profile_dump *dump)
{
    (void)model, (void)dump;
    struct runs_sink *self = heap_new(1, sizeof *self);
    self->sink = (struct run_sink){.run = on_run, .end = on_end, .free = on_free};
    self->spool = tmpfile();
    self->error = self->spool ? 0 : -errno;
    return &self->sink;
}

static void write_row(FILE *out, const struct model *model, const struct run_row *row)
{
    const struct value values[] = {
        value_number(row->graph),     value_ns(model_since_start(model, row->at.start_ns)),
        value_ns(row->at.time_ns),    value_text(row->phase),
        value_number(row->tokens),    value_number(row->sequences),
        value_number(row->kv_length), value_number(row->threads)};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        csv_write_value(out, values[i]);
        fputc(i + 1 < COUNT_OF(values) ? ',' : '\n', out);
    }
}

int runs_write(FILE *out, const struct dump_job *job)
{
    const struct runs_sink *self = (struct runs_sink *)analysis_sink(job->analysis, job->dump);
    if (self->error)
        return self->error;
    fputs("graph,start_ns,time_ns,phase,tokens,sequences,kv_length,threads\n", out);
    rewind(self->spool);
    size_t late = 0;
    for (struct run_row row; fread(&row, sizeof row, 1, self->spool) == 1;) {
        for (; late < self->late.count && self->late.items[late].order_ns < row.order_ns; late++)
            write_row(out, job->totals->model, &self->late.items[late]);
        write_row(out, job->totals->model, &row);
    }
    return ferror(self->spool) ? -EIO : 0;
}
