/* Some nodes of an op run far below the rate that others of that op reached in the same phase. They
 * must be slow in bytes too, or they are only bound by the memory. */
#include "engine/analysis/parts.h"
#include "engine/findings/finding.h"
#include "engine/findings/questions/questions.h"

/* docs/questions/time.md repeats these. */
enum { SHARE_PERCENT = 25, SLOWER_TIMES = 5, FEWER_BYTES_TIMES = 2, RIVAL_PERCENT = 1 };

static double flops_per_ns(const struct op_times *op)
{
    return op->flops_ns ? op->work.flops / (double)op->flops_ns : 0;
}

static double bytes_per_ns(const struct op_times *op)
{
    return op->bytes_ns ? op->work.bytes / (double)op->bytes_ns : 0;
}

/* The CPU and BLAS are one kind of device; what fell back from a GPU has its own finding. */
static bool are_alike(const struct model *model, const struct op_times *a, const struct op_times *b)
{
    return a->op == b->op &&
           (a->device == b->device || (!model_is_offload_device(model, a->device) &&
                                       !model_is_offload_device(model, b->device)));
}

struct slow {
    const struct op_times *worst, *rival; /* The first has the most time. */
    uint64_t time_ns, cost_ns;
};

static struct slow slow_beside(const struct model *model, const struct phase *phase,
                               const struct op_times *rival)
{
    struct slow slow = {.rival = rival};
    EACH_ITEM (item, phase->shapes) {
        const struct op_times *op = *item;
        if (!op->flops_ns || !are_alike(model, op, rival) ||
            flops_per_ns(op) * SLOWER_TIMES > flops_per_ns(rival) ||
            bytes_per_ns(op) * FEWER_BYTES_TIMES > bytes_per_ns(rival))
            continue;
        slow.worst = slow.worst ? slow.worst : op;
        slow.time_ns += op->flops_ns;
        slow.cost_ns +=
            (uint64_t)((double)op->flops_ns * (1 - flops_per_ns(op) / flops_per_ns(rival)));
    }
    return slow;
}

static void add(struct findings *findings, const struct report *report, const struct phase *phase,
                struct slow slow)
{
    const struct op_times *op = slow.worst;
    struct finding *finding = findings_add(
        findings, slow.cost_ns, report->totals->time_ns,
        op->part == PART_ATTENTION && !op->reads_constant
            ? "It is one of attention's products. Turn flash attention on (llama.cpp: -fa on)."
            : "Try another type for it, or a build or backend that has a faster kernel for this "
              "one.");
    finding->message = heap_format(
        "%s (%s) on %s took %s of %s (%s) at %.1f GFLOP/s, while others reached %.1f on %s", op->op,
        words_for_signature(&op->signature).text, words_for_device(report->model, op->device),
        SHARE_TEXT(slow.time_ns, phase->whole_ns), phase->name, show_time(slow.time_ns).text,
        flops_per_ns(op), flops_per_ns(slow.rival),
        words_for_device(report->model, slow.rival->device));
    row_put(&finding->evidence, "phase", value_text(phase->name));
    row_put(&finding->evidence, "op", value_text(op->op));
    put_device(&finding->evidence, "device", report->model, op->device);
    put_signature(&finding->evidence, &op->signature);
    row_put(&finding->evidence, "time_ns", value_ns(slow.time_ns));
    row_put(&finding->evidence, "gflop_per_s", value_real(UNIT_NONE, flops_per_ns(op)));
    row_put(&finding->evidence, "best_gflop_per_s",
            value_real(UNIT_NONE, flops_per_ns(slow.rival)));
}

/* A stall in one run of a node makes its mean rate low, but not its median's. */
static bool is_steady(const struct op_times *op)
{
    return op->times.count > 1 &&
           2 * histogram_quantile(&op->times, 50) * op->times.count >= op->times.sum;
}

static void find(struct findings *findings, const struct report *report)
{
    for (size_t i = 0; report->times && i < report->times->phases.count; i++) {
        const struct phase *phase = &report->times->phases.items[i];
        struct slow most = {0};
        EACH_ITEM (rival, phase->shapes) {
            if (percent_of((*rival)->flops_ns, phase->whole_ns) < RIVAL_PERCENT)
                continue;
            struct slow slow = slow_beside(report->model, phase, *rival);
            most = slow.cost_ns > most.cost_ns ? slow : most;
        }
        if (most.worst && !findings_explain(findings, phase->name) &&
            most.cost_ns >= FINDING_TIME_MIN_NS &&
            percent_of(most.time_ns, phase->whole_ns) >= SHARE_PERCENT && is_steady(most.worst))
            add(findings, report, phase, most);
    }
}

const struct finding_type finding_slow_op = {
    .kind = "slow_op", .needs_true_times = true, .find = find};
