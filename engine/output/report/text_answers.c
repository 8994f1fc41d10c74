/* A few lines for each question but that of time. */
#include "engine/analysis/flow.h"
#include "engine/base/scope.h"
#include "engine/base/units.h"
#include "engine/output/report/report_formats.h"
#include "engine/output/report/words.h"

#include <inttypes.h>

enum { TOPIC_WIDTH = 11, BRIEF_ITEMS = 2, FULL_ITEMS = 10 };

struct answer {
    struct page page;
    const struct report *report;
    const char *topic; /* NULL once its first line is written */
    size_t items_max;
};

/* Takes over the text. */
static void say(struct answer *answer, char *text)
{
    page_put(answer->page, answer->topic ? INK_BOLD : INK_PLAIN, "  %-*s", TOPIC_WIDTH,
             answer->topic ? answer->topic : "");
    page_put(answer->page, INK_PLAIN, "%s", text);
    fputc('\n', answer->page.out);
    answer->topic = NULL;
    free(text);
}

#define SAY(answer, ...) say(answer, heap_format(__VA_ARGS__))
#define SHARE(part, whole) words_for_share(percent_of(part, whole)).text

static void answer_placement(struct answer *answer)
{
    const struct report *report = answer->report;
    bool offloads = false;
    uint64_t cost_ns = 0, bytes = 0;
    EACH_ITEM (graph, report->model->graphs)
        EACH_ITEM (split, (*graph)->splits)
            offloads |= flow_is_offload_device(report->model, split->device);
    EACH_ITEM (cost, report->fallbacks) {
        cost_ns += cost->time_ns + cost->copy_ns;
        bytes += cost->copied_bytes;
    }
    if (report->fallbacks.count)
        SAY(answer, "falling back to the CPU took %s of the time, and copied %s",
            SHARE(cost_ns, report->time_ns), show_bytes(bytes).text);
    else if (offloads)
        SAY(answer, "nothing fell back to the CPU");
    else if (report->threads.pools.count)
        SAY(answer, "ggml used no device with memory of its own");
    size_t said = 0;
    EACH_ITEM (change, report->placements)
        if (change->follows_size && said++ < answer->items_max)
            SAY(answer,
                "changed with the size of the batch: graph %zu has %s more on %s than graph %zu",
                change->after->id, show_count(change->nodes, "node").text,
                words_for_device(report->model, change->to), change->before->id);
}

static void answer_memory(struct answer *answer)
{
    const struct model *model = answer->report->model;
    for (size_t i = 0; i < answer->report->memory.count && i < (answer->page.in_full ? 4 : 1);
         i++) {
        const struct memory_use *use = &answer->report->memory.items[i];
        SAY(answer, "%s peaks at %s, at %s", words_for_graph(use->graph).text,
            show_bytes(use->peak_bytes).text, words_for_node(use->graph, use->peak_node).text);
        for (size_t k = 0; k < use->alive.count && k < answer->items_max; k++)
            SAY(answer, "  %s", words_for_tensor(use->graph, &use->alive.items[k]).text);
        EACH_ITEM (reach, use->reaches) {
            const struct buffer *buffer = &model->buffers.items[reach->buffer];
            SAY(answer, "it reaches %s into the compute buffer %s (%s)",
                show_bytes(reach->end_bytes).text, buffer->name ? buffer->name : "with no name",
                show_bytes(buffer->bytes).text);
        }
    }
    EACH_ITEM (device, model->devices)
        if (device->peak_bytes)
            SAY(answer, "at most %s was allocated on %s", show_bytes(device->peak_bytes).text,
                device->name);
}

static void say_pool(struct answer *answer, const struct pool *pool)
{
    const struct pool_use *use = &pool->use;
    AUTO_FREE char *work = use->busy_ns
                               ? heap_format("%s working and %s at barriers",
                                             SHARE(use->busy_ns, use->busy_ns + use->wait_ns),
                                             SHARE(use->wait_ns, use->busy_ns + use->wait_ns))
                               : heap_text("whose waiting is not seen");
    bool has_cpus = pool->usable_cpus != ABSENT;
    SAY(answer, "%s: %s%s%s, %s", phase_name("ggml", pool->batch),
        show_count(use->threads, "thread").text, has_cpus ? " on " : "",
        has_cpus ? words_for_cpus(pool).text : "", work);
}

static void say_balance(struct answer *answer, const struct balance *balance)
{
    const char *phase = phase_name("ggml", balance->batch);
    const struct culprit *serial = &balance->slowest_serial, *waiting = &balance->most_waiting;
    if (serial->graph && (answer->page.in_full || balance->serial_ns * 10 > balance->time_ns))
        SAY(answer, "%s: %s of the time is on one thread, most in %s", phase,
            SHARE(balance->serial_ns, balance->time_ns),
            words_for_node(serial->graph, serial->node).text);
    if (waiting->graph && (answer->page.in_full || balance->lost_ns * 5 > balance->time_ns))
        SAY(answer, "%s: %s is spent waiting for the slowest thread, most in %s", phase,
            SHARE(balance->lost_ns, balance->time_ns),
            words_for_node(waiting->graph, waiting->node).text);
}

static void answer_threads(struct answer *answer)
{
    const struct thread_use *threads = &answer->report->threads;
    for (enum batch batch = BATCH_COUNT; batch-- > 0;) {
        size_t said = 0;
        EACH_ITEM (pool, threads->pools)
            if (pool->batch == batch && said++ < answer->items_max)
                say_pool(answer, pool);
        EACH_ITEM (balance, threads->balances)
            if (balance->batch == batch)
                say_balance(answer, balance);
    }
}

static void say_gaps(struct answer *answer, const struct activity *activity)
{
    static const char *const reasons[GAP_COUNT] = {
        "after a wait", "while the program was busy elsewhere", "while the program was enqueueing",
        "with work in the queue", "that are pauses, and count in neither"};
    for (enum gap gap = 0; answer->page.in_full && gap < GAP_COUNT; gap++) {
        const struct histogram *gaps = &activity->gaps[gap];
        if (gaps->count)
            SAY(answer, "  %s %s: %s; median %s, max %s", show_count(gaps->count, "gap").text,
                reasons[gap], show_time(gaps->sum).text,
                show_time(histogram_quantile(gaps, 50)).text, show_time(gaps->max).text);
    }
    if (activity->latency.count)
        SAY(answer, "  a launch takes %s to start when it is idle (p95 %s)",
            show_time(histogram_quantile(&activity->latency, 50)).text,
            show_time(histogram_quantile(&activity->latency, 95)).text);
}

static void answer_devices(struct answer *answer)
{
    const struct report *report = answer->report;
    for (size_t i = 0; i < report->devices.devices.count && i < answer->items_max; i++) {
        const struct device_use *use = &report->devices.devices.items[i];
        const char *name = words_for_device(report->model, use->device);
        if (use->busy_ns)
            SAY(answer, "%s: busy for %s, idle for %s", name, show_time(use->busy_ns).text,
                show_time(use->idle_ns).text);
        else
            SAY(answer, "%s: its splits have no times", name);
        if (use->transfers)
            SAY(answer, "  %s moved %s in %s, against %s of computing",
                show_count(use->transfers, "transfer").text,
                show_bytes(use->transferred_bytes).text, show_time(use->transfer_ns).text,
                show_time(use->compute_ns).text);
        if (use->activity)
            say_gaps(answer, use->activity);
    }
    for (size_t i = 0; answer->page.in_full && i < report->devices.uploads.count && i < FULL_ITEMS;
         i++) {
        const struct upload *upload = &report->devices.uploads.items[i];
        SAY(answer, "uploaded again and again: %s, %s in %s",
            words_for_upload(report->model, upload).text, show_bytes(upload->bytes).text,
            show_count(upload->count, "transfer").text);
    }
    size_t paths = answer->page.in_full ? BRIEF_ITEMS : report->devices.devices.count != 0;
    for (size_t i = 0; i < report->paths.count && i < paths; i++) {
        const struct critical_path *path = &report->paths.items[i];
        SAY(answer, "the critical path of %s has %s, and takes %s of their %s",
            words_for_graph(path->graph).text, show_count(path->nodes.count, "node").text,
            show_time(path->time_ns).text, show_time(path->all_nodes_ns).text);
    }
}

static void answer_values(struct answer *answer)
{
    const struct model *model = answer->report->model;
    uint64_t checked = answer->report->trust.checked_runs;
    if (checked)
        SAY(answer, "%" PRIu64 " of %s had a NaN", model->first_nan.runs,
            show_count(checked, "checked run").text);
    else if (model->profile && model->profile->capture.check_values)
        SAY(answer, "not checked: no ggml node could be run alone and read");
    else if (answer->page.in_full && answer->report->threads.pools.count)
        SAY(answer, "not checked; `graphtap run -p nan` looks for the first NaN");
}

static void answer_trust(struct answer *answer)
{
    static const char *const ways[TIMING_COUNT] = {
        "not at all", "by hooks",          "by the device's clock", "by whole splits",
        "one by one", "fused into others", "by the program"};
    const struct trust *trust = &answer->report->trust;
    char *text;
    size_t size;
    FILE *line = heap_stream(&text, &size);
    const char *lead = "nodes were timed:";
    for (enum timing timing = 1; timing <= TIMING_COUNT; timing++) {
        uint64_t nodes = trust->by_timing[timing % TIMING_COUNT].nodes;
        if (nodes)
            fprintf(line, "%s %" PRIu64 " %s", lead, nodes, ways[timing % TIMING_COUNT]);
        lead = nodes ? "," : lead;
    }
    fputs(*lead == ',' ? "" : "no run was recorded", line);
    fclose(line);
    say(answer, text);
    if (trust->runs < trust->runs_seen)
        SAY(answer, "the profile kept %" PRIu64 " of %s", trust->runs,
            show_count(trust->runs_seen, "run").text);
    if (trust->is_disturbed)
        SAY(answer, "the times are disturbed: nodes ran one by one, without fusion");
    else if (trust->own_cost_ns != ABSENT)
        SAY(answer, "graphtap's own cost is an estimated %s, or %s of the recorded time",
            show_time(trust->own_cost_ns).text, SHARE(trust->own_cost_ns, trust->recorded_ns));
    if (trust->in_splits_ns * 2 > answer->report->time_ns)
        SAY(answer, "most time is in whole splits; `graphtap run -p serialized` times each node");
}

void report_write_answers(struct page page, const struct report *report)
{
    static const struct {
        const char *topic;
        void (*write)(struct answer *answer);
    } questions[] = {{"placement", answer_placement}, {"memory", answer_memory},
                     {"threads", answer_threads},     {"devices", answer_devices},
                     {"values", answer_values},       {"trust", answer_trust}};
    fputc('\n', page.out);
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        questions[i].write(&(struct answer){page, report, questions[i].topic,
                                            page.in_full ? FULL_ITEMS : BRIEF_ITEMS});
}
