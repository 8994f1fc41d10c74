/* Finds the slots of the function tables of a backend, a device and a buffer, which move between
 * releases: ggml's own wrappers are called on a fake one whose every word is a stub that tells its
 * number. */
#include "drivers/ggml/library.h"

#define EIGHT(X, high) \
    X(high, 0) X(high, 1) X(high, 2) X(high, 3) X(high, 4) X(high, 5) X(high, 6) X(high, 7)
#define EACH_SLOT(X) EIGHT(X, 0) EIGHT(X, 1) EIGHT(X, 2) EIGHT(X, 3) EIGHT(X, 4) EIGHT(X, 5)

static THREAD_LOCAL int first_called;

/* Answers "done", so that the wrapper tries nothing else. */
static uintptr_t called(int slot)
{
    if (first_called == NO_SLOT)
        first_called = slot;
    return 1;
}

#define DEFINE_STUB(high, low)              \
    static uintptr_t stub_##high##low(void) \
    {                                       \
        return called((high)*8 + (low));    \
    }
EACH_SLOT(DEFINE_STUB)

static int take_called(void)
{
    int slot = first_called;
    first_called = NO_SLOT;
    return slot;
}

/* An event is its device and a context. */
static void probe_events(const struct functions *call, void *fake, struct slots *slots)
{
    void *event[] = {fake, fake};
    if (!call->backend_event_new || !call->backend_event_free || !call->backend_event_record ||
        !call->backend_event_synchronize)
        return;
    call->backend_event_record(event, fake);
    slots->record_event = take_called();
    call->backend_event_synchronize(event);
    slots->await_event = take_called();
}

static void probe_transfers(const struct library *library, void *fake, struct tensor *source,
                            struct tensor *target, struct slots *slots)
{
    const struct functions *call = &library->call;
    char byte = 0;
    if (!call->backend_tensor_copy_async || !call->backend_tensor_set_async ||
        !call->backend_tensor_get_async || !call->backend_tensor_get)
        return;
    call->backend_tensor_copy_async(fake, fake, source, target);
    slots->copy = take_called();
    call->backend_tensor_set_async(fake, target, &byte, 0, 1);
    slots->upload = take_called();
    call->backend_tensor_get_async(fake, source, &byte, 0, 1);
    slots->download = take_called();

    memcpy((char *)source + library->at.buffer, &fake, sizeof fake);
    call->backend_tensor_get(source, &byte, 0, 1);
    slots->read = take_called();
    memset((char *)source + library->at.buffer, 0, sizeof fake);
}

void probe_backend_slots(struct library *library, struct cgraph *graph, struct tensor *source,
                         struct tensor *target)
{
#define NAME_STUB(high, low) stub_##high##low,
    uintptr_t (*fake[])(void) = {EACH_SLOT(NAME_STUB)};
    const struct functions *call = &library->call;
    struct slots *slots = &library->at.slots;
    memset(slots, NO_SLOT, sizeof *slots);
    forwarded compute = call->backend_graph_compute_async ? call->backend_graph_compute_async
                                                          : call->backend_graph_compute;
    take_called();
    if (compute)
        compute(fake, graph, 0, 0, 0, 0);
    slots->compute = take_called();
    if (call->backend_synchronize)
        call->backend_synchronize(fake);
    slots->synchronize = take_called();
    if (call->backend_free)
        call->backend_free((struct backend *)fake);
    slots->free = take_called();

    /* Copies and events took other arguments until some months before ggml had devices. */
    if (!call->backend_get_device)
        return;
    probe_transfers(library, fake, source, target, slots);
    probe_events(call, fake, slots);
    if (call->backend_dev_init)
        call->backend_dev_init(fake, NULL);
    slots->open = take_called();
}
