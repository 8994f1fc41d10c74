/* Nodes ran on the CPU although a device with its own memory was in use. */
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

static const char *const advice[CAUSE_COUNT] = {
    [CAUSE_UNSUPPORTED] = "Try another type or quantisation, or a build whose backend has this op.",
    [CAUSE_WEIGHTS_ON_CPU] = "Offload more layers if the device has room (llama.cpp: -ngl).",
    [CAUSE_STATE_ON_CPU] = "Keep the cache on the device (llama.cpp: leave out --no-kv-offload).",
    [CAUSE_UNKNOWN] = "GGML_SCHED_DEBUG=2 makes ggml log where it puts each node."};

const char *fallback_advice(const struct fallback_cost *cost)
{
    if (cost->sums->graph->traits->fallback_advice)
        return cost->sums->graph->traits->fallback_advice;
    if (cost->accepted)
        return "Stay within the size that the device takes, as with a shorter context or a smaller "
               "batch, or use a build whose backend takes this size.";
    if (cost->is_kept_on_cpu)
        return "The layers are offloaded, but some of their weights are not. Keep fewer on the CPU "
               "if the device has room (llama.cpp: -ot, --cpu-moe, --n-cpu-moe).";
    return advice[cost->cause];
}

static void say(struct finding *finding, const struct model *model,
                const struct fallback_cost *cost)
{
    const char *device = words_for_device(model, cost->device);
    char **message = &finding->message;
    struct op_signature signature = op_signature_shown(cost->sums, cost->node);
    uint64_t others = cost->followers + (cost->cause == CAUSE_UNSUPPORTED ? 0 : cost->nodes - 1);
    heap_append(message, "%s (%s)", cost->sums->graph->nodes.items[cost->node].op,
                words_for_types(&signature).text);
    if (others)
        heap_append(message, " and %s", show_count(others, "other node").text);
    heap_append(message, " ran on the CPU, ");
    if (cost->accepted)
        heap_append(message, "refused by %s for its size (%s)", device,
                    words_for_refused_size(model, cost).text);
    else if (cost->cause == CAUSE_UNSUPPORTED)
        heap_append(message, "unsupported by %s", device);
    else if (cost->cause == CAUSE_UNKNOWN)
        heap_append(message, "not on %s, for no reason that ggml shows", device);
    else
        heap_append(message, "where %s, not on %s",
                    cost->cause == CAUSE_WEIGHTS_ON_CPU ? "the weights are" : "the cache is",
                    device);
    heap_append(message, ": %s of the time (%s)", show_share(finding->share).text,
                show_time(finding->cost_ns).text);
    if (cost->copied_bytes)
        heap_append(message, ", %s copied", show_bytes(cost->copied_bytes).text);
}

static void find(struct findings *findings, const struct report *report)
{
    EACH_ITEM (cost, report->fallbacks) {
        struct finding *finding = findings_add(findings, cost->time_ns + cost->copy_ns,
                                               report->totals->time_ns, fallback_advice(cost));
        say(finding, report->model, cost);
        put_fallback(&finding->evidence, report, cost);
    }
}

const struct finding_type finding_fallback = {.kind = "fallback", .find = find};
