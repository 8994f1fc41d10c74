/* Decides which answers are findings. The manual's page for each question repeats these limits. */
#include "engine/analysis/flow.h"
#include "engine/analysis/report.h"

enum {
    /* Shorter stretches are too noisy to judge threads or transfers by. */
    TIME_MIN_NS = 20000000,
    SERIAL_PERCENT = 40,
    SERIAL_NODE_MIN_NS = 50000,
    WAITING_PERCENT = 40,
    STARVED_PERCENT = 40,
    STARVED_GAPS_MIN = 16,
    UPLOAD_PERCENT = 20,
    UPLOAD_MIN_BYTES = 65536,
    PEAK_PERCENT = 25, /* of the weights and state */
    PEAK_MIN_BYTES = 4 << 20,
};

const char *const finding_names[FINDING_KIND_COUNT] = {"nan",
                                                       "infinity",
                                                       "loss",
                                                       "fallback",
                                                       "placement_changed",
                                                       "oversubscribed",
                                                       "serial_nodes",
                                                       "imbalance",
                                                       "device_starved",
                                                       "transfer_bound",
                                                       "repeated_upload",
                                                       "memory_peak"};

static void add(struct report *report, struct finding finding, uint64_t whole_ns)
{
    finding.share = finding.cost_ns == ABSENT ? 0 : percent_of(finding.cost_ns, whole_ns);
    LIST_APPEND(report->findings, finding);
}

/* An infinity that comes after a NaN is its consequence. */
static void judge_results(struct report *report)
{
    const struct model *model = report->model;
    const struct bad_value *nan = &model->first_nan, *infinity = &model->first_infinity;
    if (nan->runs)
        add(report, (struct finding){FINDING_NAN, ABSENT, .value = nan}, 0);
    if (infinity->runs && (!nan->runs || infinity->start_ns <= nan->start_ns))
        add(report, (struct finding){FINDING_INFINITY, ABSENT, .value = infinity}, 0);
    if (model_lost(model) || !model_is_complete(model) || model->ending == ENDING_BAD_DATA)
        add(report, (struct finding){FINDING_LOSS, ABSENT}, 0);
}

static void judge_placement(struct report *report)
{
    EACH_ITEM (cost, report->fallbacks)
        add(report,
            (struct finding){FINDING_FALLBACK, cost->time_ns + cost->copy_ns, .fallback = cost},
            report->time_ns);
    EACH_ITEM (change, report->placements) {
        uint64_t before_ns = change->before->time.time_ns / change->before->runs,
                 after_ns = change->after->time.time_ns / change->after->runs;
        uint64_t cost_ns =
            after_ns > before_ns ? (after_ns - before_ns) * change->after->runs : ABSENT;
        if (!change->follows_size)
            add(report, (struct finding){FINDING_PLACEMENT_CHANGED, cost_ns, .placement = change},
                report->time_ns);
    }
}

/* Threads that share CPUs wait for that reason, so nothing else is said of them. */
static void judge_threads(struct report *report)
{
    bool is_crowded[BATCH_COUNT] = {0};
    EACH_ITEM (pool, report->threads.pools) {
        const struct pool_use *use = &pool->use;
        if (!pool_is_oversubscribed(pool))
            continue;
        is_crowded[pool->batch] = true;
        add(report,
            (struct finding){FINDING_OVERSUBSCRIBED,
                             use->busy_ns ? use->wait_ns / use->threads : ABSENT, .pool = pool},
            report->time_ns);
    }
    EACH_ITEM (balance, report->threads.balances) {
        const struct culprit *slowest = &balance->slowest_serial;
        if (is_crowded[balance->batch] || balance->time_ns < TIME_MIN_NS)
            continue;
        if (slowest->graph && slowest->time_ns / slowest->graph->runs >= SERIAL_NODE_MIN_NS &&
            percent_of(balance->serial_ns, balance->time_ns) >= SERIAL_PERCENT)
            add(report,
                (struct finding){FINDING_SERIAL_NODES, balance->serial_ns, .balance = balance},
                report->time_ns);
        if (percent_of(balance->lost_ns, balance->time_ns) >= WAITING_PERCENT)
            add(report, (struct finding){FINDING_IMBALANCE, balance->lost_ns, .balance = balance},
                report->time_ns);
    }
}

/* Returns whether it found any. */
static bool judge_uploads(struct report *report, const struct device_use *use)
{
    size_t earlier = report->findings.count;
    uint64_t whole_ns = use->busy_ns + use->idle_ns;
    EACH_ITEM (upload, report->devices.uploads)
        if (upload->device == use->device && upload->bytes / upload->count >= UPLOAD_MIN_BYTES &&
            percent_of(upload->time_ns, use->compute_ns + use->transfer_ns) >= UPLOAD_PERCENT)
            add(report,
                (struct finding){FINDING_REPEATED_UPLOAD, upload->time_ns, .upload = upload},
                whole_ns);
    return report->findings.count > earlier;
}

/* One that waits while another device works is not the one to speed up. */
static bool is_starved(const struct report *report, const struct device_use *use)
{
    EACH_ITEM (other, report->devices.devices)
        if (other != use && other->activity && other->busy_ns * 2 >= use->starved_ns)
            return false;
    return use->starved_gaps >= STARVED_GAPS_MIN &&
           percent_of(use->starved_ns, use->starved_ns + use->busy_ns) >= STARVED_PERCENT &&
           use->starved_gaps * STARVED_GAPS_MIN >= use->activity->kernels.count;
}

static void judge_devices(struct report *report)
{
    EACH_ITEM (use, report->devices.devices) {
        uint64_t whole_ns = use->busy_ns + use->idle_ns;
        if (is_starved(report, use))
            add(report,
                (struct finding){FINDING_DEVICE_STARVED,
                                 use->activity->gaps[GAP_AFTER_WAIT].sum +
                                     use->activity->gaps[GAP_HOST_WORK].sum,
                                 .device = use},
                whole_ns);
        if (!judge_uploads(report, use) && use->compute_ns && use->transfer_ns > use->compute_ns &&
            use->transfer_ns >= TIME_MIN_NS)
            add(report, (struct finding){FINDING_TRANSFER_BOUND, use->transfer_ns, .device = use},
                whole_ns);
    }
}

static void judge_memory(struct report *report)
{
    const struct memory_use *highest = report->memory.count ? report->memory.items : NULL;
    if (highest && highest->peak_bytes >= PEAK_MIN_BYTES &&
        percent_of(highest->peak_bytes, memory_held_bytes(report->model, highest->graph)) >=
            PEAK_PERCENT)
        add(report, (struct finding){FINDING_MEMORY_PEAK, ABSENT, .memory = highest}, 0);
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    if (a->kind > FINDING_LOSS && b->kind > FINDING_LOSS && a->cost_ns != b->cost_ns)
        return order_of(b->cost_ns + 1, a->cost_ns + 1);
    return order_of(a->kind, b->kind);
}

void findings_list(struct report *report)
{
    judge_results(report);
    judge_placement(report);
    if (!report->trust.checked_runs) {
        judge_threads(report);
        judge_devices(report);
    }
    judge_memory(report);
    LIST_SORT(report->findings, compare_findings);
}
