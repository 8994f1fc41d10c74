#include "drivers/ggml/queue.h"

#include "lib/lock.h"
#include "lib/notice.h"

static struct lock lock;                 /* It guards the choice of an entry. */
static struct queue *queues[QUEUES_MAX]; /* Each is made at its first use, and kept. */
static atomic_size_t queue_count;

static struct queue *find_among(const struct backend *backend)
{
    for (size_t i = 0, count = atomic_load(&queue_count); i < count; i++)
        if (atomic_load_explicit(&queues[i]->backend, memory_order_acquire) == backend)
            return queues[i];
    return NULL;
}

struct queue *queue_find(const struct backend *backend)
{
    return backend ? find_among(backend) : NULL;
}

static struct queue *free_entry(void)
{
    size_t count = atomic_load(&queue_count);
    struct queue *queue = find_among(NULL);
    if (queue || count == QUEUES_MAX || !(queue = calloc(1, sizeof *queue)))
        return queue;
    queue->bit = 1ULL << count % QUEUE_BITS;
    queues[count] = queue;
    atomic_store(&queue_count, count + 1);
    return queue;
}

struct queue *queue_open(const struct library *library, struct backend *backend)
{
    void *device =
        library->call.backend_get_device ? library->call.backend_get_device(backend) : NULL;
    lock_take(&lock);
    struct queue *queue = queue_find(backend);
    if (queue || (queue = free_entry())) {
        free(queue->spare_events.items);
        *queue = (struct queue){.library = library, .device = device, .bit = queue->bit};
        atomic_store(&queue->backend, backend);
    }
    lock_release(&lock);
    if (!queue)
        notice_add_unseen("Keep fewer contexts alive at once.",
                          "more than %d asynchronous ggml backends exist; the rest are not timed",
                          QUEUES_MAX);
    return queue;
}

void queue_close(struct queue *queue)
{
    while (queue->spare_events.count)
        queue->library->call.backend_event_free(
            queue->spare_events.items[--queue->spare_events.count]);
    atomic_store(&queue->backend, NULL);
}

struct queue *queue_next_on(const void *device, const struct queue *queue)
{
    for (size_t i = 0, count = atomic_load(&queue_count); i < count; i++) {
        if (!queue && atomic_load(&queues[i]->backend) && queues[i]->device == device)
            return queues[i];
        queue = queues[i] == queue ? NULL : queue;
    }
    return NULL;
}

void *queue_record_event(struct queue *queue)
{
    if (!queue->uses_events || !queue->record_event || !queue->await_event)
        return NULL;
    void *event = queue->spare_events.count ? queue->spare_events.items[--queue->spare_events.count]
                                            : queue->library->call.backend_event_new(queue->device);
    if (event)
        queue->record_event(atomic_load(&queue->backend), event, 0, 0, 0, 0);
    return event;
}

void queue_release_event(struct queue *queue, void *event)
{
    if (event && !ARRAY_PUSH(queue->spare_events, event))
        queue->library->call.backend_event_free(event);
}

static size_t place_of(const struct queue *queue, const void *event)
{
    size_t place = 0;
    while (place < PROGRAM_EVENTS_MAX && queue->program_events[place].event != event)
        place++;
    return place;
}

void queue_note_program_event(struct queue *queue, const void *event, uint64_t sequence)
{
    size_t place = place_of(queue, event);
    if (place == PROGRAM_EVENTS_MAX)
        place = queue->program_event_count++ % PROGRAM_EVENTS_MAX;
    queue->program_events[place].event = event;
    queue->program_events[place].sequence = sequence;
}

uint64_t queue_sequence_of(const struct queue *queue, const void *event)
{
    size_t place = place_of(queue, event);
    return place < PROGRAM_EVENTS_MAX ? queue->program_events[place].sequence : 0;
}
