/* Records the runs of a runtime that tells only of its steps: calls that each compute a node, or a
 * split. A graph is described at the end of its first whole run, when its order and its shapes are
 * known. Runs of one graph can go on in several threads, and a step can hold runs of other graphs.
 *
 * A driver's hook does this:
 *
 *     struct recording *run = recording_between_steps(), or else recording_begin(graph);
 *     recording_enter(run, step);
 *     result = recording_call(..., the real function);
 *     recording_leave(run, step);
 *     recording_set_shape(run, ...);
 *     recording_end_if_whole(run);
 *
 * All of these keep errno. */
#pragma once

#include "lib/clock.h"
#include "lib/graph/description.h"

struct recording;
struct recorded_graph;

struct recorded_runtime {
    enum runtime runtime;
    const char *name;
    /* Adds the operands, and then the nodes with recording_add_node(). False if the runtime's graph
     * is not as expected. */
    bool (*describe)(struct recording *run, struct description *description);
    void (*free)(struct recorded_graph *graph);
};

/* Where a step's time goes. */
struct recorded_step {
    uint32_t node, split; /* The first is NO_NODE for a step that computes several. */
};
#define NO_NODE UINT32_MAX

/* It is the first member of the driver's own graph, which sets the first group. */
struct recorded_graph {
    const struct recorded_runtime *runtime;
    const char *model;
    size_t step_count;   /* Steps are numbered below this. */
    size_t steps_in_run; /* So many of them make a run. */
    size_t operand_count, extra_bytes;

    _Atomic(struct description *) description; /* NULL until then. */
    atomic_bool is_given_up;
    uint32_t *order; /* The steps of that run. */
    struct recorded_step *steps;
    atomic_uint references;
    struct lock lock, describing;
    struct recording *spare; /* Under the first. */
};

enum { RECORDING_DIMENSIONS = 6 };

/* The ticks of a step that has been done, and whose time is not that of its work. */
#define RECORDING_UNTIMED (ABSENT - 1)

struct recording {
    struct recorded_graph *graph;
    struct recording *outer; /* The run that it is within; or the next spare one. */
    bool is_timed;           /* Else it is only counted. */
    bool is_in_step;
    uint32_t step; /* The one that it is in. */
    atomic_bool has_new_shapes;
    size_t done;
    uint32_t *order;     /* Its steps so far. */
    uint64_t *ticks;     /* By step: its start while it lasts, and then its length. */
    uint64_t last_ticks; /* When the latest step ended. */
    struct clock_mark start;
    struct graphtap_shape
        *shapes; /* By operand. Its `operand` is negative until it has been set. */
    uint64_t (*dimensions)[RECORDING_DIMENSIONS];
    ARRAY_OF(uint64_t) times_ns;
    ARRAY_OF(uint64_t) kernel_ns; /* The driver adds a time for each kernel, or none. */
    ARRAY_OF(struct inner_graph {
        uint32_t step;
        struct recorded_graph *graph;
    })
    inner_graphs;
    void *extra; /* For the driver. It starts as zeroes, and passes from run to run. */
};

/* This thread's innermost. */
extern THREAD_LOCAL struct recording *recording_current;

/* The graph has one reference then. */
static inline void recorded_graph_init(struct recorded_graph *graph)
{
    atomic_init(&graph->references, 1);
}
void recorded_graph_release(struct recorded_graph *graph);

static inline bool recorded_graph_is_described(const struct recorded_graph *graph)
{
    /* Pairs with the store in describe(), so `order` can be read. */
    return atomic_load_explicit(&graph->description, memory_order_acquire);
}

/* The thread's run that is between two steps; or NULL. */
static inline struct recording *recording_between_steps(void)
{
    return recording_current && !recording_current->is_in_step ? recording_current : NULL;
}

static inline bool recording_has_done(const struct recording *run, size_t step)
{
    return run->ticks[step] != ABSENT;
}

/* Ends any run of this thread that was given up between two steps. NULL if nothing is recorded. */
struct recording *recording_begin(struct recorded_graph *graph);
void recording_end(struct recording *run);

/* For a run whose latest step has returned an error. Its graph is not described from it. */
static inline void recording_fail(struct recording *run)
{
    run->done -= !recorded_graph_is_described(run->graph);
    recording_end(run);
}

static inline void recording_end_if_whole(struct recording *run)
{
    if (run->done == run->graph->steps_in_run)
        recording_end(run);
}

/* The step must not have been done. */
static inline void recording_enter(struct recording *run, size_t step)
{
    run->is_in_step = true;
    run->order[run->done] = run->step = (uint32_t)step;
    run->ticks[step] = run->is_timed ? clock_ticks() : 0;
}

/* Ends the runs within this one that were given up. */
void recording_end_inner(struct recording *run);

static inline uint64_t recording_ticks_between(uint64_t start, uint64_t end)
{
    return end > start ? end - start
                       : 0; /* A thread that moves to another CPU can read an earlier time. */
}

static inline void recording_leave(struct recording *run, size_t step)
{
    run->last_ticks = run->is_timed ? clock_ticks() : 0;
    run->ticks[step] = recording_ticks_between(run->ticks[step], run->last_ticks);
    if (UNLIKELY(recording_current != run))
        recording_end_inner(run);
    run->is_in_step = false;
    run->done++;
}

/* Calls the function with the four arguments. If an exception leaves it, the thread's innermost run
 * that is in a step ends there. */
uintptr_t recording_call(void *a, const void *b, const void *c, void *d, void *function);
void recording_note_exception(void);

/* The dimensions come outermost first, as these runtimes have them, in integers of `width` bytes.
 * No dimensions and ABSENT bytes make the shape unknown. */
void recording_change_shape(struct recording *run, size_t operand, const void *dimensions,
                            size_t width, size_t rank, uint64_t bytes);

static inline uint64_t recording_dimension(const void *dimensions, size_t width, size_t index)
{
    return width == sizeof(int32_t) ? (uint64_t)((const int32_t *)dimensions)[index]
                                    : ((const uint64_t *)dimensions)[index];
}

static inline void recording_set_shape(struct recording *run, size_t operand,
                                       const void *dimensions, size_t width, size_t rank,
                                       uint64_t bytes)
{
    const struct graphtap_shape *known = &run->shapes[operand];
    bool is_same = known->operand >= 0 && known->dimensions == rank && known->bytes == bytes;
    for (size_t i = 0; is_same && i < rank; i++)
        is_same = known->shape[rank - 1 - i] == recording_dimension(dimensions, width, i);
    if (UNLIKELY(!is_same))
        recording_change_shape(run, operand, dimensions, width, rank, bytes);
}

/* For `describe`. The operand gets the run's shape. */
bool recording_add_operand(const struct recording *run, struct description *description,
                           size_t operand, struct described_operand described);
/* The graphs that ran within the step become further inputs. With `is_whole_step` false, the node
 * is one of several that the step computes. */
bool recording_add_node(const struct recording *run, struct description *description, size_t step,
                        bool is_whole_step, struct described_node node);
