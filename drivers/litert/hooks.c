/* Each subgraph has a memory planner, which is told whenever its plan may have changed, whichever
 * API the program uses and whenever it adds a delegate. The driver hooks that class, and from there
 * the `invoke` function of each planned node. It adds no delegate, and changes no plan. */
#include "drivers/litert/thunks.h"
#include "drivers/litert/xnnpack.h"
#include "lib/cxx/probe.h"
#include "lib/device/handles.h"
#include "lib/notice.h"
#include "lib/process/lookup.h"
#include "lib/session.h"

/* Of tflite::MemoryPlanner: its deleting destructor, ResetAllocations and PlanAllocations. */
enum { SLOT_DELETE = 1, SLOT_RESET = 2, SLOT_PLAN = 4 };

struct known_context {
    struct handle handle;
    struct subgraph *subgraph; /* NULL if it cannot be recorded. */
};

static struct handle_table contexts;

static void report_unseen(const char *reason)
{
    session_epoch();
    notice_add_unseen("Use LiteRT 1.0 or later, as pip has it.",
                      "LiteRT is in use, and is not captured: %s", reason);
}

static __attribute__((noinline)) struct recording *find_run(const struct context *context,
                                                            const struct node *node, size_t *place)
{
    const struct known_context *known = handle_find(&contexts, context);
    struct subgraph *subgraph = known ? known->subgraph : NULL;
    if (!subgraph || !subgraph->graph.steps_in_run)
        return NULL;
    if (subgraph->steps[ *place = subgraph->first_hooked].node == node) {
        struct recording *run = recording_begin(&subgraph->graph);
        subgraph->wants_kernels = run && xnnpack_wants_kernels(run);
        return run;
    }
    struct recording *run = recording_between_steps();
    for (*place = 0; run && run->graph == &subgraph->graph && *place < subgraph->plan.step_count;
         ++*place)
        if (subgraph->steps[*place].node == node)
            return recording_has_done(run, *place) ? NULL : run;
    return NULL;
}

static uintptr_t on_invoke(void *context, void *node, void *unused, void *original)
{
    struct recording *run = recording_between_steps();
    size_t place = run ? run->done : 0;
    bool is_expected = run && run->graph->runtime == &subgraph_runtime &&
                       subgraph_of_run(run)->steps[place].node == node &&
                       !recording_has_done(run, place);
    if (UNLIKELY(!is_expected) && !(run = find_run(context, node, &place)))
        return ((uintptr_t(*)(void *, void *))original)(context, node);
    const struct subgraph *subgraph = subgraph_of_run(run);
    bool has_kernels = subgraph->wants_kernels && subgraph->steps[place].has_kernels;
    if (has_kernels)
        xnnpack_begin_kernels(context);
    recording_enter(run, place);
    uintptr_t status = recording_call(context, node, unused, NULL, original);
    recording_leave(run, place);
    if (has_kernels)
        xnnpack_end_kernels(context);
    if (UNLIKELY((int)status)) {
        recording_fail(run);
        return status;
    }
    if (run->is_timed) {
        subgraph_read_shapes(run, place);
        xnnpack_count_time(run, place);
    }
    recording_end_if_whole(run);
    return status;
}

/* LiteRT tells a custom op that it has not found by the address of its `invoke`. */
static bool hook_node(struct registration *registration)
{
    void *thunk = registration->invoke && !registration->external &&
                          (registration->code != OPERATOR_CUSTOM || registration->prepare)
                      ? thunk_for(registration->invoke, on_invoke)
                      : NULL;
    if (thunk)
        registration->invoke = thunk;
    return thunk;
}

static void hook_steps(struct subgraph *subgraph)
{
    for (size_t i = subgraph->plan.step_count; i-- > 0;) {
        struct registration *registration =
            plan_registration(&subgraph->plan, subgraph->steps[i].index);
        if ((subgraph->steps[i].is_hooked = hook_node(registration))) {
            subgraph->first_hooked = i;
            subgraph->graph.steps_in_run++;
        } else if (registration->external || registration->prepare) {
            session_epoch();
            notice_add_unseen("Time it with LiteRT's own profiler.",
                              "%.100s is called through an interface that is not hooked, so it has "
                              "no times, nor is it in the runs' times if it comes first or last",
                              registration->custom_name ? registration->custom_name
                                                        : "a node of LiteRT");
        }
    }
}

static void survey(const void *planner)
{
    struct plan plan;
    if (!plan_read(&plan, planner)) {
        report_unseen("the objects of this build are not laid out as expected");
        return;
    }
    struct known_context *known = handle_find(&contexts, plan.context);
    if (known && known->subgraph && subgraph_has_plan(known->subgraph, &plan))
        return;
    if (known)
        subgraph_release(known->subgraph);
    else if (!(known = handle_claim(&contexts, plan.context, sizeof *known)))
        return;
    known->subgraph = subgraph_new(&plan);
    handle_publish(&known->handle, plan.context);
    if (known->subgraph)
        hook_steps(known->subgraph);
    else
        report_unseen("the nodes of a subgraph could not be read");
}

static uintptr_t on_planning(void *planner, void *b, void *c, void *original)
{
    uintptr_t status = ((uintptr_t(*)(void *, void *, void *))original)(planner, b, c);
    KEEPING_ERRNO(survey(planner));
    return status;
}

static uintptr_t on_delete(void *planner, void *b, void *c, void *original)
{
    struct known_context *known = handle_find(&contexts, object_word(planner, 1));
    if (known) {
        subgraph_release(known->subgraph);
        handle_drop(&known->handle);
    }
    return ((uintptr_t(*)(void *, void *, void *))original)(planner, b, c);
}

static void patch_planner(void **vtable)
{
    void *delete = thunk_for(vtable[SLOT_DELETE], on_delete),
         *reset = thunk_for(vtable[SLOT_RESET], on_planning),
         *plan = thunk_for(vtable[SLOT_PLAN], on_planning);
    if (!delete || !reset || !plan)
        return;
    vtable_set(vtable, SLOT_DELETE, delete);
    vtable_set(vtable, SLOT_RESET, reset);
    vtable_set(vtable, SLOT_PLAN, plan);
}

static bool patch_library(const void *address)
{
    struct relocated_data data;
    if (!relocated_data_of(address, &data))
        return false;
    struct vtables found = classes_find(&data, "N6tflite12ArenaPlannerE");
    bool is_patched = found.count && (symbols_is_ours(found.items[0][SLOT_PLAN]));
    if (found.count && !is_patched && (is_patched = relocated_data_open(&data))) {
        for (size_t i = 0; i < found.count; i++)
            patch_planner(found.items[i]);
        xnnpack_patch(&data);
        relocated_data_close(&data);
    }
    free(found.items);
    return is_patched;
}

/* The Python modules are only stubs for a library beside them, and can load a second copy. */
void *litert_found(void *function)
{
    bool is_patched = patch_library(function);
    const char *path;
    const void *address;
    for (size_t place = 0; (address = symbols_object_at(place, &path)); place++)
        if (strrchr(path, '/') && strcasestr(strrchr(path, '/'), "litert") &&
            !symbols_share_object(address, function))
            is_patched |= patch_library(address);
    if (!is_patched)
        report_unseen("this build has no memory planner of the usual kind");
    return function;
}
