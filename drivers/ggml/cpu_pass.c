/* The part of a CPU pass that runs for every node on every thread. */
#include "drivers/ggml/cpu_pass.h"

#include "lib/clock.h"
#include "lib/cpus.h"
#include "lib/session.h"

/* The start of ggml_compute_params since the node hook exists. Under another layout no worker
 * finds its pass, and the split is timed as a whole. */
struct parameters {
    int thread, threads;
    size_t work_size;
    void *work_data;
    void *pool;
};

enum { PHASES_AHEAD = 8 };

THREAD_LOCAL struct worker cpu_worker;

static struct cpu_pass passes[PASSES_MAX];
_Atomic uint64_t cpu_active_passes;

struct cpu_pass *cpu_pass_at(unsigned index)
{
    passes[index].index = index;
    return &passes[index];
}

static bool is_current(const struct worker *worker)
{
    return worker->pass && atomic_load_explicit(&worker->pass->generation, memory_order_relaxed) ==
                               worker->generation;
}

static void join(struct cpu_pass *pass, size_t thread, void *pool)
{
    uint64_t generation = atomic_load_explicit(&pass->generation, memory_order_relaxed);
    pass->lanes[thread] = (struct lane){.generation = generation, .thread = session_thread()};
    cpu_worker = (struct worker){
        .pass = pass,
        .generation = generation,
        .key = atomic_load_explicit(&pass->key, memory_order_relaxed),
        .pool = pool,
        .lane = &pass->lanes[thread],
        .phases = pass->phases + thread * pass->phase_capacity,
        .resumed_ticks = clock_ticks(),
        .is_caller = thread == 0,
    };
}

/* Two passes cannot share work memory, so it tells a worker which is its own. */
static void find_pass(const struct parameters *parameters)
{
    /* ggml's own hand-over of the graph orders the rest of the pass before this. */
    uint64_t active = atomic_load_explicit(&cpu_active_passes, memory_order_acquire);
    for (; active && parameters->thread > 0; active &= active - 1) {
        struct cpu_pass *pass = &passes[__builtin_ctzll(active)];
        if (atomic_load_explicit(&pass->key, memory_order_relaxed) == parameters->work_data &&
            (size_t)parameters->thread < pass->thread_limit) {
            cpus_note_worker();
            join(pass, (size_t)parameters->thread, parameters->pool);
            return;
        }
    }
}

static void close_stride(struct cpu_pass *pass, uint64_t end_ticks)
{
    __builtin_prefetch(pass->strides.items + pass->strides.count + PHASES_AHEAD, 1);
    if (LIKELY(pass->strides.count < pass->strides.capacity))
        pass->strides.items[pass->strides.count++] =
            (struct stride){pass->node, end_ticks, pass->lanes[0].count};
    pass->node = NULL;
    pass->ticked = false;
}

static void start_node(struct worker *worker, const struct parameters *parameters,
                       const struct tensor *node)
{
    struct cpu_pass *pass = worker->pass;
    if (UNLIKELY(pass->ticked)) /* this build's closing barrier is inlined */
        close_stride(pass, clock_ticks());
    if (UNLIKELY(!pass->threads)) {
        pass->threads = (size_t)parameters->threads;
        if (!pass->strides.count) /* leave out the waking of the pool */
            pass->start_ticks = worker->resumed_ticks = clock_ticks();
    }
    pass->node = node;
    pass->checksum = tensor_checksum(pass->library, node, pass->checksum);
    if (pass->last_started)
        pass->checksum += tensor_name_checksum(pass->library, pass->last_started);
    pass->last_started = node;
    tensor_prefetch((const void *)tensor_name(pass->library, node), sizeof(uint64_t[4]) - 1);
}

void cpu_on_node(const void *raw_parameters, const struct tensor *node)
{
    const struct parameters *parameters = raw_parameters;
    struct worker *worker = &cpu_worker;
    if (UNLIKELY(!is_current(worker) || worker->key != parameters->work_data))
        find_pass(parameters);
    else if (worker->is_caller)
        start_node(worker, parameters, node);
}

void cpu_on_next_node(void)
{
    struct cpu_pass *pass = cpu_worker.pass;
    cpu_worker.awaits_start = false;
    if (is_current(&cpu_worker) && pass->ticked) {
        pass->next_nodes_seen = true;
        close_stride(pass, clock_ticks());
    }
}

static void prefetch_for_writing(const void *address)
{
#ifdef __x86_64__
    __asm__("prefetchw (%0)"
            :
            : "r"(address)); /* the builtin only reads, unless -march says more */
#else
    __builtin_prefetch(address, 1);
#endif
}

void cpu_on_barrier(void *pool, void (*barrier)(void *pool))
{
    struct worker *worker = &cpu_worker;
    if (!is_current(worker) || (worker->pool != pool && !worker->is_caller)) {
        barrier(pool);
        return;
    }
    struct cpu_pass *pass = worker->pass;
    size_t count = worker->lane->count++;
    if (LIKELY(count < pass->phase_capacity))
        worker->phases[count] = (struct phase){worker->resumed_ticks, clock_ticks()};

    barrier(pool);

    worker->resumed_ticks = clock_ticks();
    /* The calling thread read these lines last. Owning them again would hold up the next barrier.
     */
    prefetch_for_writing(worker->phases + count + PHASES_AHEAD);
    if (worker->is_caller && pass->ticked) {
        pass->barriers_seen = true;
        close_stride(pass, worker->resumed_ticks);
    }
}

static bool on_tick(void *data)
{
    struct cpu_pass *pass = data;
    if (cpu_worker.pass == pass && is_current(&cpu_worker)) {
        if (UNLIKELY(pass->ticked))
            close_stride(pass, pass->tick_ticks);
        if (!pass->barriers_seen)
            pass->tick_ticks = clock_ticks();
        pass->ticked = true;
        cpu_worker.awaits_start = !pass->barriers_seen && !pass->threads;
    }
    if (pass->saved.abort_callback && pass->saved.abort_callback(pass->saved.abort_callback_data))
        return pass->aborted = true;
    return false;
}

static bool reserve(struct cpu_pass *pass, size_t threads, size_t node_count)
{
    /* Most nodes have one barrier and matrix products two; a pass that needs more asks for them.
     * The count is rounded so that threads share no cache line but at its ends. */
    size_t phases = 2 * node_count + 16;
    phases = ((phases > pass->phases_needed ? phases : pass->phases_needed) | 7) + 1;
    if (threads > pass->lane_capacity) {
        struct lane *lanes = aligned_alloc(alignof(struct lane), threads * sizeof *lanes);
        if (!lanes)
            return false;
        free(pass->lanes);
        pass->lanes = memset(lanes, 0, threads * sizeof *lanes);
        pass->lane_capacity = threads;
    }
    if (!ARRAY_RESERVE(pass->strides, node_count) || !ARRAY_RESERVE(pass->busy_ticks, threads) ||
        !ARRAY_RESERVE(pass->phase_memory, threads * phases))
        return false;
    pass->phases = pass->phase_memory.items;
    pass->phase_capacity = phases;
    pass->thread_limit = threads;
    return true;
}

bool cpu_pass_begin(struct cpu_pass *pass, const struct library *library, struct cplan *plan,
                    size_t node_count)
{
    /* A plan that still has our callback was left by an exception, or is in use elsewhere. */
    if (plan->abort_callback == on_tick || plan->n_threads < 1 || plan->n_threads > THREADS_MAX ||
        !reserve(pass, (size_t)plan->n_threads, node_count))
        return false;
    pass->plan = plan;
    pass->saved = *plan;
    pass->library = library;
    pass->checksum = 0;
    pass->last_started = NULL;
    if (!plan->work_size)
        plan->work_data = pass; /* never used, but unique */
    plan->abort_callback = on_tick;
    plan->abort_callback_data = pass;

    pass->strides.count = pass->threads = 0;
    pass->node = NULL;
    pass->ticked = pass->barriers_seen = pass->next_nodes_seen = pass->aborted = false;
    atomic_store_explicit(&pass->key, plan->work_data, memory_order_relaxed);
    atomic_fetch_add_explicit(&pass->generation, 1, memory_order_relaxed);
    /* Pairs with the acquire in find_pass(). */
    atomic_fetch_or_explicit(&cpu_active_passes, 1ULL << pass->index, memory_order_release);
    join(pass, 0, NULL);
    pass->start_ticks = cpu_worker.resumed_ticks;
    return true;
}

void cpu_pass_abandon(struct cpu_pass *pass)
{
    if (!pass->plan)
        return;
    pass->plan = NULL;
    atomic_fetch_and(&cpu_active_passes, ~(1ULL << pass->index));
    atomic_store_explicit(&pass->key, NULL, memory_order_relaxed);
    atomic_fetch_add(&pass->generation, 1);
}

void cpu_pass_end(struct cpu_pass *pass)
{
    if (!pass->plan)
        return;
    if (pass->ticked)
        close_stride(pass, clock_ticks());
    if (pass->last_started)
        pass->checksum += tensor_name_checksum(pass->library, pass->last_started);
    pass->plan->work_data = pass->saved.work_data;
    pass->plan->abort_callback = pass->saved.abort_callback;
    pass->plan->abort_callback_data = pass->saved.abort_callback_data;
    if (pass->lanes[0].count > pass->phase_capacity)
        pass->phases_needed = pass->lanes[0].count;
    cpu_pass_abandon(pass);
}
