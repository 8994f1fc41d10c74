#include "drivers/ggml/run.h"

#include "drivers/ggml/contents.h"
#include "drivers/ggml/copies.h"
#include "drivers/ggml/recorder.h"
#include "drivers/ggml/remote.h"
#include "lib/notice.h"
#include "lib/origin.h"
#include "lib/pause.h"
#include "lib/session.h"

THREAD_LOCAL struct run *run_current;

_Static_assert((int)PASSES_MAX <= (int)RING_RUN_SLOTS, "each recorder needs a slot");

static struct ring_run *slot_of(struct run *run)
{
    return &rings_header()->runs[recorder_of(run)->index];
}

static void leave(struct run *run)
{
    if (run->library)
        atomic_store_explicit(&slot_of(run)->start_ns, 0, memory_order_relaxed);
    node_tracker_leave(run);
    run_current = NULL;
    recorder_release(recorder_of(run));
}

static void start_recording(struct recorder *recorder)
{
    struct run *run = &recorder->run;
    struct ring_run *slot = slot_of(run);
    stage_clear(&run->experts.records);
    run->experts.last_choice = NULL;
    run->tokens = tokens_find(run->library, run->nodes);
    run->usage =
        recorder->end_thread == session_thread() ? usage_since(&recorder->end_usage) : usage_now();
    run->host_ns = pause_end(&run->usage);
    run->start = clock_mark_now();
    atomic_store_explicit(&slot->nodes, run->nodes.count, memory_order_relaxed);
    atomic_store_explicit(&slot->tokens, run->tokens.count, memory_order_relaxed);
    atomic_store_explicit(&slot->start_ns, run->start.ns, memory_order_relaxed);
    if (atomic_load_explicit(&session_contents_bytes, memory_order_relaxed))
        contents_publish(recorder);
}

struct run *run_begin(struct route *route, const struct cgraph *graph, uintptr_t frame)
{
    if (library_is_probing || !graph)
        return NULL;
    if (run_current) {
        if (frame < run_current->frame)
            return NULL;
        /* The stack has unwound past that run's hook. */
        rings_lose(LOSS_HOST_LIMIT);
        cpu_pass_abandon(run_current->pass);
        leave(run_current);
    }

    uint32_t epoch = session_epoch();
    if (!session_wants(RUNTIME_GGML))
        return NULL;
    struct library *library = epoch ? library_of(route) : NULL;
    if (epoch && !library)
        return NULL;
    struct recorder *recorder = recorder_lease();
    if (!recorder) {
        rings_lose(LOSS_HOST_LIMIT);
        return NULL;
    }

    /* With no daemon the run has no library, and serves only to be counted once. */
    struct run *run = &recorder->run;
    run->library = library;
    run->scheduler = NULL;
    run->id = library ? origin_new_run_id() : 0;
    run->epoch = epoch;
    run->frame = frame;
    run->nodes = library ? graph_nodes(library, graph) : (struct node_list){0};
    run->in_split = run->in_copy = run->is_cut = run->out_of_memory = false;
    check_reset(&run->check);
    run->splits.count = run->copies.count = run->steps.count = run->times.count = 0;
    run->thread_times.count = run->span_count = 0;
    run->queued_copy.queue = run->queued_split.queue = NULL;
    stage_clear(&run->spans);
    if (library)
        start_recording(recorder);
    node_tracker_enter(run);
    return run_current = run;
}

static void publish(struct run *run)
{
    const struct launch_api *api = NULL;
    copies_close(run);
    recorder_publish(recorder_of(run));
    for (size_t i = 0; i < run->splits.count && !api; i++) {
        const struct queue *queue =
            run->splits.items[i].asynchronous ? queue_find(run->splits.items[i].backend) : NULL;
        api = queue ? queue->api : NULL;
    }
    if (api && api->collect)
        api->collect();
    launches_publish();
}

void run_end(struct run *run, uintptr_t status)
{
    if (!run || run != run_current)
        return;
    bool never_started = !run->splits.count && (int)status < 0;
    if (!run->library)
        rings_lose(LOSS_NO_DAEMON);
    else if (run->nodes.count && !never_started)
        KEEPING_ERRNO(publish(run));
    leave(run);
}

bool run_node_times(struct run *run)
{
    if (!run->times.count && ARRAY_RESIZE(run->times, run->nodes.count))
        memset(run->times.items, 0, run->times.count * sizeof *run->times.items);
    return run->times.count;
}

/* The scheduler's splits are windows on the graph's own array of nodes. */
bool run_locate(const struct run *run, const struct cgraph *graph, size_t *first, size_t *count)
{
    struct node_list part = graph_nodes(run->library, graph);
    *first = ((uintptr_t)part.items - (uintptr_t)run->nodes.items) / sizeof(void *);
    *count = part.count;
    return *first <= run->nodes.count && *count <= run->nodes.count - *first;
}

struct run *run_between_steps(void)
{
    struct run *run = run_current;
    bool idle = run && run->library && !run->in_split && !run->in_copy && !run->out_of_memory;
    return idle && !library_is_probing ? run : NULL;
}

/* An eval callback of the program's cuts a split into pieces. A new split on the same backend
 * would have begun with a copy. */
static bool continues_split(const struct run *run, const struct backend *backend, size_t first)
{
    if (!run->splits.count)
        return false;
    const struct split *last = run_last_split(run);
    bool copied =
        run->copies.count && run->copies.items[run->copies.count - 1].split >= run->splits.count;
    return last->backend == backend && last->first + last->count == first && !copied;
}

static struct split *open_split(struct run *run, struct backend *backend, size_t first)
{
    if (run->splits.count) {
        const struct split *last = run_last_split(run);
        if (first < last->first + last->count)
            return NULL;
    }
    if (!continues_split(run, backend, first) &&
        !ARRAY_PUSH(run->splits, (struct split){backend, first, .threads = ABSENT})) {
        run->out_of_memory = true;
        return NULL;
    }
    return run_last_split(run);
}

static void queue_split(struct run *run, struct queue *queue, const struct cgraph *graph)
{
    run->queued_split = (struct queued_work){.queue = queue,
                                             .split = run->splits.count - 1,
                                             .copy = ABSENT,
                                             .called_ns = clock_now_ns()};
    if (queue->is_remote)
        remote_watch_buffers(run->library, graph_nodes(run->library, graph));
    if (!queue->feeders) /* Else it starts when its inputs have come, and their marks tell that. */
        marks_add(run, MARK_SPLIT_START, &run->queued_split);
}

struct run *run_begin_split(struct backend *backend, const struct cgraph *graph, bool asynchronous)
{
    struct run *run = run_between_steps();
    size_t first, count;
    if (!run || !graph || !run_locate(run, graph, &first, &count))
        return NULL;
    copies_close(run);
    struct split *split = open_split(run, backend, first);
    if (!split)
        return NULL;
    split->count += count;
    split->asynchronous = asynchronous;
    struct queue *queue = asynchronous ? queue_find(backend) : NULL;
    if (queue)
        queue_split(run, queue, graph);
    run->in_split = ARRAY_PUSH(run->steps, (struct step){.kind = STEP_KIND_SPLIT,
                                                         .index = run->splits.count - 1,
                                                         .start_ticks = clock_ticks(),
                                                         .end_ticks = ABSENT,
                                                         .bytes = ABSENT});
    run->out_of_memory |= !run->in_split;
    return run->in_split ? run : NULL;
}

void run_end_split(struct run *run)
{
    if (!run || run != run_current)
        return;
    run_last_step(run)->end_ticks = clock_ticks();
    if (run->queued_split.queue) {
        run->queued_split.returned_ns = clock_now_ns();
        marks_add(run, MARK_SPLIT_END, &run->queued_split);
        run->queued_split.queue = NULL;
    }
    run->in_split = false;
}

void run_publish_span(uint32_t epoch, const struct record_ggml_span *span)
{
    struct run *run = run_current;
    uint8_t bytes[80];
    struct span record = span_between(bytes, record_ggml_span_put(bytes, span));
    if (run && run->id == span->run)
        stage_append(&run->spans, record);
    else if (!rings_publish(epoch, record) && epoch == atomic_load(&rings_epoch) &&
             span->kind != SPAN_KIND_WAIT)
        notice_add(NOTICE_PROBLEM, "the daemon fell behind, and some splits' times were dropped");
}
