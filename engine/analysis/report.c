#include "engine/analysis/report.h"

#include "engine/analysis/flow.h"
#include "engine/analysis/ranking.h"

enum { MAIN_GRAPHS_MAX = 32 };

static int compare_peaks(const void *left, const void *right)
{
    return order_of(((const struct memory_use *)right)->peak_bytes,
                    ((const struct memory_use *)left)->peak_bytes);
}

/* A graph that ran once can still set the peak. */
static void add_memory(struct report *report, const struct graph *graph)
{
    struct memory_use use = memory_use_of(graph);
    if (!use.peak_bytes) {
        memory_use_fini(&use);
        return;
    }
    LIST_APPEND(report->memory, use);
    LIST_SORT(report->memory, compare_peaks);
    if (report->memory.count > MAIN_GRAPHS_MAX)
        memory_use_fini(&report->memory.items[--report->memory.count]);
}

struct report report_new(const struct model *model)
{
    struct report report = {model,
                            flow_total_ns(model),
                            .fallbacks = fallbacks_find(model),
                            .placements = placements_find_changes(model),
                            .threads = thread_use_of(model),
                            .devices = device_uses_of(model),
                            .trust = trust_of(model)};
    struct graph_ranking graphs = rank_graphs(model, SIZE_MAX);
    for (size_t i = 0; i < graphs.count; i++) {
        add_memory(&report, graphs.items[i]);
        struct critical_path path =
            i < MAIN_GRAPHS_MAX ? critical_path_of(graphs.items[i]) : (struct critical_path){0};
        if (path.nodes.items)
            LIST_APPEND(report.paths, path);
    }
    free(graphs.items);
    findings_list(&report);
    return report;
}

int report_add_times(struct report *report)
{
    return times_measure(report->model, &report->times);
}

void report_fini(struct report *report)
{
    EACH_ITEM (use, report->memory)
        memory_use_fini(use);
    EACH_ITEM (path, report->paths)
        free(path->nodes.items);
    free(report->findings.items);
    free(report->memory.items);
    free(report->paths.items);
    free(report->placements.items);
    fallbacks_fini(&report->fallbacks);
    thread_use_fini(&report->threads);
    device_uses_fini(&report->devices);
    times_fini(&report->times);
}
