/* The ggml symbols that the preload takes over. Each forwards exactly once. A C++ exception may
 * pass through any of them, so none holds anything that run_begin() cannot reclaim. */
#include "drivers/ggml/backend_table.h"
#include "drivers/ggml/copies.h"
#include "drivers/ggml/cpu_call.h"
#include "drivers/ggml/models.h"
#include "drivers/ggml/placement.h"
#include "drivers/ggml/remote.h"
#include "drivers/ggml/serialize.h"
#include "drivers/ggml/steady.h"
#include "drivers/ggml/trampolines.h"
#include "lib/notice.h"
#include "lib/origin.h"

enum { STATUS_FAILED = -1 };

#define CALLER __builtin_return_address(0)

static struct hook node_hook = {"ggml_cpu_extra_compute_forward"};
static struct hook barrier_hook = {"ggml_barrier"};
static struct hook empty_hook = {"ggml_is_empty"};

/* The function that this thread last forwarded to. If it ends by jumping to another hook, that
 * hook seems to have been called by us. */
static THREAD_LOCAL const void *forwarding_to;

static struct route *route_for(struct hook *hook, const void *caller)
{
    struct route *route = hook_route(hook, symbols_is_ours(caller) ? forwarding_to : caller);
    if (route)
        forwarding_to = route->target;
    return route;
}

/* What the first argument of a hook is. */
enum entry { BY_SCHEDULER, BY_BACKEND, BY_CONTEXT };

static uintptr_t on_graph(struct route *route, enum entry entry, uintptr_t frame, void *subject,
                          void *graph, SPARE_PARAMETERS)
{
    if (!route)
        return (uintptr_t)STATUS_FAILED;
    int kept_errno = errno;
    struct run *run = run_begin(route, graph, frame);
    if (run && entry == BY_SCHEDULER)
        run->scheduler = subject;
    if (run_current && run_current->library && !library_is_probing) {
        const struct library *library = library_of(route);
        if (library && entry == BY_SCHEDULER)
            backend_table_patch_scheduler(library, subject);
        if (library && entry == BY_BACKEND)
            backend_table_patch(library, subject);
    }
    errno = kept_errno;
    uintptr_t status = ((forwarded)route->target)(subject, graph, SPARE_ARGUMENTS);
    run_end(run, status);
    return status;
}

#define GRAPH_HOOK(name, entry)                                                                \
    EXPORT uintptr_t name(void *subject, void *graph, SPARE_PARAMETERS);                       \
    uintptr_t name(void *subject, void *graph, SPARE_PARAMETERS)                               \
    {                                                                                          \
        static struct hook hook = {#name};                                                     \
        uintptr_t status =                                                                     \
            on_graph(route_for(&hook, CALLER), entry, FRAME, subject, graph, SPARE_ARGUMENTS); \
        __asm__ volatile(""); /* no tail call: FRAME must stay on the stack */                 \
        return status;                                                                         \
    }

GRAPH_HOOK(ggml_backend_sched_graph_compute, BY_SCHEDULER)
GRAPH_HOOK(ggml_backend_sched_graph_compute_async, BY_SCHEDULER)
GRAPH_HOOK(ggml_backend_graph_compute, BY_BACKEND)
GRAPH_HOOK(ggml_backend_graph_compute_async, BY_BACKEND)
GRAPH_HOOK(ggml_graph_compute_with_ctx, BY_CONTEXT)

#define CHANGE_HOOK(name)                                                                 \
    EXPORT uintptr_t name(void *scheduler, void *graph, SPARE_PARAMETERS);                \
    uintptr_t name(void *scheduler, void *graph, SPARE_PARAMETERS)                        \
    {                                                                                     \
        static struct hook hook = {#name};                                                \
        const struct route *route = route_for(&hook, CALLER);                             \
        steady_note_change();                                                             \
        return route ? ((forwarded)route->target)(scheduler, graph, SPARE_ARGUMENTS) : 0; \
    }

CHANGE_HOOK(ggml_backend_sched_reset)
CHANGE_HOOK(ggml_backend_sched_alloc_graph)
CHANGE_HOOK(ggml_backend_sched_reserve)
CHANGE_HOOK(ggml_backend_sched_free)

EXPORT uintptr_t ggml_backend_buffer_set_usage(void *buffer, void *usage, SPARE_PARAMETERS);
uintptr_t ggml_backend_buffer_set_usage(void *buffer, void *usage, SPARE_PARAMETERS)
{
    static struct hook hook = {"ggml_backend_buffer_set_usage"};
    const struct route *route = route_for(&hook, CALLER);
    if ((int)(uintptr_t)usage == USAGE_WEIGHTS)
        KEEPING_ERRNO(models_note_weights(buffer));
    return route ? ((forwarded)route->target)(buffer, usage, SPARE_ARGUMENTS) : 0;
}

EXPORT uintptr_t ggml_graph_compute(void *graph, void *plan, SPARE_PARAMETERS);
uintptr_t ggml_graph_compute(void *graph, void *plan, SPARE_PARAMETERS)
{
    static struct hook hook = {"ggml_graph_compute"};
    struct route *route = route_for(&hook, CALLER);
    if (!route)
        return (uintptr_t)STATUS_FAILED;
    int kept_errno = errno;
    if (UNLIKELY(!atomic_load(&route->prepared))) {
        /* Look these up for the workers now: this thread may hold the dynamic linker's lock. */
        hook_route(&node_hook, route->target);
        hook_route(&barrier_hook, route->target);
        hook_route(&empty_hook, route->target);
        atomic_store(&route->prepared, true);
    }

    /* A custom operation can compute a graph of its own. */
    struct worker outer = cpu_worker;
    cpu_worker.pass = NULL;
    struct run *run = run_begin(route, graph, FRAME);
    struct run *split = run_begin_split(NULL, graph, false);
    struct cpu_call call = {0};
    library_compute_was_hooked = true;
    bool is_watched = run_current && run_current->in_split && !library_is_probing;
    bool cuts = is_watched && serialize_wants_cpu_call(run_current, graph);
    if (is_watched && !cuts)
        cpu_call_begin(&call, library_of(route), graph, plan);
    static atomic_bool told;
    if (run && run->library && !atomic_load(&told) && !atomic_exchange(&told, true))
        notice_add(
            NOTICE_INFO,
            "calls of ggml's CPU code with no scheduler that can be hooked: if the program also "
            "uses other devices, they are not seen, and each of its CPU splits is a graph");
    errno = kept_errno;

    uintptr_t status = cuts ? serialize_cpu_call(run_current, route, graph, plan, SPARE_ARGUMENTS)
                            : ((forwarded)route->target)(graph, plan, SPARE_ARGUMENTS);

    KEEPING_ERRNO(cpu_call_end(&call));
    run_end_split(split);
    run_end(run, status);
    cpu_worker = outer;
    return status;
}

EXPORT uintptr_t ggml_backend_tensor_copy(void *source, void *target, SPARE_PARAMETERS);
uintptr_t ggml_backend_tensor_copy(void *source, void *target, SPARE_PARAMETERS)
{
    static struct hook hook = {"ggml_backend_tensor_copy"};
    struct route *route = route_for(&hook, CALLER);
    if (!route)
        return 0;
    const struct run *watched = run_between_steps();
    /* A copy within one server is no read, but it too waits for the work there. */
    if (watched && !placement_is_host_memory(watched->library, target))
        KEEPING_ERRNO(remote_await_work(watched->library, source));
    struct run *run =
        copies_begin((struct copy_call){.source = source, .target = target, .bytes = ABSENT});
    uintptr_t result = ((forwarded)route->target)(source, target, SPARE_ARGUMENTS);
    copies_end(run, COPY_DONE);
    return result;
}

/* Its last two arguments are an offset and a size. Where the backend queues it, its table tells. */
EXPORT uintptr_t ggml_backend_tensor_set_async(void *backend, void *target, SPARE_PARAMETERS);
uintptr_t ggml_backend_tensor_set_async(void *backend, void *target, SPARE_PARAMETERS)
{
    static struct hook hook = {"ggml_backend_tensor_set_async"};
    struct route *route = route_for(&hook, CALLER);
    if (!route)
        return 0;
    const struct run *watched = run_between_steps();
    bool blocks = watched && !table_function(backend, watched->library->at.slots.upload);
    struct run *run =
        blocks ? copies_begin((struct copy_call){.target = target, .bytes = e}) : NULL;
    uintptr_t result = ((forwarded)route->target)(backend, target, SPARE_ARGUMENTS);
    copies_end(run, COPY_DONE);
    return result;
}

/* The two hooks that run for each node are a jump and little more while nothing is recorded. The
 * rest is in functions of its own, so that they need no frame. */
typedef bool (*node_function)(const void *parameters, const struct tensor *node);
typedef void (*barrier_function)(void *pool);

static __attribute__((noinline)) bool on_node(const void *parameters, const struct tensor *node,
                                              const void *caller)
{
    const struct route *route = hook_route(&node_hook, caller);
    cpu_on_node(parameters, node);
    return route && ((node_function)route->target)(parameters, node);
}

EXPORT bool ggml_cpu_extra_compute_forward(const void *parameters, const struct tensor *node);
bool ggml_cpu_extra_compute_forward(const void *parameters, const struct tensor *node)
{
    const struct route *route = hook_known_route(&node_hook, CALLER);
    return route && !cpu_is_watched() ? ((node_function)route->target)(parameters, node)
                                      : on_node(parameters, node, CALLER);
}

static __attribute__((noinline)) void on_first_barrier(void *pool, const void *caller)
{
    const struct route *route = hook_resolve(&barrier_hook, caller);
    if (route)
        cpu_on_barrier(pool, (barrier_function)route->target);
}

EXPORT void ggml_barrier(void *pool);
void ggml_barrier(void *pool)
{
    const struct route *route = hook_known_route(&barrier_hook, CALLER);
    if (UNLIKELY(!route))
        on_first_barrier(pool, CALLER);
    else if (cpu_is_watched())
        cpu_on_barrier(pool, (barrier_function)route->target);
    else
        ((barrier_function)route->target)(pool);
}

typedef bool (*tensor_question)(const struct tensor *tensor);

static __attribute__((noinline)) bool on_is_empty(const struct tensor *tensor, const void *caller)
{
    const struct route *route = hook_route(&empty_hook, caller);
    if (cpu_worker.awaits_start)
        cpu_on_next_node();
    if (node_tracker_run)
        KEEPING_ERRNO(node_tracker_step(node_tracker_run, tensor, route));
    return route && ((tensor_question)route->target)(tensor);
}

EXPORT bool ggml_is_empty(const struct tensor *tensor);
bool ggml_is_empty(const struct tensor *tensor)
{
    const struct route *route = hook_known_route(&empty_hook, CALLER);
    return route && !node_tracker_run && !cpu_worker.awaits_start
               ? ((tensor_question)route->target)(tensor)
               : on_is_empty(tensor, CALLER);
}

/* The operations of the CLBlast backend, until June 2024. The third argument is the node. */
#define CLBLAST_HOOK(name)                                                                \
    EXPORT uintptr_t name(void *a, void *b, SPARE_PARAMETERS);                            \
    uintptr_t name(void *a, void *b, SPARE_PARAMETERS)                                    \
    {                                                                                     \
        static struct hook hook = {#name};                                                \
        const struct route *route = route_for(&hook, CALLER);                             \
        node_tracker_find((const struct tensor *)c);                                      \
        uintptr_t result = route ? ((forwarded)route->target)(a, b, SPARE_ARGUMENTS) : 0; \
        origin_current.run = 0;                                                           \
        return result;                                                                    \
    }

CLBLAST_HOOK(ggml_cl_add)
CLBLAST_HOOK(ggml_cl_mul)
CLBLAST_HOOK(ggml_cl_mul_mat)
