/* Is each device kept busy? */
#include "engine/findings/questions/questions.h"

enum { BRIEF_DEVICES = 4 };

static const struct {
    const char *key, *reason;
} gap_words[GAP_COUNT] = {
    [GAP_AFTER_WAIT] = {"after_wait", "after a wait"},
    [GAP_AFTER_RESULT] = {"after_result", "after a wait for a transfer"},
    [GAP_BUILD] = {"build", "while the program was compiling"},
    [GAP_HOST_WORK] = {"host_work", "while the program was busy elsewhere"},
    [GAP_ENQUEUE] = {"enqueue", "while the program was enqueueing"},
    [GAP_DISPATCH] = {"dispatch", "with work in the queue"},
    [GAP_UNEXPLAINED] = {"unexplained", "whose cause was not recorded"},
    [GAP_PAUSE] = {"pause", "of 100 ms or more"},
};

static void put_times(struct row *row, const char *key, const struct histogram *times)
{
    if (times->count)
        row_put_histogram(row_put_row(row, key), times);
}

static bool is_timed(const struct device_use *use)
{
    return use->compute_ns || (use->busy_ns && !use->untimed_splits);
}

void put_device_use(struct row *row, const struct report *report, const struct device_use *use)
{
    put_device(row, "device", report->model, use->device);
    row_put(row, "busy_ns", value_if(is_timed(use), value_ns(use->busy_ns)));
    row_put(row, "idle_ns", value_if(use->busy_ns && !use->untimed_splits, value_ns(use->idle_ns)));
    row_put(row, "compute_ns", value_if(is_timed(use), value_ns(use->compute_ns)));
    row_put(row, "transfers", value_number(use->transfers));
    row_put(row, "transfer_ns", value_ns(use->transfer_ns));
    row_put(row, "copied_bytes", value_bytes(use->transferred_bytes));
    row_put(row, "untimed_splits", value_number(use->untimed_splits));
    row_put(row, "bottleneck", value_if(use->is_bottleneck, value_flag(true)));
    if (!use->activity)
        return;
    put_times(row, "kernels", &use->activity->kernels);
    put_times(row, "launch_latency", &use->activity->latency);
    struct row *gaps = row_put_row(row, "gaps");
    for (enum gap gap = 0; gap < GAP_COUNT; gap++)
        put_times(gaps, gap_words[gap].key, &use->activity->gaps[gap]);
}

void put_upload(struct row *row, const struct report *report, const struct upload *upload)
{
    const struct graph_totals *sums = upload->sums;
    uint64_t target = node_result(&sums->graph->nodes.items[upload->node]);
    put_device(row, "device", report->model, upload->device);
    row_put(row, "buffer",
            value_if(!upload->is_constant, value_number(sums->operands[target].buffer)));
    row_put(row, "constant", value_flag(upload->is_constant));
    row_put(row, "count", value_number(upload->count));
    row_put(row, "copied_bytes", value_bytes(upload->bytes));
    row_put(row, "time_ns", value_ns(absent_if_zero(upload->time_ns)));
    row_put(row, "sampled", value_number(absent_if_zero(upload->samples.sampled)));
    row_put(row, "repeated",
            value_if(upload->samples.compared, value_number(upload->samples.repeats)));
    row_put(row, "returned",
            value_if(upload->samples.sampled, value_number(upload->samples.returns)));
    row_put(row, "graph", value_number(sums->graph->id));
    put_node(row, "node", report->model, sums, upload->node);
}

FILLER(fill_use, struct device_use, put_device_use)
FILLER(fill_upload, struct upload, put_upload)

static void fill_path(struct row *row, const struct table *table, size_t index)
{
    const struct critical_path *path = TABLE_ITEM(struct critical_path, table, index);
    row_put(row, "graph", value_number(path->graph->id));
    row_put(row, "mean_ns", value_ns(path->time_ns));
    row_put(row, "all_nodes_ns", value_ns(path->all_nodes_ns));
    row_put(row, "nodes", value_numbers(path->nodes.items, path->nodes.count));
}

static void put(struct row *answers, const struct report *report)
{
    row_put_table(answers, "devices", TABLE_OF(report->devices.devices, fill_use, report));
    row_put_table(answers, "uploads", TABLE_OF(report->devices.uploads, fill_upload, report));
    row_put_table(answers, "critical_paths", TABLE_OF(report->paths, fill_path, NULL));
}

static void say_gaps(struct texts *lines, const struct activity *activity, bool in_full)
{
    for (enum gap gap = 0; in_full && gap < GAP_COUNT; gap++) {
        const struct histogram *gaps = &activity->gaps[gap];
        if (gaps->count)
            TEXTS_ADD(lines, "  %s %s: %s; median %s, max %s", show_count(gaps->count, "gap").text,
                      gap_words[gap].reason, show_time(gaps->sum).text,
                      show_time(histogram_quantile(gaps, 50)).text, show_time(gaps->max).text);
    }
    if (activity->latency.count)
        TEXTS_ADD(lines, "  on the idle device, a launch takes %s to start (p95 %s)",
                  show_time(histogram_quantile(&activity->latency, 50)).text,
                  show_time(histogram_quantile(&activity->latency, 95)).text);
}

static void say_use(struct texts *lines, const char *name, const struct device_use *use,
                    bool in_full)
{
    if (!is_timed(use))
        TEXTS_ADD(lines, "%s: its splits have no times", name);
    else if (use->untimed_splits)
        TEXTS_ADD(lines, "%s: busy for at least %s; the end of %s was not seen", name,
                  show_time(use->busy_ns).text, show_count(use->untimed_splits, "split").text);
    else
        TEXTS_ADD(lines, "%s: busy for %s, idle for %s", name, show_time(use->busy_ns).text,
                  show_time(use->idle_ns).text);
    if (use->is_bottleneck)
        TEXTS_ADD(lines, "  it is the bottleneck; give the other devices more of the layers "
                         "(llama.cpp: --tensor-split)");
    if (use->transfers && is_timed(use))
        TEXTS_ADD(lines, "  %s moved %s in %s, against %s of computing",
                  show_count(use->transfers, "transfer").text,
                  show_bytes(use->transferred_bytes).text, show_time(use->transfer_ns).text,
                  show_time(use->compute_ns).text);
    if (use->activity)
        say_gaps(lines, use->activity, in_full);
}

static void say(struct texts *lines, const struct report *report, bool in_full)
{
    const struct device_uses *uses = &report->devices;
    size_t said = 0;
    EACH_ITEM (use, uses->devices) {
        bool is_cpu = !use->activity && !model_is_offload_device(report->model, use->device);
        if ((!is_cpu || (in_full && said)) &&
            (said++ < (in_full ? FULL_ITEMS : BRIEF_DEVICES) || use->is_bottleneck))
            say_use(lines, words_for_device(report->model, use->device), use, in_full);
    }
    for (size_t i = 0; in_full && i < uses->uploads.count && i < FULL_ITEMS; i++) {
        const struct upload *upload = &uses->uploads.items[i];
        TEXTS_ADD(lines, "uploaded again and again: %s, %s in %s", words_for_upload(upload).text,
                  show_bytes(upload->bytes).text, show_count(upload->count, "transfer").text);
    }
    size_t paths = in_full ? BRIEF_ITEMS : said != 0;
    for (size_t i = 0; i < report->paths.count && i < paths; i++) {
        const struct critical_path *path = &report->paths.items[i];
        TEXTS_ADD(lines, "the critical path of %s has %s and takes %s; all nodes together take %s",
                  words_for_graph(path->graph).text, show_count(path->nodes.count, "node").text,
                  show_time(path->time_ns).text, show_time(path->all_nodes_ns).text);
    }
}

const struct question question_devices = {.topic = "devices", .put = put, .say = say};
