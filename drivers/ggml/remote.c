#include "drivers/ggml/remote.h"

#include "drivers/ggml/copies.h"
#include "drivers/ggml/trampolines.h"

enum {
    /* A longer read takes so long itself that the end of the work is asked for first. That costs
     * one more round trip. */
    LONG_READ_BYTES = 1 << 20,
    BLOCKED_ROUND_TRIPS = 4,
    SLOW_ROUND_TRIP_NS = 1000000, /* It stands in for one that has not been measured. */
};

bool remote_queues_work(const char *device, const void *code)
{
    return strncmp(device, "RPC", strlen("RPC")) == 0 &&
           symbols_object_mentions(code, "graph_recompute");
}

bool remote_was_blocked(const struct queue *queue, uint64_t time_ns)
{
    return time_ns >=
           BLOCKED_ROUND_TRIPS * (queue->round_trip_ns ? queue->round_trip_ns : SLOW_ROUND_TRIP_NS);
}

/* The library of the latest split on a server. Its buffers' functions do not tell theirs. */
static _Atomic(const struct library *) watching;

static struct queue *busy_queue_of(const struct library *library, struct buffer *buffer)
{
    const struct functions *call = &library->call;
    void *device = buffer && call->backend_buffer_get_type && call->backend_buft_get_device
                       ? call->backend_buft_get_device(call->backend_buffer_get_type(buffer))
                       : NULL;
    struct queue *queue = NULL;
    while (device && (queue = queue_next_on(device, queue)) &&
           !(queue->is_remote && marks_are_pending(queue)))
        continue;
    return queue;
}

/* Its last three arguments are the target, an offset and a size. */
static uintptr_t on_read(struct original *original, void *buffer, void *tensor, SPARE_PARAMETERS)
{
    struct queue *queue;
    KEEPING_ERRNO(queue = busy_queue_of(atomic_load(&watching), buffer));
    if (!queue)
        return original_call(original, buffer, tensor, SPARE_ARGUMENTS);
    char byte;
    bool is_long = e >= LONG_READ_BYTES;
    struct wait wait = marks_begin_wait(queue, marks_sequence());
    uintptr_t result = is_long ? original_call(original, buffer, tensor, (uintptr_t)&byte, d, 1, f)
                               : original_call(original, buffer, tensor, SPARE_ARGUMENTS);
    int kept_errno = errno;
    uint64_t end_ns = clock_now_ns();
    if (!queue->round_trip_ns) {
        original_call(original, buffer, tensor, (uintptr_t)&byte, d, 1, f);
        queue->round_trip_ns = clock_now_ns() - end_ns;
    }
    marks_end_wait(&wait, end_ns, remote_was_blocked(queue, end_ns - wait.own_began_ns));
    copies_note_wait();
    errno = kept_errno;
    return is_long ? original_call(original, buffer, tensor, SPARE_ARGUMENTS) : result;
}

void remote_watch_buffers(const struct library *library, struct node_list nodes)
{
    struct buffer *last = NULL;
    atomic_store(&watching, library);
    for (size_t i = 0; i < nodes.count; i++) {
        struct buffer *buffer = tensor_buffer(library, nodes.items[i]);
        if (buffer && buffer != last && !library->call.backend_buffer_is_host(buffer))
            trampoline_patch(last = buffer, library->at.slots.read, on_read);
    }
}

void remote_read_byte(const struct library *library, const struct tensor *tensor)
{
    char byte;
    if (library->call.backend_tensor_get && read_pointer(tensor, library->at.data) &&
        library->call.nbytes(tensor))
        library->call.backend_tensor_get(tensor, &byte, 0, 1);
}

void remote_await_work(const struct library *library, const struct tensor *tensor)
{
    if (atomic_load(&watching) && busy_queue_of(library, tensor_buffer(library, tensor)))
        remote_read_byte(library, tensor);
}
