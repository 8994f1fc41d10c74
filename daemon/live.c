#include "daemon/live.h"

#include <stdlib.h>

/* So that no client makes the daemon itself large. Runs of further graphs count only in its dumps.
 */
enum { LIVE_SIZE_MAX = 1 << 19 };

static void on_run(struct watcher *watcher, const struct graph_run *run)
{
    struct live *live = (struct live *)watcher;
    char *alarm = live->triggers ? triggers_judge(live->triggers, run) : NULL;
    if (live->alarm)
        free(alarm);
    else
        live->alarm = alarm;
    if (strcmp(run->graph->runtime, "opencl") == 0)
        live->opencl_period = run->graph->nodes.count;
    metrics_note_run(&live->source, run);
}

static void on_memory(struct watcher *watcher, const char *device, uint64_t at_ns, uint64_t bytes)
{
    (void)at_ns;
    metrics_note_memory(&((struct live *)watcher)->source, device, bytes);
}

struct live *live_new(const struct profile *profile, struct metrics *metrics, const char *program)
{
    struct live *live = heap_new(1, sizeof *live);
    live->watcher = (struct watcher){
        .run = on_run, .memory = metrics ? on_memory : NULL, .wants_only_totals = true};
    live->stream = model_stream_new(profile, &live->watcher, LIVE_SIZE_MAX);
    live->triggers = profile->capture.keep_runs ? triggers_new(&profile->triggers) : NULL;
    metrics_source_init(&live->source, metrics, program, model_stream_model(live->stream));
    return live;
}

void live_free(struct live *live)
{
    if (!live)
        return;
    struct model *model = model_stream_finish(live->stream);
    metrics_source_fini(&live->source);
    model_free(model);
    triggers_free(live->triggers);
    free(live->alarm);
    free(live);
}
