/* An executor runs its graph in the virtual function executeImpl, and tells a list of observers of
 * each job. The driver hooks that function, and adds an observer for the one run. */
#include "drivers/onert/graph.h"
#include "lib/cxx/classes.h"
#include "lib/cxx/probe.h"
#include "lib/device/handles.h"
#include "lib/notice.h"
#include "lib/process/lookup.h"
#include "lib/session.h"

enum { SLOT_DELETE = 1, OBSERVERS_MAX = 16 };

/* libstdc++'s list, whose head has the count where a node has its value. */
struct list_node {
    struct list_node *next, *previous;
    uintptr_t value;
};

struct observer {
    void *const *vtable;
    struct recording *run;
    uint32_t thread;
    atomic_size_t
        jobs; /* Those that have begun. Under the Parallel executor, several threads have some. */
};

struct executor_class {
    struct handle handle; /* It is keyed by the vtable. */
    void *execute;
    void (*delete)(void *executor);
    void *(*new)(size_t bytes, const void *no_throw); /* The runtime deletes the list's nodes. */
};

struct known_executor {
    struct handle handle;
    struct graph *graph; /* NULL if it cannot be recorded. */
};

static struct handle_table classes, executors;

static void report_unseen(const char *reason)
{
    session_epoch();
    notice_add_unseen("Use onert 0.1 or later, as pip has it.",
                      "onert is in use, and is not captured: %s", reason);
}

static struct operation *operation_of(const struct observer *observer, uint32_t number)
{
    struct graph *graph = (struct graph *)observer->run->graph;
    return number < graph->operations.count && graph->operations.items[number].op
               ? &graph->operations.items[number]
               : NULL;
}

/* A job on another thread can hold runs too. Only the builtin backend has such jobs, so they come
 * one at a time. */
static void on_job_begin(struct observer *observer, void *executor, uintptr_t subgraph,
                         uint32_t number, const void *backend)
{
    (void)executor, (void)subgraph;
    struct recording *run = observer->run;
    struct operation *operation = operation_of(observer, number);
    if (!operation || recording_has_done(run, number))
        return;
    operation->backend = backend;
    size_t place = atomic_fetch_add(&observer->jobs, 1);
    run->order[place] = number;
    if (operation->holds_graphs)
        run->step = number;
    recording_current = run;
    run->ticks[number] = clock_ticks();
}

static void on_job_end(struct observer *observer, void *executor, uintptr_t subgraph,
                       uint32_t number)
{
    (void)executor, (void)subgraph;
    struct recording *run = observer->run;
    const struct graph *graph = (const struct graph *)run->graph;
    const struct operation *operation = operation_of(observer, number);
    if (!operation)
        return;
    run->ticks[number] = recording_ticks_between(run->ticks[number], clock_ticks());
    for (size_t i = 0; i < operation->output_count; i++) {
        size_t output = (size_t)graph->arguments.items[operation->first_operand + i];
        tensor_read_shape(&graph->tensors[output], run, output);
    }
    if (observer->thread != session_thread())
        recording_current = NULL;
}

static void ignore(void)
{
}

/* The first and the last are for the beginning and the end of a subgraph. */
static void *const observer_functions[] = {(void *)ignore, (void *)on_job_begin, (void *)on_job_end,
                                           (void *)ignore};

static bool is_list(const struct list_node *head)
{
    const struct list_node *node = head;
    for (size_t i = 0; i <= head->value && i < OBSERVERS_MAX && node; i++)
        node = probe_word(node, 0);
    return node == head && probe_word(head->previous, 0) == head;
}

/* An executor has one run at a time. */
static struct graph *graph_of(const void *executor, const struct list_node *observers)
{
    struct known_executor *known = handle_find(&executors, executor);
    if (known || !(known = handle_claim(&executors, executor, sizeof *known)))
        return known ? known->graph : NULL;
    known->graph = is_list(observers) ? graph_new(executor) : NULL;
    handle_publish(&known->handle, executor);
    if (!known->graph)
        report_unseen("the objects of this build are not laid out as expected");
    return known->graph;
}

static void add_observer(struct list_node *head, struct list_node *node,
                         const struct observer *observer)
{
    *node =
        (struct list_node){.next = head, .previous = head->previous, .value = (uintptr_t)observer};
    head->previous->next = node;
    head->previous = node;
    head->value++;
}

static void on_execute(void *executor, struct list_node *observers)
{
    const struct executor_class *class = handle_find(&classes, object_word(executor, 0));
    struct graph *graph = NULL;
    if (!session_epoch())
        rings_lose(LOSS_NO_DAEMON);
    else if (session_wants(RUNTIME_ONERT))
        KEEPING_ERRNO(graph = graph_of(executor, observers));
    struct recording *run = graph ? recording_begin(&graph->recorded) : NULL;
    struct observer observer = {
        .vtable = observer_functions, .run = run, .thread = session_thread()};
    struct list_node *node = run && run->is_timed ? class->new (sizeof *node, &observer) : NULL;
    if (!node) {
        if (run)
            recording_end(run);
        ((void (*)(void *, void *)) class->execute)(executor, observers);
        return;
    }
    add_observer(observers, node, &observer);
    for (size_t i = 0; i < graph->leaves.count; i++)
        tensor_read_shape(&graph->tensors[graph->leaves.items[i]], run, graph->leaves.items[i]);
    run->is_in_step = true;
    recording_call(executor, observers, NULL, NULL, class->execute);
    run->last_ticks = clock_ticks();
    run->done = atomic_load(&observer.jobs);
    recording_end(run);
}

static void on_delete(void *executor)
{
    const struct executor_class *class = handle_find(&classes, object_word(executor, 0));
    struct known_executor *known = handle_find(&executors, executor);
    if (known) {
        recorded_graph_release(known->graph ? &known->graph->recorded : NULL);
        handle_drop(&known->handle);
    }
    class->delete (executor);
}

/* Whether the observers' functions have the slots that ours have. */
static bool observes_as_expected(const struct relocated_data *data)
{
    struct vtables found = classes_find(data, "N5onert4exec15TracingObserverE");
    bool is_expected = found.count && class_find_slot(found.items, "14handleJobBeginE") == 1 &&
                       class_find_slot(found.items, "12handleJobEndE") == 2 &&
                       class_find_slot(found.items, "17handleSubgraphEndE") == 3;
    free(found.items);
    return is_expected;
}

static bool patch(const struct relocated_data *data, void **vtable, void *new)
{
    if (symbols_is_ours(vtable[SLOT_DELETE]))
        return true;
    int slot = class_find_slot(&vtable, "11executeImplE");
    struct executor_class *class = slot < 0 ? NULL : handle_find(&classes, vtable);
    if (slot < 0 || !new || (!class && !(class = handle_claim(&classes, vtable, sizeof *class))) ||
        !relocated_data_open(data))
        return false;
    class->execute = vtable[slot];
    class->delete = vtable[SLOT_DELETE];
    class->new = new;
    handle_publish(&class->handle, vtable);
    vtable_set(vtable, SLOT_DELETE, (void *)on_delete);
    vtable_set(vtable, slot, (void *)on_execute);
    relocated_data_close(data);
    return true;
}

static bool patch_library(const void *address)
{
    struct relocated_data data;
    if (!relocated_data_of(address, &data) || !observes_as_expected(&data))
        return false;
    struct vtables found = classes_find(&data, "N5onert4exec12ExecutorBaseE");
    bool is_patched = false;
    for (size_t i = 0; i < found.count; i++)
        is_patched |=
            patch(&data, found.items[i], symbols_find_for(address, "_ZnwmRKSt9nothrow_t"));
    free(found.items);
    return is_patched;
}

void *onert_found(void *function)
{
    bool is_patched = false;
    const char *path;
    const void *address;
    for (size_t place = 0; (address = symbols_object_at(place, &path)); place++)
        is_patched |= strstr(path, "libonert_core") && patch_library(address);
    if (!is_patched)
        report_unseen("this build has no executors of the usual kind");
    return function;
}
