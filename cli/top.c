/* graphtap top. It replays the process's current capture itself, so it costs the daemon nothing. */
#include "cli/ask.h"
#include "cli/verbs.h"
#include "engine/base/escape.h"
#include "engine/base/options.h"
#include "engine/base/scope.h"
#include "engine/base/units.h"
#include "engine/output/grid.h"
#include "engine/output/phrase.h"

#include <inttypes.h>
#include <time.h>

enum { ROWS = 20 };

static const char command[] = "graphtap top";
static const char help[] =
    "usage: graphtap top [PID] [-n COUNT] [-d SECONDS]\n\n"
    "Shows the nodes that took the most time since the last look. Without PID, of your busiest "
    "process.\n\n"
    "  -n, --count COUNT    stop after so many looks; default: 1, or no end on a terminal\n"
    "  -d, --delay SECONDS  between looks; default: 2\n\n"
    "example:\n  graphtap top 4711\n";

struct row {
    const struct graph *graph;
    size_t index;
    struct timed time;
};

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return order_of(b->time.time_ns, a->time.time_ns);
}

/* A file that has rotated or is a flight recorder's does not continue the one before. */
static const struct graph *earlier_graph(const struct model *before, const struct model *now,
                                         const struct graph *graph)
{
    const struct graph *earlier =
        before && before->start_ns == now->start_ns ? model_graph(before, graph->id) : NULL;
    return earlier && strcmp(earlier->topology, graph->topology) == 0 &&
                   earlier->nodes.count == graph->nodes.count && earlier->runs <= graph->runs
               ? earlier
               : NULL;
}

static void add_row(struct grid *grid, const struct model *model, const struct row *row,
                    uint64_t all_ns)
{
    static const enum field fields[] = {FIELD_INDEX, FIELD_OP, FIELD_NAME, FIELD_DEVICE};
    grid_add(grid, heap_format("%zu", row->graph->id));
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        grid_add(grid, phrase_bare((struct subject){model, row->graph, SCOPE_NODE, row->index},
                                   fields[i]));
    grid_add_right(grid, heap_format("%" PRIu64, row->time.runs));
    grid_add_right(grid, heap_text(show_time(row->time.time_ns / row->time.runs).text));
    grid_add_right(
        grid,
        all_ns ? heap_format("%.1f%%", 100.0 * (double)row->time.time_ns / (double)all_ns) : NULL);
    grid_end_row(grid);
}

static void show(const struct model *model, const struct model *before)
{
    static const char *const titles[] = {"graph",  "index", "op",   "name",
                                         "device", "runs",  "each", "share"};
    LIST_OF(struct row) rows = {0};
    uint64_t runs = 0, all_ns = 0;
    EACH_ITEM (item, model->graphs) {
        const struct graph *graph = *item, *earlier = earlier_graph(before, model, graph);
        runs += graph->runs - (earlier ? earlier->runs : 0);
        all_ns += graph->time.time_ns - (earlier ? earlier->time.time_ns : 0);
        for (size_t i = 0; i < graph->nodes.count; i++) {
            struct timed now = graph->nodes.items[i].time,
                         then = earlier ? earlier->nodes.items[i].time : (struct timed){0};
            if (now.runs > then.runs && now.time_ns >= then.time_ns)
                LIST_APPEND(
                    rows,
                    (struct row){graph, i, {now.time_ns - then.time_ns, now.runs - then.runs}});
        }
    }
    if (rows.count)
        qsort(rows.items, rows.count, sizeof *rows.items, compare_rows);
    escape_write(stdout, model->program ? model->program : "", ESCAPE_PLAIN);
    printf(" (%" PRIu64 "): %s %s, %" PRIu64 " lost\n\n", model->pid, show_count(runs, "run").text,
           before ? "since the last look" : "so far", model_lost(model));
    struct grid grid = {0};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        (i < 5 ? grid_add : grid_add_right)(&grid, heap_text(titles[i]));
    grid_end_row(&grid);
    for (size_t i = 0; i < rows.count && i < ROWS; i++)
        add_row(&grid, model, &rows.items[i], all_ns);
    grid_write(&grid, stdout, "");
    free(rows.items);
}

static int watch(uint64_t pid, uint64_t count, uint64_t delay_ns)
{
    AUTO(model_release) struct model *before = NULL;
    for (uint64_t look = 0; look < count && fflush(stdout) == 0; look++) {
        if (look)
            nanosleep(
                &(struct timespec){(time_t)(delay_ns / 1000000000), (long)(delay_ns % 1000000000)},
                NULL);
        AUTO(answer_fini) struct answer answer = {0};
        if (ask_daemon((struct record_request){VERB_CURRENT, pid}, &answer) < 0)
            return 1;
        AUTO_FREE char *path = heap_format("/proc/self/fd/%d", answer.fd);
        struct model *model = NULL;
        fputs(isatty(STDOUT_FILENO) && count > 1 ? "\x1b[H\x1b[2J" : look ? "\n" : "", stdout);
        if (answer.fd >= 0 && model_load(path, NULL, &model) == 0)
            show(model, before);
        else
            printf("nothing is captured of %" PRIu64 " now; `graphtap status` says why\n", pid);
        model_free(before);
        before = model;
    }
    return 0;
}

int verb_top(int argc, char **argv)
{
    static const struct option options[] = {{"count", required_argument, NULL, 'n'},
                                            {"delay", required_argument, NULL, 'd'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    uint64_t pid = 0, count = isatty(STDOUT_FILENO) ? ABSENT : 1, delay_ns = 2000000000;
    for (int option; (option = options_next(argc, argv, ":n:d:h", options, command)) != -1;) {
        if (option == 'h')
            return fputs(help, stdout) < 0;
        if (!(option == 'n' && options_quantity(command, "--count", UNIT_NONE, &count)) &&
            !(option == 'd' && options_seconds(command, "--delay", &delay_ns)))
            return EXIT_USAGE;
    }
    if (optind < argc)
        return ask_pid(argc, argv, command, &pid) ? watch(pid, count, delay_ns) : EXIT_USAGE;
    AUTO(answer_fini) struct answer busiest = {0};
    return ask_daemon((struct record_request){VERB_BUSIEST}, &busiest) < 0
               ? 1
               : watch(strtoull(busiest.text, NULL, 10), count, delay_ns);
}
