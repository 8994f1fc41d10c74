#include "drivers/ggml/run.h"

#include "drivers/ggml/contents.h"
#include "drivers/ggml/late_wait.h"
#include "drivers/ggml/recorder.h"
#include "lib/origin.h"
#include "lib/session.h"

THREAD_LOCAL struct run *run_current;

static void leave(struct run *run)
{
    node_tracker_leave(run);
    run_current = NULL;
    recorder_release(recorder_of(run));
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
    run->thread_times.count = 0;
    run->start = library ? clock_mark_now() : (struct clock_mark){0};
    if (library && atomic_load_explicit(&session_contents_bytes, memory_order_relaxed))
        contents_publish(recorder);
    node_tracker_enter(run);
    return run_current = run;
}

void run_end(struct run *run, uintptr_t status)
{
    if (!run || run != run_current)
        return;
    bool never_started = !run->splits.count && (int)status < 0;
    if (!run->library)
        rings_lose(LOSS_NO_DAEMON);
    else if (run->nodes.count && !never_started)
        KEEPING_ERRNO(recorder_publish(recorder_of(run)));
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

static struct run *idle_run(void)
{
    struct run *run = run_current;
    bool idle = run && run->library && !run->in_split && !run->in_copy && !run->out_of_memory;
    return idle && !library_is_probing ? run : NULL;
}

static bool push_step(struct run *run, enum step_kind kind, size_t index, uint64_t start_ticks)
{
    if (!ARRAY_PUSH(run->steps, (struct step){kind, index, start_ticks, ABSENT, ABSENT}))
        run->out_of_memory = true;
    return !run->out_of_memory;
}

static struct split *outstanding_split(struct run *run, const struct backend *backend)
{
    for (size_t i = run->splits.count; i-- > 0;)
        if (run->splits.items[i].backend == backend)
            return run->splits.items[i].outstanding ? &run->splits.items[i] : NULL;
    return NULL;
}

/* An eval callback of the program's cuts a split into pieces. A new split on the same backend
 * would have begun with a copy. */
static bool continues_split(const struct run *run, const struct backend *backend, size_t first)
{
    if (!run->splits.count)
        return false;
    const struct split *last = run_last_split(run);
    bool copied =
        run->copies.count && run->copies.items[run->copies.count - 1].split == run->splits.count;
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

struct run *run_begin_split(struct backend *backend, const struct cgraph *graph, bool asynchronous)
{
    struct run *run = idle_run();
    size_t first, count;
    if (!run || !graph || !run_locate(run, graph, &first, &count))
        return NULL;

    struct split *ahead = asynchronous ? outstanding_split(run, backend) : NULL;
    if (ahead)
        ahead->outstanding = false; /* one wait will end both */
    bool overlapped = asynchronous && (ahead || late_wait_cancel(backend));

    struct split *split = open_split(run, backend, first);
    if (!split)
        return NULL;
    split->count += count;
    split->asynchronous = split->outstanding = asynchronous;
    split->overlapped = overlapped;
    split->start_ns = asynchronous ? clock_now_ns() : 0;
    run->in_split = push_step(run, STEP_KIND_SPLIT, run->splits.count - 1, clock_ticks());
    return run->in_split ? run : NULL;
}

void run_end_split(struct run *run)
{
    if (!run || run != run_current)
        return;
    struct split *split = run_last_split(run);
    run->steps.items[run->steps.count - 1].end_ticks = clock_ticks();
    split->submitted_ns = split->asynchronous ? clock_now_ns() : 0;
    run->in_split = false;
}

struct run *run_begin_copy(const struct tensor *source, const struct tensor *target, uint64_t bytes)
{
    struct run *run = idle_run();
    /* The scheduler names its copies "backend#source#turn". Others are an eval callback's. */
    if (!run || source == target || !strchr(tensor_name(run->library, target), '#'))
        return NULL;
    /* Of a mixture of experts' weights it copies the parts in use, one after the other. */
    struct step *last = run->steps.count ? &run->steps.items[run->steps.count - 1] : NULL;
    if (!source && run->steps.count && last->kind == STEP_KIND_COPY &&
        run->copies.items[last->index].target == target) {
        last->bytes += bytes;
        run->in_copy = true;
        node_tracker_point_at(run, run->nodes.count + last->index);
        return run;
    }
    if (!ARRAY_PUSH(run->copies, (struct copy){run->splits.count, source, target}))
        run->out_of_memory = true;
    bytes = bytes == ABSENT ? run->library->call.nbytes(target) : bytes;
    run->in_copy = push_step(run, STEP_KIND_COPY, run->copies.count - 1, clock_ticks());
    if (!run->in_copy)
        return NULL;
    run->steps.items[run->steps.count - 1].bytes = bytes;
    node_tracker_point_at(run, run->nodes.count + run->copies.count - 1);
    return run;
}

void run_end_copy(struct run *run, enum copy_outcome outcome)
{
    if (!run || run != run_current)
        return;
    if (outcome == COPY_DONE)
        run->steps.items[run->steps.count - 1].end_ticks = clock_ticks();
    if (outcome == COPY_REFUSED) {
        run->steps.count--;
        run->copies.count--;
    }
    run->in_copy = false;
    origin_current.run = 0;
}

void run_note_wait(struct backend *backend, struct clock_mark start)
{
    struct run *run = idle_run();
    struct split *split = run ? outstanding_split(run, backend) : NULL;
    if (!split) {
        late_wait_finish(backend, start.ns);
        return;
    }
    uint64_t end_ticks = clock_ticks();
    split->outstanding = false;
    if (push_step(run, wait_kind(split, start.ns, clock_now_ns()),
                  (size_t)(split - run->splits.items), start.ticks))
        run->steps.items[run->steps.count - 1].end_ticks = end_ticks;
}
