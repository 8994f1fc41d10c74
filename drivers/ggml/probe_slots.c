/* Finds the slots of a backend's function table, which move between releases: ggml's own wrappers
 * are called on a fake backend whose every word is a stub that tells its number. */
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

void probe_backend_slots(struct library *library, struct cgraph *graph, struct tensor *source,
                         struct tensor *target)
{
#define NAME_STUB(high, low) stub_##high##low,
    uintptr_t (*fake[])(void) = {EACH_SLOT(NAME_STUB)};
    const struct functions *call = &library->call;
    forwarded compute = call->backend_graph_compute_async ? call->backend_graph_compute_async
                                                          : call->backend_graph_compute;
    take_called();
    if (compute)
        compute(fake, graph, 0, 0, 0, 0);
    library->at.compute_slot = take_called();

    if (call->backend_synchronize)
        call->backend_synchronize(fake);
    library->at.synchronize_slot = take_called();

    /* The copy took other arguments until some months before ggml had devices. */
    if (call->backend_tensor_copy_async && call->backend_get_device)
        call->backend_tensor_copy_async(fake, fake, source, target);
    library->at.copy_slot = take_called();
}
