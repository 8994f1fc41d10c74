#include "drivers/ggml/cpu_call.h"

#include "lib/session.h"

void cpu_call_begin(struct cpu_call *call, struct library *library, const struct cgraph *graph,
                    struct cplan *plan)
{
    struct run *run = run_current;
    *call = (struct cpu_call){NULL, library};
    if (!library || !plan || run->pass->plan || !run_locate(run, graph, &call->first, &call->count))
        return;
    struct split *split = run_last_split(run);
    split->cpu = library;
    /* A piece of a split is planned for only as many threads as it can use. */
    if (split->threads == ABSENT || (uint64_t)plan->n_threads > split->threads)
        split->threads = (uint64_t)plan->n_threads;
    if (library->at.plan_has_tick && run_node_times(run) &&
        cpu_pass_begin(run->pass, library, plan, call->count))
        call->run = run;
}

void cpu_call_end(const struct cpu_call *call)
{
    struct run *run = call->run;
    if (!run || run != run_current)
        return;
    struct cpu_pass *pass = run->pass;
    cpu_pass_end(pass);
    if (pass->threads && pass->threads < pass->thread_limit) /* OpenMP or the pool gave fewer */
        run_last_split(run)->threads = pass->threads;

    struct collection collection = {
        .library = call->library,
        .nodes = {run->nodes.items + call->first, call->count},
        .first_node = call->first,
        .times = run->times.items + call->first,
        .thread_times = atomic_load(&session_times_threads) ? &run->thread_times : NULL,
    };
    run_last_split(run)->checksum += cpu_pass_collect(pass, &collection);
}

uintptr_t cpu_call_by_backend(struct library *library, forwarded compute, struct backend *backend,
                              void *graph, SPARE_PARAMETERS)
{
    const struct functions *ggml = &library->call;
    int kept_errno = errno;
    struct cplan plan = {0}, *made = ggml->backend_graph_plan_create(backend, graph);
    struct cpu_call call = {0};
    if (made) {
        plan = *made;
        ggml->backend_graph_plan_free(backend, made);
        cpu_call_begin(&call, library, graph, &plan);
    }
    if (call.run)
        ggml->backend_cpu_set_abort_callback(backend, plan.abort_callback,
                                             plan.abort_callback_data);
    errno = kept_errno;

    uintptr_t status = compute(backend, graph, SPARE_ARGUMENTS);

    KEEPING_ERRNO(cpu_call_end(&call));
    if (call.run) /* the plan has the program's own callback again */
        ggml->backend_cpu_set_abort_callback(backend, plan.abort_callback,
                                             plan.abort_callback_data);
    return status;
}
