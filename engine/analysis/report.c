#include "engine/analysis/report.h"

#include "engine/analysis/ranking.h"

static int compare_peaks(const void *left, const void *right)
{
    return order_of(((const struct memory_use *)right)->peak_bytes,
                    ((const struct memory_use *)left)->peak_bytes);
}

static void add_graph(struct report *report, const struct graph_totals *sums)
{
    struct memory_use use = memory_use_of(sums);
    free(use.live_bytes.items); /* only the page draws them, and for a few graphs */
    use.live_bytes = (struct numbers){0};
    if (use.peak_bytes)
        LIST_APPEND(report->memory, use);
    else
        memory_use_fini(&use);
    struct critical_path path = critical_path_of(sums);
    if (path.nodes.items)
        LIST_APPEND(report->paths, path);
}

struct report report_of(const struct analysis *analysis)
{
    const struct totals *totals = analysis->totals;
    struct report report = {.model = totals->model,
                            .totals = totals,
                            .times = analysis->times,
                            .minutes = analysis->minutes,
                            .courses = analysis->courses,
                            .groups = analysis->groups,
                            .wall = analysis->wall,
                            .identity = identity_of(totals, NULL),
                            .trends = trends_of(analysis->courses),
                            .fallbacks = fallbacks_find(totals),
                            .placements = placements_find_changes(totals),
                            .threads = thread_use_of(totals),
                            .devices = device_uses_of(totals),
                            .trust = trust_of(totals)};
    struct graph_ranking graphs = rank_graphs(totals, SIZE_MAX);
    for (size_t i = 0; i < graphs.count; i++)
        add_graph(&report, graphs.items[i]);
    free(graphs.items);
    LIST_SORT(report.memory, compare_peaks);
    return report;
}

void report_fini(struct report *report)
{
    EACH_ITEM (use, report->memory)
        memory_use_fini(use);
    EACH_ITEM (path, report->paths)
        free(path->nodes.items);
    free(report->memory.items);
    free(report->paths.items);
    free(report->placements.items);
    identity_fini(&report->identity);
    trends_fini(&report->trends);
    fallbacks_fini(&report->fallbacks);
    thread_use_fini(&report->threads);
    device_uses_fini(&report->devices);
}
