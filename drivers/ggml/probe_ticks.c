/* Finds how the abort callback can be reached, by computing the probe's graph on this thread alone
 * and counting its ticks. The plan names its thread pool since August 2024; from then on the
 * callback is called by the first thread, after each node. */
#include "drivers/ggml/library.h"

static bool count_tick(void *ticks)
{
    ++*(size_t *)ticks;
    return false;
}

static bool ticks_by_plan(const struct library *library, struct cgraph *graph, void *work,
                          size_t work_bytes)
{
    const struct functions *call = &library->call;
    /* Given a thread count, the planner only stores the pool. */
    if (!call->graph_plan || !call->graph_compute ||
        call->graph_plan(graph, 1, work).plan.threadpool != work)
        return false;

    size_t ticks = 0;
    struct cplan_with_room planned = call->graph_plan(graph, 1, NULL);
    if (planned.plan.n_threads != 1 || planned.plan.work_size > work_bytes ||
        planned.plan.abort_callback || planned.plan.abort_callback_data)
        return false;
    planned.plan.work_data = work;
    planned.plan.abort_callback = count_tick;
    planned.plan.abort_callback_data = &ticks;
    call->graph_compute(graph, &planned.plan);
    return ticks == graph_nodes(library, graph).count;
}

/* A backend has no getter for its callback, but the plans that it makes start with a copy. */
static bool ticks_by_backend_only(const struct library *library, struct cgraph *graph)
{
    const struct functions *call = &library->call;
    if (!call->backend_cpu_init || !call->backend_cpu_set_n_threads ||
        !call->backend_cpu_set_abort_callback || !call->backend_graph_plan_create ||
        !call->backend_graph_plan_free || !call->backend_free || !call->backend_graph_compute_async)
        return false;
    struct backend *backend = call->backend_cpu_init();
    if (!backend)
        return false;
    size_t ticks = 0;
    call->backend_cpu_set_n_threads(backend, 1);
    call->backend_cpu_set_abort_callback(backend, count_tick, &ticks);
    library_compute_was_hooked = false;
    call->backend_graph_compute_async(backend, graph, 0, 0, 0, 0);

    struct cplan *plan =
        library_compute_was_hooked ? NULL : call->backend_graph_plan_create(backend, graph);
    bool shows_callback =
        plan && plan->abort_callback == count_tick && plan->abort_callback_data == &ticks;
    if (plan)
        call->backend_graph_plan_free(backend, plan);
    call->backend_free(backend);
    return shows_callback && ticks == graph_nodes(library, graph).count;
}

void probe_ticks(struct library *library, struct cgraph *graph, void *work, size_t work_bytes)
{
    library->at.plan_has_tick = ticks_by_plan(library, graph, work, work_bytes);
    library->at.ticks_by_backend =
        library->at.plan_has_tick && ticks_by_backend_only(library, graph);
}
