#include "cli/doctor/findings.h"

#include "engine/analysis/coverage.h"
#include "engine/base/escape.h"
#include "engine/base/units.h"
#include "engine/findings/warnings.h"

#include <inttypes.h>

static void write_line(FILE *out, const char *lead, const char *text)
{
    fputs(lead, out);
    escape_write(out, text, ESCAPE_PLAIN);
    fputc('\n', out);
}

static void write_cpu(FILE *out, const struct coverage *coverage)
{
    if (!coverage->by_timing[TIMING_HOOK]) {
        fputs("    sees:    placement, buffers and the time of each split\n"
              "    misses:  each node's time: this ggml is from before August 2024, or fuses in an "
              "unknown way\n"
              "    remedy:  update ggml; an old one can also be timed with `graphtap run -p "
              "serialized`\n",
              out);
        return;
    }
    fprintf(out, "    sees:    placement, buffers, each node's time%s%s\n",
            coverage->with_planned_tasks ? " and planned tasks" : "",
            coverage->with_thread_times ? ", and each thread's work and waiting" : "");
    if (!coverage->with_thread_times)
        fputs("    misses:  which threads worked: this build's calls of its barrier cannot be "
              "hooked\n"
              "    remedy:  use a ggml from 2025 or later, built by GCC as shared libraries and "
              "without\n"
              "             -Bsymbolic-functions\n",
              out);
}

static void write_device(FILE *out, const struct device *device, const struct coverage *coverage)
{
    fputs("  ", out);
    escape_write(out, device->name, ESCAPE_PLAIN);
    fprintf(out, " (%s, %s)\n", device->runtime, show_count(coverage->nodes, "node").text);
    if (device->traits->nodes_are_commands)
        fprintf(out,
                "    sees:    work sizes, buffers, and device times for %" PRIu64 " of the nodes\n",
                coverage->by_timing[TIMING_DEVICE]);
    else if (device->traits->cpu_devices)
        fprintf(out, "    sees:    placement, shapes, and the time of each %s\n",
                coverage->by_timing[TIMING_HOOK]    ? "node"
                : coverage->by_timing[TIMING_SPLIT] ? "split"
                                                    : "run");
    else if (device->kind == DEVICE_KIND_CPU)
        write_cpu(out, coverage);
    else if (coverage->by_timing[TIMING_DEVICE])
        fputs("    sees:    placement, buffers, and each node's kernels with their times on the "
              "device\n",
              out);
    else
        fprintf(
            out,
            "    sees:    placement%s\n"
            "    misses:  each node's time and tasks, which this backend does not show\n"
            "    remedy:  `graphtap run -p serialized` times each node, and slows the program\n",
            coverage->by_timing[TIMING_SPLIT] ? ", buffers and the time of each split"
                                              : " and buffers");
}

void findings_write(FILE *out, const char *folder, const struct analysis *analysis,
                    const char *names)
{
    const struct totals *totals = analysis->totals;
    const struct model *model = totals->model;
    (void)names;
    if (folder) /* It follows the command's own output. */
        fprintf(out, "%s: ", program_invocation_short_name);
    escape_write(out, model->program ? model->program : "", ESCAPE_PLAIN);
    fprintf(out, " (%" PRIu64 "): %s\n", model->pid,
            show_count(totals->graphs.count, "graph").text);
    EACH_ITEM (notice, model->notices)
        if (notice->is_info)
            write_line(out, "  found ", notice->text);
    struct texts warnings = warnings_of(totals);
    EACH_ITEM (warning, warnings)
        write_line(out, "  ", *warning);
    texts_fini(&warnings);

    for (size_t i = 0; i < model->devices.count; i++) {
        struct coverage coverage = coverage_of(totals, i);
        if (coverage.nodes)
            write_device(out, &model->devices.items[i], &coverage);
    }
    uint64_t unplaced = coverage_of(totals, ABSENT).nodes;
    if (unplaced)
        fprintf(out, "  %s ran on a backend that could not be hooked, or not at all\n",
                show_count(unplaced, "node").text);
}
