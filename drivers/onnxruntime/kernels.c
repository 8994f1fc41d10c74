/* Runs are told from the kernels alone: a session's run is over when each of its kernels has been
 * computed. So every way of starting one is covered, and so are the graphs within a node. */
#include "drivers/onnxruntime/kernels.h"

#include "drivers/onnxruntime/session.h"
#include "drivers/onnxruntime/values.h"
#include "lib/cxx/classes.h"
#include "lib/cxx/results.h"

enum { SLOT_DELETE = 1, SLOT_COMPUTE, SLOTS_COMPARED = 4 };

struct kernel_class {
    struct handle handle; /* It is keyed by the vtable. */
    void *compute;
    void (*delete)(void *kernel);
};

static struct handle_table classes;

static const struct kernel_class *class_of(const void *kernel)
{
    return handle_find(&classes, object_word(kernel, 0));
}

static struct last_step *next_step_of(const struct recording *run)
{
    return (struct last_step *)run->extra + run->done;
}

/* Prepares the run's next step. NULL unless the kernel is one of a session's. */
static __attribute__((noinline)) struct recording *find_run(const void *kernel, const void *context)
{
    struct session *session;
    size_t step;
    KEEPING_ERRNO(session = session_of(kernel, context, &step));
    struct recording *run = session ? recording_between_steps() : NULL;
    if (session && !(run && run->graph == &session->graph && !recording_has_done(run, step)))
        run = recording_begin(&session->graph);
    if (!run || next_step_of(run)->kernel == kernel)
        return run;
    /* The order has changed, so this kernel may stand at a later place too. */
    for (struct last_step *later = next_step_of(run); later->kernel; later++)
        later->kernel = NULL;
    *next_step_of(run) = (struct last_step){.kernel = kernel,
                                            .compute = class_of(kernel)->compute,
                                            .step = (uint32_t)step,
                                            .reads_inputs = true,
                                            .only_queues = session->kernels[step].only_queues};
    return run;
}

/* `status` is one pointer, which is null for success. */
void *on_compute(void *status, const void *kernel, void *context);
void *on_compute(void *status, const void *kernel, void *context)
{
    struct recording *run = recording_between_steps();
    bool is_expected = run && run->graph->runtime == &session_runtime &&
                       next_step_of(run)->kernel == kernel && !session_of_run(run)->is_deleted;
    if (UNLIKELY(!is_expected) && !(run = find_run(kernel, context)))
        return result_call(status, kernel, context, class_of(kernel)->compute);
    const struct session *session = session_of_run(run);
    const struct library *library = session->library;
    struct last_step *last = next_step_of(run);
    size_t step = last->step;
    uint64_t *ticks = &run->ticks[step];
    uint32_t *order = &run->order[run->done];
    if (run->is_timed && last->reads_inputs)
        last->reads_inputs = values_read_inputs(run, step, context);
    recording_enter(run, step);
    recording_call(status, kernel, context, last->compute, (void *)result_call);
    /* After a large kernel, each of these would be waited for in turn. */
    __builtin_prefetch(ticks, 1);
    __builtin_prefetch(order + 1, 1);
    __builtin_prefetch(last);
    __builtin_prefetch(last + 1);
    __builtin_prefetch(last + 2);
    __builtin_prefetch(library);
    __builtin_prefetch(session);
    __builtin_prefetch(&session->library);
    recording_leave(run, step);
    if (UNLIKELY(last->only_queues))
        *ticks = RECORDING_UNTIMED;
    if (UNLIKELY(object_word(status, 0))) {
        recording_fail(run);
        return status;
    }
    if (run->is_timed)
        values_read_outputs(run, library, last, context);
    recording_end_if_whole(run);
    return status;
}

RESULT_HOOK(compute_hook, on_compute);

static void on_delete(void *kernel)
{
    session_forget_kernel(kernel);
    class_of(kernel)->delete (kernel);
}

/* Each kernel has its own Compute, and most inherit the functions after it. */
static bool has_compute_in_place(const struct relocated_data *data, struct vtables found)
{
    size_t changes[SLOTS_COMPARED] = {0};
    for (size_t i = 1;
         i < found.count && found.items[i] + SLOT_COMPUTE + SLOTS_COMPARED <= data->end; i++)
        for (size_t k = 0; k < SLOTS_COMPARED; k++)
            changes[k] += found.items[i][SLOT_COMPUTE + k] != found.items[i - 1][SLOT_COMPUTE + k];
    for (size_t k = 1; k < SLOTS_COMPARED; k++)
        if (2 * changes[k] >= changes[0])
            return false;
    return true;
}

static void patch(void **vtable)
{
    if (vtable[SLOT_COMPUTE] == (void *)compute_hook)
        return;
    struct kernel_class *class = handle_find(&classes, vtable);
    if (!class && !(class = handle_claim(&classes, vtable, sizeof *class)))
        return;
    class->compute = vtable[SLOT_COMPUTE];
    class->delete = vtable[SLOT_DELETE];
    handle_publish(&class->handle, vtable);
    vtable_set(vtable, SLOT_DELETE, (void *)on_delete);
    vtable_set(vtable, SLOT_COMPUTE, (void *)compute_hook);
}

bool kernels_patch(const void *address)
{
    struct relocated_data data;
    if (!relocated_data_of(address, &data))
        return false;
    struct vtables found = classes_find(&data, "N11onnxruntime8OpKernelE");
    bool is_open = has_compute_in_place(&data, found) && relocated_data_open(&data);
    for (size_t i = 0; is_open && i < found.count; i++)
        patch(found.items[i]);
    if (is_open)
        relocated_data_close(&data);
    free(found.items);
    return is_open;
}

bool kernels_are_patched(const void *kernel)
{
    return object_method(kernel, SLOT_COMPUTE) == (void *)compute_hook;
}

bool kernels_patch_one(const void *kernel)
{
    void **vtable = object_word(kernel, 0);
    struct relocated_data data;
    if (!relocated_data_of(vtable, &data) || vtable < data.begin ||
        vtable + SLOT_COMPUTE >= data.end || !relocated_data_open(&data))
        return false;
    patch(vtable);
    relocated_data_close(&data);
    return kernels_are_patched(kernel);
}
