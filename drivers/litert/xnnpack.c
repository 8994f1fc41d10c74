#include "drivers/litert/xnnpack.h"

#include "drivers/litert/thunks.h"
#include "lib/session.h"

/* docs/litert.md repeats the first. Reporting takes about so many ticks for each kernel, and for
 * three more. */
enum { TIME_PER_REPORTING = 1000, KERNEL_TICKS = 600, FIXED_KERNELS = 3 };
enum { REMEMBERED = 256, KERNELS_MAX = 1 << 16, PROFILER_SLOTS = 16, SLOT_ADD_EVENT = 5 };
enum { EVENT_OF_DELEGATE = 1 << 2, EVENT_OF_PROFILED_DELEGATE = 1 << 3 };

static struct lock lock;
static struct made_partition {
    const struct partition *partition;
    uint64_t edge;
    bool has_kernels;
} made[REMEMBERED];
static size_t made_count;

static uintptr_t ignore(void)
{
    return 0;
}

static void add_event(void *profiler, const char *name, int kind, uint64_t time_us)
{
    (void)profiler;
    struct recording *run = recording_current;
    if (!run || run->graph->runtime != &subgraph_runtime || !run->is_in_step || !name ||
        (kind != EVENT_OF_DELEGATE && kind != EVENT_OF_PROFILED_DELEGATE) ||
        run->kernel_ns.count == KERNELS_MAX)
        return;
    struct subgraph *subgraph = subgraph_of_run(run);
    int kept_errno = errno;
    if (!recorded_graph_is_described(run->graph) &&
        run->kernel_ns.count == subgraph->kernel_names.count &&
        ARRAY_RESERVE(subgraph->kernel_names, run->kernel_ns.count + 1))
        subgraph->kernel_names.items[subgraph->kernel_names.count++] =
            (struct kernel_name){.step = run->step, .name = strdup(name)};
    (void)ARRAY_PUSH(run->kernel_ns, time_us * 1000);
    errno = kept_errno;
}

/* An object of the class tflite::Profiler. */
static void *functions[PROFILER_SLOTS], **profiler;

void xnnpack_begin_kernels(struct context *context)
{
    context->profiler = context->profiler ? context->profiler : &profiler;
}

void xnnpack_end_kernels(struct context *context)
{
    context->profiler = context->profiler == &profiler ? NULL : context->profiler;
}

static uintptr_t on_init(void *context, void *partition, void *length, void *original)
{
    bool has_kernels = session_is_armed() && session_wants(RUNTIME_LITERT) &&
                       !((struct context *)context)->profiler;
    struct made_partition own = {.partition = partition,
                                 .edge = subgraph_hash_edge(context, partition),
                                 .has_kernels = has_kernels};
    lock_take(&lock);
    made[made_count++ % REMEMBERED] = own;
    lock_release(&lock);
    if (has_kernels)
        xnnpack_begin_kernels(context);
    uintptr_t result = ((uintptr_t(*)(void *, void *, void *))original)(context, partition, length);
    xnnpack_end_kernels(context);
    return result;
}

/* A model's file has 1 for a dimension that can change. */
static bool has_resized_input(const struct context *context, const struct partition *partition)
{
    for (int i = 0; i < partition->inputs->count; i++) {
        const struct tensor *tensor = (size_t)partition->inputs->items[i] < context->tensor_count
                                          ? &context->tensors[partition->inputs->items[i]]
                                          : NULL;
        const struct int_array *declared =
            tensor && tensor->dimensions ? tensor->declared_dimensions : NULL;
        for (int k = 0; declared && k < declared->count && k < tensor->dimensions->count; k++)
            if (declared->items[k] < 0 && tensor->dimensions->items[k] != 1)
                return true;
    }
    return false;
}

void xnnpack_recall_partition(const struct context *context, struct step *step)
{
    step->first_edge = subgraph_hash_edge(context, step->partition);
    step->has_stale_shapes = has_resized_input(context, step->partition);
    lock_take(&lock);
    for (size_t age = 1; age <= REMEMBERED && age <= made_count; age++) {
        const struct made_partition *own = &made[(made_count - age) % REMEMBERED];
        if (own->partition != step->partition)
            continue;
        step->first_edge = own->edge;
        step->has_kernels = own->has_kernels;
        break;
    }
    lock_release(&lock);
}

bool xnnpack_wants_kernels(struct recording *run)
{
    struct subgraph *subgraph = subgraph_of_run(run);
    if (!run->is_timed ||
        (subgraph->ticks_until_kernels && recorded_graph_is_described(run->graph)))
        return false;
    subgraph->ticks_until_kernels =
        (subgraph->kernel_names.count + FIXED_KERNELS) * KERNEL_TICKS * TIME_PER_REPORTING;
    return true;
}

void xnnpack_count_time(struct recording *run, size_t step)
{
    uint64_t *left = &subgraph_of_run(run)->ticks_until_kernels;
    *left -= run->ticks[step] < *left ? run->ticks[step] : *left;
}

/* The delegate copies a constant registration for each partition. */
EARLY void xnnpack_patch(const struct relocated_data *data)
{
    static const char name[] = "TfLiteXNNPackDelegate";
    for (size_t i = 0; i < PROFILER_SLOTS; i++)
        functions[i] = i == SLOT_ADD_EVENT ? (void *)add_event : (void *)ignore;
    profiler = functions;
    for (void **word = data->begin; (char *)word + sizeof(struct registration) <= (char *)data->end;
         word++) {
        struct registration *own = (struct registration *)word;
        if (own->code || own->profiling_string || !own->init ||
            !relocated_data_can_read(data, own->custom_name) ||
            !relocated_data_can_read(data, own->custom_name + sizeof name - 1) ||
            memcmp(own->custom_name, name, sizeof name) != 0 ||
            !relocated_data_can_read(data, own->init) ||
            !relocated_data_can_read(data, own->invoke))
            continue;
        void *thunk = thunk_for(own->init, on_init);
        vtable_set(&own->init, 0, thunk ? thunk : own->init);
    }
}
