#include "engine/output/calls.h"

#include "engine/base/escape.h"
#include "engine/base/scope.h"
#include "engine/base/units.h"
#include "engine/output/render/grid.h"

#include <inttypes.h>
#include <string.h>

enum { BRIEF_FAILURES = 3, LOGS_SHOWN = 3 };

static void add_row(struct grid *grid, const char *title, const struct call *call)
{
    grid_add(grid, heap_text(title));
    grid_add(grid, heap_text(call->call));
    grid_add_right(grid, heap_text(show_count(call->count, "call").text));
    grid_add(grid, heap_text(call->error               ? call->error
                             : call->time_ns == ABSENT ? ""
                                                       : show_time(call->time_ns).text));
    grid_end_row(grid);
}

static void add_builds(struct grid *grid, const struct totals *totals)
{
    struct call all = {"programs"};
    EACH_ITEM (build, totals->builds) {
        all.count += build->count;
        all.time_ns += build->time_ns == ABSENT ? 0 : build->time_ns;
    }
    if (all.count)
        add_row(grid, "built", &all);
}

static void add_leak(struct grid *grid, const struct leak *leak)
{
    grid_add(grid, heap_text("never released"));
    grid_add(grid, heap_text(object_kind_names[leak->kind]));
    grid_add_right(grid, heap_text(show_count(leak->count, "object").text));
    grid_add(grid, heap_text(leak->bytes == ABSENT ? "" : show_bytes(leak->bytes).text));
    grid_end_row(grid);
}

static void write_log(FILE *out, const struct call *build)
{
    AUTO_FREE char *log = heap_text(build->log);
    fputs("\n  log of a failed ", out);
    escape_write(out, build->call, ESCAPE_PLAIN);
    fputs(":\n", out);
    for (char *rest = log, *line; (line = strsep(&rest, "\n")) && (rest || *line);) {
        fputs("    ", out);
        escape_write(out, line, ESCAPE_PLAIN);
        fputc('\n', out);
    }
}

void calls_write(FILE *out, const struct totals *totals, bool in_full)
{
    struct grid grid = {0};
    for (size_t i = 0; i < totals->failures.count && (in_full || i < BRIEF_FAILURES); i++)
        add_row(&grid, "failed", &totals->failures.items[i]);
    if (in_full) {
        add_builds(&grid, totals);
        EACH_ITEM (wait, totals->waits)
            add_row(&grid, "blocked in", wait);
        EACH_ITEM (leak, totals->leaks)
            add_leak(&grid, leak);
    }
    fputs(grid.count ? "\n" : "", out);
    grid_write(&grid, out, "  ");
    size_t logs = 0;
    EACH_ITEM (build, totals->builds)
        if (in_full && build->log && logs++ < LOGS_SHOWN)
            write_log(out, build);
}
