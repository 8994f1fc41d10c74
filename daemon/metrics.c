/* Runs are observed one by one. All else is summed from the live models when the file is written.
 */
#include "daemon/metrics.h"

#include "daemon/series.h"
#include "engine/analysis/ranking.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"
#include "engine/model/fields.h"

#include <sys/stat.h>
#include <utlist.h>

enum { DEVICES_MAX = 16 /* of one process */ };

struct metrics {
    char *path;
    bool failed;
    struct series_set kept; /* the runs, and the totals of processes that have ended */
    struct metrics_source *sources;
};

struct metrics *metrics_new(const char *path)
{
    struct metrics *metrics = heap_new(1, sizeof *metrics);
    metrics->path = heap_text(path);
    return metrics;
}

void metrics_free(struct metrics *metrics)
{
    if (!metrics)
        return;
    series_set_fini(&metrics->kept);
    free(metrics->path);
    free(metrics);
}

#define ADD(set, source, metric, value, ...)          \
    series_add(set, &(source)->metrics->kept, metric, \
               (const char *const[LABELS_MAX]){(source)->program, __VA_ARGS__}, (double)(value))

/* What an OpenCL transfer moves is known for the run that its graph shows. */
static uint64_t copied_bytes(const struct graph *graph, const struct node *node)
{
    const struct operand *moved = node_result(graph, node);
    if (node->copied_bytes != ABSENT)
        return node->copied_bytes;
    return node->kind == NODE_COPY && !node->inserted && moved && moved->bytes != ABSENT
               ? moved->bytes * graph->runs
               : 0;
}

static void add_totals(struct series_set *set, const struct metrics_source *source)
{
    const struct model *model = source->model;
    EACH_ITEM (graph, model->graphs) {
        struct op_ranking ops = rank_ops(*graph);
        EACH_ITEM (op, ops)
            ADD(set, source, METRIC_OP_SECONDS, (double)op->time_ns / 1e9,
                op->op ? op->op : "whole splits", model_device_name(model, op->device));
        free(ops.items);
        EACH_ITEM (node, (*graph)->nodes) {
            if (node->fallback && node->time.runs)
                ADD(set, source, METRIC_FALLBACK_SECONDS, (double)node->time.time_ns / 1e9,
                    node->op, fallback_names[node->fallback]);
            if (copied_bytes(*graph, node))
                ADD(set, source, METRIC_COPIED_BYTES, copied_bytes(*graph, node),
                    model_device_name(model, node->device));
        }
    }
    for (enum loss cause = 0; cause < LOSS_COUNT; cause++)
        if (cause != LOSS_MODEL_LIMIT && (model->lost[cause] || cause == LOSS_RING_FULL))
            ADD(set, source, METRIC_LOST, model->lost[cause], loss_names[cause]);
}

void metrics_source_init(struct metrics_source *source, struct metrics *metrics,
                         const char *program, const struct model *model)
{
    *source = (struct metrics_source){.metrics = metrics, program, model};
    if (metrics)
        DL_APPEND(metrics->sources, source);
}

void metrics_source_fini(struct metrics_source *source)
{
    if (source->metrics) {
        add_totals(&source->metrics->kept, source);
        DL_DELETE(source->metrics->sources, source);
    }
    free(source->memory.items);
}

void metrics_note_run(struct metrics_source *source, const struct graph_run *run)
{
    if (source->metrics && run->at.time_ns != ABSENT)
        ADD(&source->metrics->kept, source, METRIC_RUN_SECONDS, (double)run->at.time_ns / 1e9,
            run->graph->runtime, batch_names[run->graph->batch]);
}

void metrics_note_memory(struct metrics_source *source, const char *device, uint64_t bytes)
{
    EACH_ITEM (known, source->memory) {
        if (known->device == device) {
            known->bytes = bytes;
            return;
        }
    }
    if (source->memory.count < DEVICES_MAX)
        LIST_APPEND(source->memory, (struct device_memory){device, bytes});
}

static int write_file(const struct metrics *metrics, const struct series_set *running)
{
    AUTO_FREE char *aside = heap_format("%s.part", metrics->path);
    FILE *out = fopen(aside, "we");
    if (!out)
        return -errno;
    fchmod(fileno(out), 0644); /* the exporter is another user */
    series_write(out, &metrics->kept, running);
    int result = fclose(out) != 0 || rename(aside, metrics->path) < 0 ? -errno : 0;
    if (result < 0)
        unlink(aside);
    return result;
}

void metrics_write(struct metrics *metrics)
{
    struct series_set running = {0};
    for (const struct metrics_source *source = metrics->sources; source; source = source->next) {
        add_totals(&running, source);
        ADD(&running, source, METRIC_PROCESSES, 1, NULL);
        EACH_ITEM (memory, source->memory)
            ADD(&running, source, METRIC_BUFFER_BYTES, memory->bytes, memory->device);
    }
    int result = write_file(metrics, &running);
    if (result < 0 && !metrics->failed)
        log_line("cannot write the metrics to %s: %s", metrics->path, strerror(-result));
    metrics->failed = result < 0;
    series_set_fini(&running);
}
