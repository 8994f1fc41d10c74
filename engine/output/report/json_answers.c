/* The report as JSON. A finding's evidence is the same object as in the list that it comes from. */
#include "engine/analysis/flow.h"
#include "engine/base/scope.h"
#include "engine/output/report/report_formats.h"
#include "engine/output/report/words.h"

enum { TENSORS_MAX = 1000 };

/* Writes an array with an object for each item. */
#define WRITE_EACH(json, key, list, write, report) \
    do {                                           \
        json_open(json, key, '[');                 \
        EACH_ITEM (item, list) {                   \
            json_open(json, NULL, '{');            \
            write(json, report, item);             \
            json_close(json, '}');                 \
        }                                          \
        json_close(json, ']');                     \
    } while (0)

static void write_device(struct json *json, const char *key, const struct report *report,
                         uint64_t device)
{
    json_text(json, key, model_device_name(report->model, device));
}

static void write_operand(struct json *json, const struct report *report, const struct graph *graph,
                          uint64_t index)
{
    static const enum field fields[] = {FIELD_INDEX, FIELD_NAME,   FIELD_TYPE,  FIELD_SHAPE,
                                        FIELD_ROLE,  FIELD_BUFFER, FIELD_OFFSET};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_field(json, field_schemas[fields[i]].name,
                   (struct subject){report->model, graph, SCOPE_OPERAND, index}, fields[i]);
}

static void write_range(struct json *json, const char *key, const struct report *report,
                        const struct graph *graph, const struct value_range *range)
{
    json_open(json, key, '{');
    write_operand(json, report, graph, range->operand);
    json_number(json, "elements", range->elements);
    json_number(json, "nans", range->nans);
    json_number(json, "infinities", range->infinities);
    json_number(json, "negative_infinities", range->negative_infinities);
    json_real(json, "min", range->min);
    json_real(json, "max", range->max);
    json_close(json, '}');
}

static void write_value(struct json *json, const struct report *report, const struct bad_value *bad)
{
    json_number(json, "graph", bad->graph->id);
    json_number(json, "run", bad->run);
    json_number(json, "runs", bad->runs);
    report_write_json_node(json, "node", report->model, bad->graph, bad->node);
    write_range(json, "result", report, bad->graph, &bad->result);
    json_open(json, "inputs", '[');
    EACH_ITEM (input, bad->inputs)
        write_range(json, NULL, report, bad->graph, input);
    json_close(json, ']');
}

static void write_loss(struct json *json, const struct model *model)
{
    json_number(json, "lost", model_lost(model));
    json_flag(json, "complete", model_is_complete(model));
    json_open(json, "lost_by_cause", '{');
    for (enum loss cause = 0; cause < LOSS_COUNT; cause++)
        json_number(json, loss_names[cause], model->lost[cause] ? model->lost[cause] : ABSENT);
    json_close(json, '}');
}

static void write_fallback(struct json *json, const struct report *report,
                           const struct fallback_cost *cost)
{
    struct form form = form_shown(cost->graph, cost->node);
    json_text(json, "op", cost->graph->nodes.items[cost->node].op);
    json_text(json, "types", words_for_types(&form).text);
    json_text(json, "reason", cause_names[cost->cause]);
    write_device(json, "device", report, cost->device);
    json_numbers(json, "graphs", cost->graphs.items, cost->graphs.count);
    json_number(json, "nodes", cost->nodes);
    json_number(json, "followers", cost->followers);
    json_number(json, "time_ns", cost->time_ns);
    json_number(json, "copy_ns", cost->copy_ns);
    json_real(json, "share", percent_of(cost->time_ns + cost->copy_ns, report->time_ns));
    json_number(json, "copied_bytes", cost->copied_bytes);
    json_number(json, "graph", cost->graph->id);
    report_write_json_node(json, "node", report->model, cost->graph, cost->node);
}

static void write_placement(struct json *json, const struct report *report,
                            const struct placement_change *change)
{
    json_number(json, "graph_before", change->before->id);
    json_number(json, "graph_after", change->after->id);
    write_device(json, "from", report, change->nodes ? change->from : ABSENT);
    write_device(json, "to", report, change->nodes ? change->to : ABSENT);
    json_number(json, "nodes", change->nodes);
    json_flag(json, "follows_size", change->follows_size);
}

static void write_memory(struct json *json, const struct report *report,
                         const struct memory_use *use)
{
    json_number(json, "graph", use->graph->id);
    json_text(json, "phase", phase_name(use->graph->runtime, use->graph->batch));
    json_number(json, "peak_bytes", use->peak_bytes);
    report_write_json_node(json, "node", report->model, use->graph, use->peak_node);
    json_open(json, "buffers", '[');
    EACH_ITEM (reach, use->reaches) {
        json_open(json, NULL, '{');
        json_fields(json, (struct subject){report->model, NULL, SCOPE_BUFFER, reach->buffer});
        json_number(json, "highest_offset", reach->end_bytes);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_number(json, "tensors_alive", use->alive.count);
    json_open(json, "tensors", '[');
    for (size_t i = 0; i < use->alive.count && i < TENSORS_MAX; i++) {
        json_open(json, NULL, '{');
        write_operand(json, report, use->graph, use->alive.items[i].operand);
        json_number(json, "bytes", use->alive.items[i].bytes);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_pool(struct json *json, const struct report *report, const struct pool *pool)
{
    const struct pool_use *use = &pool->use;
    (void)report;
    json_text(json, "phase", phase_name("ggml", pool->batch));
    json_number(json, "threads", use->threads);
    json_number(json, "usable_cpus", pool->usable_cpus);
    json_number(json, "allowed_cpus", use->cpus);
    if (use->cpu_quota != ABSENT)
        json_real(json, "cpu_quota", (double)use->cpu_quota / 1000);
    json_number(json, "time_ns", use->time_ns);
    json_number(json, "busy_ns", use->busy_ns ? use->busy_ns : ABSENT);
    json_number(json, "wait_ns", use->busy_ns ? use->wait_ns : ABSENT);
}

static void write_culprit(struct json *json, const char *key, const struct report *report,
                          const struct culprit *culprit)
{
    if (!culprit->graph)
        return;
    json_open(json, key, '{');
    json_number(json, "graph", culprit->graph->id);
    json_number(json, "time_ns", culprit->time_ns);
    report_write_json_node(json, "node", report->model, culprit->graph, culprit->node);
    json_close(json, '}');
}

static void write_balance(struct json *json, const struct report *report,
                          const struct balance *balance)
{
    json_text(json, "phase", phase_name("ggml", balance->batch));
    json_number(json, "time_ns", balance->time_ns);
    json_number(json, "serial_nodes", balance->serial_nodes);
    json_number(json, "serial_ns", balance->serial_ns);
    json_number(json, "imbalance_ns", balance->busy_ns ? balance->lost_ns : ABSENT);
    if (balance->thread_busy_ns.count)
        json_numbers(json, "thread_busy_ns", balance->thread_busy_ns.items,
                     balance->thread_busy_ns.count);
    write_culprit(json, "slowest_serial", report, &balance->slowest_serial);
    write_culprit(json, "most_waiting", report, &balance->most_waiting);
}

static void write_spread(struct json *json, const char *key, const struct histogram *spread)
{
    if (!spread->count)
        return;
    json_open(json, key, '{');
    report_write_json_spread(json, spread);
    json_close(json, '}');
}

static void write_use(struct json *json, const struct report *report, const struct device_use *use)
{
    static const char *const gap_names[GAP_COUNT] = {"after_wait", "host_work", "enqueue",
                                                     "dispatch", "pause"};
    write_device(json, "device", report, use->device);
    json_number(json, "busy_ns", use->busy_ns ? use->busy_ns : ABSENT);
    json_number(json, "idle_ns", use->busy_ns ? use->idle_ns : ABSENT);
    json_number(json, "compute_ns", use->busy_ns ? use->compute_ns : ABSENT);
    json_number(json, "transfers", use->transfers);
    json_number(json, "transfer_ns", use->transfer_ns);
    json_number(json, "copied_bytes", use->transferred_bytes);
    if (!use->activity)
        return;
    write_spread(json, "kernels", &use->activity->kernels);
    write_spread(json, "launch_latency", &use->activity->latency);
    json_open(json, "gaps", '{');
    for (enum gap gap = 0; gap < GAP_COUNT; gap++)
        write_spread(json, gap_names[gap], &use->activity->gaps[gap]);
    json_close(json, '}');
}

static void write_upload(struct json *json, const struct report *report,
                         const struct upload *upload)
{
    const struct operand *target =
        node_result(upload->graph, &upload->graph->nodes.items[upload->node]);
    write_device(json, "device", report, upload->device);
    json_number(json, "buffer", upload->is_constant ? ABSENT : target->buffer);
    json_flag(json, "constant", upload->is_constant);
    json_number(json, "count", upload->count);
    json_number(json, "copied_bytes", upload->bytes);
    json_number(json, "time_ns", upload->time_ns ? upload->time_ns : ABSENT);
    json_number(json, "graph", upload->graph->id);
    report_write_json_node(json, "node", report->model, upload->graph, upload->node);
}

static void write_path(struct json *json, const struct report *report,
                       const struct critical_path *path)
{
    (void)report;
    json_number(json, "graph", path->graph->id);
    json_number(json, "mean_ns", path->time_ns);
    json_number(json, "all_nodes_ns", path->all_nodes_ns);
    json_numbers(json, "nodes", path->nodes.items, path->nodes.count);
}

static void write_evidence(struct json *json, const struct report *report,
                           const struct finding *finding)
{
    enum finding_kind kind = finding->kind;
    if (kind == FINDING_NAN || kind == FINDING_INFINITY)
        write_value(json, report, finding->value);
    else if (kind == FINDING_LOSS)
        write_loss(json, report->model);
    else if (kind == FINDING_FALLBACK)
        write_fallback(json, report, finding->fallback);
    else if (kind == FINDING_PLACEMENT_CHANGED)
        write_placement(json, report, finding->placement);
    else if (kind == FINDING_OVERSUBSCRIBED)
        write_pool(json, report, finding->pool);
    else if (kind == FINDING_SERIAL_NODES || kind == FINDING_IMBALANCE)
        write_balance(json, report, finding->balance);
    else if (kind == FINDING_DEVICE_STARVED || kind == FINDING_TRANSFER_BOUND)
        write_use(json, report, finding->device);
    else if (kind == FINDING_REPEATED_UPLOAD)
        write_upload(json, report, finding->upload);
    else
        write_memory(json, report, finding->memory);
}

static void write_finding(struct json *json, const struct report *report,
                          const struct finding *finding)
{
    AUTO_FREE char *message = finding_message(report, finding);
    json_text(json, "kind", finding_names[finding->kind]);
    json_text(json, "message", message);
    json_text(json, "advice", finding_advice(finding));
    json_number(json, "cost_ns", finding->cost_ns);
    if (finding->cost_ns != ABSENT)
        json_real(json, "share", finding->share);
    json_open(json, "evidence", '{');
    write_evidence(json, report, finding);
    json_close(json, '}');
}

static void write_trust(struct json *json, const struct report *report)
{
    const struct trust *trust = &report->trust;
    json_open(json, "trust", '{');
    json_number(json, "runs", trust->runs);
    json_number(json, "runs_seen", trust->runs_seen);
    json_number(json, "checked_runs", trust->checked_runs);
    json_flag(json, "disturbed", trust->is_disturbed);
    json_number(json, "estimated_cost_ns", trust->own_cost_ns);
    write_loss(json, report->model);
    json_open(json, "timing", '{');
    for (enum timing timing = 0; timing < TIMING_COUNT; timing++) {
        if (!trust->by_timing[timing].nodes)
            continue;
        uint64_t time_ns = trust->by_timing[timing].time_ns;
        json_open(json, timing_names[timing], '{');
        json_number(json, "nodes", trust->by_timing[timing].nodes);
        json_number(json, "time_ns", time_ns ? time_ns : ABSENT);
        json_close(json, '}');
    }
    json_close(json, '}');
    json_close(json, '}');
}

void report_write_json(struct json *json, const struct report *report)
{
    json_capture(json, report->model);
    WRITE_EACH(json, "findings", report->findings, write_finding, report);
    WRITE_EACH(json, "fallbacks", report->fallbacks, write_fallback, report);
    WRITE_EACH(json, "placement_changes", report->placements, write_placement, report);
    WRITE_EACH(json, "memory", report->memory, write_memory, report);
    WRITE_EACH(json, "threads", report->threads.pools, write_pool, report);
    WRITE_EACH(json, "balance", report->threads.balances, write_balance, report);
    WRITE_EACH(json, "devices", report->devices.devices, write_use, report);
    WRITE_EACH(json, "uploads", report->devices.uploads, write_upload, report);
    WRITE_EACH(json, "critical_paths", report->paths, write_path, report);
    write_trust(json, report);
}
