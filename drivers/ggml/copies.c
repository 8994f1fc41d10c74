#include "drivers/ggml/copies.h"

enum {
    PREFETCH_NODES_MAX = 1024, /* in the two splits that a prefetch spans */
    /* A smaller copy between devices counts in the split that reads it. It is over before a thread
     * could be woken to see its end, and a late look would cost that split its time. */
    MARKED_BYTES_MIN = 1 << 20,
};

/* The scheduler names its copies "backend#source#turn". Others are an eval callback's. */
static bool is_schedulers(const struct library *library, const struct tensor *tensor)
{
    return strchr(tensor_name(library, tensor), '#');
}

/* Parts of one target are one copy: the experts in use, or those that a cache has. */
static size_t copy_for(struct run *run, struct copy wanted)
{
    for (size_t i = run->copies.count; !wanted.source && i-- > 0;) {
        if (run->copies.items[i].split < wanted.split)
            break;
        if (run->copies.items[i].target == wanted.target)
            return i;
    }
    run->out_of_memory |= !ARRAY_PUSH(run->copies, wanted);
    return run->copies.count - 1;
}

static struct run *begin(struct run *run, struct copy_call call)
{
    const struct library *library = run->library;
    const struct tensor *storage = read_pointer(call.target, library->at.storage);
    uint64_t bytes = call.bytes == ABSENT ? library->call.nbytes(call.target) : call.bytes;
    size_t known = run->copies.count,
           index = copy_for(run, (struct copy){.split = run->splits.count + call.is_prefetch,
                                               .source = storage ? NULL : call.source,
                                               .target = storage ? storage : call.target});
    tokens_note_copy(&run->tokens, library, call.source, call.target);
    if (run->queued_copy.copy != index || run->queued_copy.queue != call.queue)
        copies_close(run);
    if (run->out_of_memory)
        return NULL;
    run->copy = (struct copy_in_progress){.index = index,
                                          .is_new = index == known,
                                          .bytes = bytes,
                                          .queue = call.queue,
                                          .feeder = call.feeder,
                                          .start = clock_mark_now()};
    run->in_copy = true;
    node_tracker_begin_call(run, call.queue, run->splits.count, run->nodes.count + index);
    return run;
}

struct run *copies_begin(struct copy_call call)
{
    struct run *run = run_between_steps();
    if (!run || call.source == call.target || !is_schedulers(run->library, call.target))
        return NULL;
    KEEPING_ERRNO(run = begin(run, call));
    return run;
}

static void note_queued(struct run *run, const struct copy_in_progress *copy)
{
    copy->queue->feeders |= copy->feeder && copy->feeder != copy->queue ? copy->feeder->bit : 0;
    if (copy->feeder && copy->feeder != copy->queue && copy->bytes < MARKED_BYTES_MIN)
        return;
    if (!run->queued_copy.queue)
        run->queued_copy = (struct queued_work){.queue = copy->queue,
                                                .split = run->splits.count,
                                                .copy = copy->index,
                                                .called_ns = copy->start.ns};
    run->queued_copy.returned_ns = clock_now_ns();
}

static void end(struct run *run, enum copy_outcome outcome)
{
    const struct copy_in_progress *copy = &run->copy;
    uint64_t end_ticks = outcome == COPY_DONE ? clock_ticks() : ABSENT;
    run->in_copy = false;
    node_tracker_end_call(run);
    if (outcome == COPY_REFUSED) {
        run->copies.count -= copy->is_new;
        return;
    }
    if (outcome == COPY_QUEUED && copy->queue)
        note_queued(run, copy);
    struct step *last = run->steps.count ? run_last_step(run) : NULL;
    if (last && last->kind == STEP_KIND_COPY && last->index == copy->index &&
        last->end_ticks == ABSENT && end_ticks == ABSENT)
        last->bytes += copy->bytes;
    else
        run->out_of_memory |=
            !ARRAY_PUSH(run->steps, (struct step){.kind = STEP_KIND_COPY,
                                                  .index = copy->index,
                                                  .start_ticks = copy->start.ticks,
                                                  .end_ticks = end_ticks,
                                                  .bytes = copy->bytes});
}

void copies_end(struct run *run, enum copy_outcome outcome)
{
    if (run && run == run_current)
        KEEPING_ERRNO(end(run, outcome));
}

const struct tensor *copies_find_prefetched(const void *data)
{
    const struct run *run = run_between_steps();
    if (!run || !run->splits.count)
        return NULL;
    const struct library *library = run->library;
    size_t first = run_last_split(run)->first + run_last_split(run)->count;
    for (size_t i = first; i < run->nodes.count && i < first + PREFETCH_NODES_MAX; i++) {
        for (size_t k = 0; k < library->at.source_count; k++) {
            const struct tensor *source = tensor_sources(library, run->nodes.items[i])[k];
            if (source && read_pointer(source, library->at.data) == data &&
                !read_pointer(source, library->at.storage) && is_schedulers(library, source))
                return source;
        }
    }
    return NULL;
}

void copies_close(struct run *run)
{
    if (run->queued_copy.queue)
        marks_add(run, MARK_COPY_END, &run->queued_copy);
    run->queued_copy.queue = NULL;
}

void copies_note_wait(void)
{
    if (run_current && run_current->in_copy)
        run_current->copy.start = clock_mark_now();
}
