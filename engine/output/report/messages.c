/* Each kind of finding in words. */
#include "engine/analysis/flow.h"
#include "engine/base/units.h"
#include "engine/output/report/words.h"

#include <inttypes.h>

static void say_value(FILE *out, const struct finding *finding)
{
    const struct bad_value *bad = finding->value;
    bool is_nan = finding->kind == FINDING_NAN;
    fprintf(out, "%s made the first %s, in run %" PRIu64 " of %s: %" PRIu64 " of %s",
            words_for_node(bad->graph, bad->node).text, is_nan ? "NaN" : "+inf", bad->run,
            words_for_graph(bad->graph).text, is_nan ? bad->result.nans : bad->result.infinities,
            show_count(bad->result.elements, "value").text);
    EACH_ITEM (input, bad->inputs)
        fprintf(out, "; input %s", words_for_range(bad->graph, input).text);
}

static void say_loss(FILE *out, const struct model *model)
{
    uint64_t lost = model_lost(model);
    if (lost)
        fprintf(out, "%" PRIu64 " %s lost", lost,
                lost == 1 ? "run or command was" : "runs or commands were");
    if (!model_is_complete(model) || model->ending == ENDING_BAD_DATA)
        fprintf(out, "%sthe capture is %s", lost ? ", and " : "",
                model->damaged ? "damaged" : "cut short");
    fputs(", so counts and sums are too low", out);
}

static void say_fallback(FILE *out, const struct model *model, const struct finding *finding)
{
    const struct fallback_cost *cost = finding->fallback;
    const char *device = words_for_device(model, cost->device);
    struct form form = form_shown(cost->graph, cost->node);
    uint64_t others = cost->followers + (cost->cause == CAUSE_UNSUPPORTED ? 0 : cost->nodes - 1);
    fprintf(out, "%s (%s)", cost->graph->nodes.items[cost->node].op, words_for_types(&form).text);
    if (others)
        fprintf(out, " and %s", show_count(others, "other node").text);
    fputs(" ran on the CPU, ", out);
    if (cost->cause == CAUSE_UNSUPPORTED)
        fprintf(out, "unsupported by %s", device);
    else if (cost->cause == CAUSE_UNKNOWN)
        fprintf(out, "not on %s, for no reason that ggml shows", device);
    else
        fprintf(out, "where %s, not on %s",
                cost->cause == CAUSE_WEIGHTS_ON_CPU ? "the weights are" : "the cache is", device);
    fprintf(out, ": %s of the time (%s), %s copied", words_for_share(finding->share).text,
            show_time(finding->cost_ns).text, show_bytes(cost->copied_bytes).text);
}

static void say_placement(FILE *out, const struct model *model,
                          const struct placement_change *change)
{
    const struct graph *before = change->before, *after = change->after;
    fprintf(out, "%s ran as graph %zu later on", words_for_graph(before).text, after->id);
    if (change->nodes)
        fprintf(out, ", with %s moved from %s to %s", show_count(change->nodes, "node").text,
                words_for_device(model, change->from), words_for_device(model, change->to));
    else
        fputs(", with nodes on other devices", out);
    fprintf(out, ": %s a run, then %s", show_time(before->time.time_ns / before->runs).text,
            show_time(after->time.time_ns / after->runs).text);
}

static void say_pool(FILE *out, const struct pool *pool)
{
    const struct pool_use *use = &pool->use;
    fprintf(out, "%s ran %" PRIu64 " threads on %s for %s", phase_name("ggml", pool->batch),
            use->threads, words_for_cpus(pool).text, show_time(use->time_ns).text);
    if (use->busy_ns)
        fprintf(out, ", and they waited at barriers for %s of it",
                words_for_share(percent_of(use->wait_ns, use->busy_ns + use->wait_ns)).text);
}

static void say_balance(FILE *out, const struct finding *finding)
{
    const struct balance *balance = finding->balance;
    bool is_serial = finding->kind == FINDING_SERIAL_NODES;
    const struct culprit *culprit = is_serial ? &balance->slowest_serial : &balance->most_waiting;
    if (is_serial)
        fprintf(out, "%s on one thread took", show_count(balance->serial_nodes, "node").text);
    else
        fputs("waiting for the slowest thread took", out);
    fprintf(out, " %s of %s's CPU time (%s), most of all in %s",
            words_for_share(percent_of(finding->cost_ns, balance->time_ns)).text,
            phase_name("ggml", balance->batch), show_time(finding->cost_ns).text,
            words_for_node(culprit->graph, culprit->node).text);
}

static void say_starved(FILE *out, const struct model *model, const struct finding *finding)
{
    const struct device_use *use = finding->device;
    const struct histogram *gaps = &use->activity->gaps[use->starved_by];
    fprintf(out, "%s had nothing to do for %s of the time (%s): %s of about %s (at most %s) %s",
            words_for_device(model, use->device), words_for_share(finding->share).text,
            show_time(finding->cost_ns).text, show_count(gaps->count, "gap").text,
            show_time(histogram_quantile(gaps, 50)).text, show_time(gaps->max).text,
            use->starved_by == GAP_AFTER_WAIT ? "after the program had waited for it"
                                              : "while the program was busy elsewhere");
    if (use->activity->kernels.count)
        fprintf(out, ", between kernels of about %s",
                show_time(histogram_quantile(&use->activity->kernels, 50)).text);
}

static void say_transfers(FILE *out, const struct model *model, const struct device_use *use)
{
    fprintf(out, "%s spent %s on %s of %s in all, and %s on computing",
            words_for_device(model, use->device), show_time(use->transfer_ns).text,
            show_count(use->transfers, "transfer").text, show_bytes(use->transferred_bytes).text,
            show_time(use->compute_ns).text);
}

static void say_upload(FILE *out, const struct model *model, const struct finding *finding)
{
    const struct upload *upload = finding->upload;
    if (upload->is_constant)
        fprintf(out, "the same weights were uploaded in every run, in %s",
                show_count(upload->count, "transfer").text);
    else
        fprintf(out, "%s was uploaded %" PRIu64 " times", words_for_upload(model, upload).text,
                upload->count);
    fprintf(out, " to %s: %s in %s, %s of its time", words_for_device(model, upload->device),
            show_bytes(upload->bytes).text, show_time(upload->time_ns).text,
            words_for_share(finding->share).text);
}

static void say_memory(FILE *out, const struct model *model, const struct memory_use *use)
{
    fprintf(out,
            "%s needs %s for passing values, beside %s of weights and state; the largest is %s",
            words_for_graph(use->graph).text, show_bytes(use->peak_bytes).text,
            show_bytes(memory_held_bytes(model, use->graph)).text,
            words_for_tensor(use->graph, use->alive.items).text);
}

char *finding_message(const struct report *report, const struct finding *finding)
{
    const struct model *model = report->model;
    char *message;
    size_t size;
    FILE *out = heap_stream(&message, &size);
    switch (finding->kind) {
    case FINDING_NAN:
    case FINDING_INFINITY:
        say_value(out, finding);
        break;
    case FINDING_LOSS:
        say_loss(out, model);
        break;
    case FINDING_FALLBACK:
        say_fallback(out, model, finding);
        break;
    case FINDING_PLACEMENT_CHANGED:
        say_placement(out, model, finding->placement);
        break;
    case FINDING_OVERSUBSCRIBED:
        say_pool(out, finding->pool);
        break;
    case FINDING_SERIAL_NODES:
    case FINDING_IMBALANCE:
        say_balance(out, finding);
        break;
    case FINDING_DEVICE_STARVED:
        say_starved(out, model, finding);
        break;
    case FINDING_TRANSFER_BOUND:
        say_transfers(out, model, finding->device);
        break;
    case FINDING_REPEATED_UPLOAD:
        say_upload(out, model, finding);
        break;
    default:
        say_memory(out, model, finding->memory);
    }
    fclose(out);
    return message;
}

const char *finding_advice(const struct finding *finding)
{
    static const char *const by_cause[CAUSE_COUNT] = {
        "Try another type or quantisation, or a build whose backend has this op.",
        "Offload more layers if the device has room (llama.cpp: -ngl).",
        "Keep the cache on the device (llama.cpp: leave out --no-kv-offload).",
        "GGML_SCHED_DEBUG=2 makes ggml log where it puts each node."};
    static const char *const by_kind[FINDING_KIND_COUNT] = {
        [FINDING_NAN] = "If a weight has it, the model file is bad; else see the inputs' ranges.",
        [FINDING_INFINITY] = "Something overflowed. If the type is f16, try f32 or bf16 there.",
        [FINDING_LOSS] = "The warnings give the causes.",
        [FINDING_PLACEMENT_CHANGED] =
            "See whether the model was loaded again with other settings, or memory ran short.",
        [FINDING_OVERSUBSCRIBED] =
            "Use at most one thread for each usable CPU (llama.cpp and whisper.cpp: -t).",
        [FINDING_SERIAL_NODES] = "More threads will not help until this op divides its work.",
        [FINDING_IMBALANCE] = "Try fewer threads, and see that nothing else runs on their CPUs.",
        [FINDING_DEVICE_STARVED] =
            "Enqueue more work between waits, wait only for results, or merge small kernels.",
        [FINDING_TRANSFER_BOUND] = "Keep data on the device between kernels.",
        [FINDING_REPEATED_UPLOAD] = "What does not change can stay on the device.",
        [FINDING_MEMORY_PEAK] =
            "Try a smaller batch or context, or flash attention (llama.cpp: -ub, -fa)."};
    return finding->kind == FINDING_FALLBACK ? by_cause[finding->fallback->cause]
                                             : by_kind[finding->kind];
}
