#include "drivers/ggml/waits.h"

#include "drivers/ggml/copies.h"
#include "drivers/ggml/remote.h"
#include "drivers/ggml/trampolines.h"
#include "lib/pause.h"

static void close_queued_copy(void)
{
    struct run *run = run_between_steps();
    if (run)
        copies_close(run);
}

/* A server's synchronize waits for its work only behind a queued read. */
static struct wait begin_wait(struct queue *queue, uint64_t sequence)
{
    struct wait wait = {0};
    if (queue && (!queue->is_remote || queue->has_queued_read))
        KEEPING_ERRNO(wait = marks_begin_wait(queue, sequence));
    return wait;
}

static void end_wait(const struct wait *wait)
{
    if (!wait->sequence)
        return;
    uint64_t end_ns = clock_now_ns(), time_ns = end_ns - wait->own_began_ns;
    marks_end_wait(wait, end_ns,
                   wait->queue->is_remote ? remote_was_blocked(wait->queue, time_ns)
                                          : time_ns >= REAL_WAIT_NS);
    if (!run_current)
        pause_begin_now(true);
}

static void note_idle(struct queue *queue)
{
    queue->has_queued_read = false;
    if (!queue->api)
        return;
    queue->api->note_idle(queue);
    if (run_current)
        return;
    if (queue->api->collect)
        queue->api->collect();
    launches_publish();
}

static uintptr_t on_synchronize(struct original *original, void *backend, void *b, SPARE_PARAMETERS)
{
    struct queue *queue = queue_find(backend);
    KEEPING_ERRNO(close_queued_copy());
    struct wait wait = begin_wait(queue, UINT64_MAX);
    uintptr_t result = original_call(original, backend, b, SPARE_ARGUMENTS);
    int kept_errno = errno;
    end_wait(&wait);
    if (queue)
        note_idle(queue);
    errno = kept_errno;
    return result;
}

static uintptr_t on_record_event(struct original *original, void *backend, void *event,
                                 SPARE_PARAMETERS)
{
    struct queue *queue = queue_find(backend);
    KEEPING_ERRNO(close_queued_copy());
    if (queue && !queue->is_remote)
        queue_note_program_event(queue, event, marks_sequence());
    return original_call(original, backend, event, SPARE_ARGUMENTS);
}

static uintptr_t on_await_event(struct original *original, void *device, void *event,
                                SPARE_PARAMETERS)
{
    struct queue *queue = NULL;
    while ((queue = queue_next_on(device, queue)) && !queue_sequence_of(queue, event))
        continue;
    struct wait wait = begin_wait(queue, queue ? queue_sequence_of(queue, event) : 0);
    uintptr_t result = original_call(original, device, event, SPARE_ARGUMENTS);
    KEEPING_ERRNO(end_wait(&wait));
    return result;
}

/* Our events must go before their backend, and it would wait for its work now anyway. */
static uintptr_t on_free(struct original *original, void *backend, void *b, SPARE_PARAMETERS)
{
    struct queue *queue = queue_find(backend);
    int kept_errno = errno;
    if (queue && marks_are_pending(queue))
        queue->library->call.backend_synchronize(backend);
    if (queue) {
        marks_forget(queue);
        queue_close(queue);
    }
    errno = kept_errno;
    return original_call(original, backend, b, SPARE_ARGUMENTS);
}

void waits_patch(struct queue *queue)
{
    const struct slots *slots = &queue->library->at.slots;
    struct backend *backend = atomic_load(&queue->backend);
    trampoline_patch(backend, slots->synchronize, on_synchronize);
    if (!trampoline_patch(backend, slots->free, on_free) || !queue->device)
        return;
    queue->record_event = trampoline_patch(backend, slots->record_event, on_record_event);
    queue->await_event = trampoline_patch(queue->device, slots->await_event, on_await_event);
}
