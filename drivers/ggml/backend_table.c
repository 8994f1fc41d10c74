#include "drivers/ggml/backend_table.h"

#include "drivers/ggml/copies.h"
#include "drivers/ggml/cpu_call.h"
#include "drivers/ggml/remote.h"
#include "drivers/ggml/serialize.h"
#include "drivers/ggml/trampolines.h"
#include "drivers/ggml/waits.h"

static uintptr_t compute_split(struct original *original, void *backend, void *graph,
                               SPARE_PARAMETERS)
{
    struct backend_calls calls = {backend, atomic_load(&original->function),
                                  atomic_load(&original->synchronize)};
    struct library *cpu = atomic_load(&original->cpu);
    int kept_errno = errno;
    bool serializes = serialize_is_wanted(backend, cpu && cpu->at.plan_has_tick);
    if (serializes && calls.synchronize) /* Copies that are still queued belong to no node. */
        run_current->library->call.backend_synchronize(backend);
    struct run *run = run_begin_split(backend, graph, calls.synchronize && !serializes);
    if (run && !cpu)
        node_tracker_begin_split(run, graph);
    errno = kept_errno;
    uintptr_t status;
    if (run && serializes)
        status = serialize_split(run, calls, graph, SPARE_ARGUMENTS);
    else if (run && cpu && cpu->at.ticks_by_backend)
        status = cpu_call_by_backend(cpu, calls.compute, backend, graph, SPARE_ARGUMENTS);
    else
        status = calls.compute(backend, graph, SPARE_ARGUMENTS);
    kept_errno = errno;
    if (run && !cpu)
        node_tracker_end_split(run);
    run_end_split(run);
    errno = kept_errno;
    return status;
}

static uintptr_t on_compute(struct original *original, void *backend, void *graph, SPARE_PARAMETERS)
{
    struct run *run = NULL;
    if (atomic_load(&original->begins_runs))
        KEEPING_ERRNO(run = run_begin(&original->route, graph, FRAME));
    uintptr_t status = compute_split(original, backend, graph, SPARE_ARGUMENTS);
    run_end(run, status);
    return status;
}

/* Its next two arguments are the source and the target. */
static uintptr_t on_copy(struct original *original, void *from, void *to, SPARE_PARAMETERS)
{
    struct run *run = copies_begin((struct copy_call){.source = (const struct tensor *)c,
                                                      .target = (const struct tensor *)d,
                                                      .bytes = ABSENT,
                                                      .queue = queue_find(to),
                                                      .feeder = queue_find(from)});
    uintptr_t is_queued = original_call(original, from, to, SPARE_ARGUMENTS);
    copies_end(run, (uint8_t)is_queued ? COPY_QUEUED : COPY_REFUSED);
    return is_queued;
}

/* The next three arguments of these two are the host's memory, an offset and a size. */
static uintptr_t on_upload(struct original *original, void *backend, void *target, SPARE_PARAMETERS)
{
    struct run *run = copies_begin(
        (struct copy_call){.target = target, .bytes = e, .queue = queue_find(backend)});
    uintptr_t result = original_call(original, backend, target, SPARE_ARGUMENTS);
    copies_end(run, COPY_QUEUED);
    return result;
}

static uintptr_t on_download(struct original *original, void *backend, void *source,
                             SPARE_PARAMETERS)
{
    struct queue *queue = queue_find(backend);
    const struct tensor *target = copies_find_prefetched((const void *)c);
    struct run *run = target ? copies_begin((struct copy_call){.source = source,
                                                               .target = target,
                                                               .bytes = e,
                                                               .queue = queue,
                                                               .is_prefetch = true})
                             : NULL;
    uintptr_t result = original_call(original, backend, source, SPARE_ARGUMENTS);
    copies_end(run, COPY_QUEUED);
    if (queue)
        queue->has_queued_read = true;
    return result;
}

static void patch_queue(const struct library *library, struct backend *backend, const void *code)
{
    const struct slots *slots = &library->at.slots;
    const char *name = library->call.backend_name(backend);
    struct queue *queue = queue_open(library, backend);
    if (queue) {
        marks_forget(queue);
        queue->is_remote = remote_queues_work(name, code);
        queue->api = launch_api_for(code, name);
        queue->uses_events = !queue->is_remote && (!queue->api || queue->api->is_checked_by_events);
        waits_patch(queue);
    }
    trampoline_patch(backend, slots->copy, on_copy);
    trampoline_patch(backend, slots->upload, on_upload);
    trampoline_patch(backend, slots->download, on_download);
}

/* Returns its compute function's entry, if that was not patched before. */
static struct original *patch(const struct library *library, struct backend *backend)
{
    const struct slots *slots = &library->at.slots;
    forwarded function = backend ? table_function(backend, slots->compute) : NULL;
    struct original *compute = trampoline_claim(function, on_compute);
    if (!compute || function == trampoline_of(compute))
        return NULL;
    forwarded synchronize = table_function(backend, slots->synchronize);
    bool is_cpu = strcmp(library->call.backend_name(backend), "CPU") == 0;
    atomic_store(&compute->synchronize, synchronize);
    atomic_store(&compute->cpu, is_cpu ? library_at((const void *)function) : NULL);
    if (synchronize)
        patch_queue(library, backend, (const void *)function);
    trampoline_patch(backend, slots->compute, on_compute);
    return compute;
}

void backend_table_patch(const struct library *library, struct backend *backend)
{
    patch(library, backend);
}

void backend_table_patch_unscheduled(struct library *library, struct backend *backend)
{
    struct original *compute = patch(library, backend);
    if (!compute)
        return;
    atomic_store(&compute->route.owner, library);
    atomic_store(&compute->begins_runs, true);
}

void backend_table_patch_scheduler(const struct library *library, void *scheduler)
{
    const struct functions *call = &library->call;
    /* Without these, each backend is patched when the scheduler calls its wrapper. */
    if (!scheduler || !call->backend_sched_get_n_backends || !call->backend_sched_get_backend)
        return;
    for (int i = call->backend_sched_get_n_backends(scheduler); i-- > 0;)
        patch(library, call->backend_sched_get_backend(scheduler, i));
}
