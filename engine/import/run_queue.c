#include "engine/import/run_queue.h"

void run_queue_fini(struct run_queue *queue)
{
    free(queue->in_order.items);
    free(queue->late.items);
}

static bool is_before(const struct queued_run *a, const struct queued_run *b)
{
    return a->order_ns != b->order_ns ? a->order_ns < b->order_ns : a->serial < b->serial;
}

static void add_late(struct run_queue *queue, struct queued_run entry)
{
    LIST_APPEND(queue->late, entry);
    struct queued_run *heap = queue->late.items;
    size_t place = queue->late.count - 1;
    for (; place && is_before(&entry, &heap[(place - 1) / 2]); place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = entry;
}

static void drop_earliest_late(struct run_queue *queue)
{
    struct queued_run *heap = queue->late.items, last = heap[--queue->late.count];
    size_t place = 0;
    for (size_t child; (child = 2 * place + 1) < queue->late.count; place = child) {
        child += child + 1 < queue->late.count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &last))
            break;
        heap[place] = heap[child];
    }
    heap[place] = last;
}

bool run_queue_add(struct run_queue *queue, struct run *run)
{
    struct queued_run entry = {.order_ns = run->order_ns, .serial = queue->serial++, .run = run};
    if (queue->first > queue->in_order.count / 2) {
        queue->in_order.count -= queue->first;
        memmove(queue->in_order.items, queue->in_order.items + queue->first,
                queue->in_order.count * sizeof entry);
        queue->first = 0;
    }
    if (queue->first < queue->in_order.count &&
        is_before(&entry, &queue->in_order.items[queue->in_order.count - 1])) {
        add_late(queue, entry);
        return false;
    }
    LIST_APPEND(queue->in_order, entry);
    return true;
}

static bool is_first_late(const struct run_queue *queue)
{
    return queue->late.count &&
           (queue->first == queue->in_order.count ||
            is_before(queue->late.items, &queue->in_order.items[queue->first]));
}

struct run *run_queue_first(const struct run_queue *queue)
{
    if (is_first_late(queue))
        return queue->late.items->run;
    return queue->first < queue->in_order.count ? queue->in_order.items[queue->first].run : NULL;
}

void run_queue_drop_first(struct run_queue *queue)
{
    if (is_first_late(queue))
        drop_earliest_late(queue);
    else
        queue->first++;
}
