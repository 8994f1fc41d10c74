#include "drivers/ggml/placement.h"

/* ggml keeps no count for each node, but its planner reports one for a graph of that node alone. */
uint64_t placement_planned_tasks(const struct split *split, const struct tensor *node)
{
    struct library *cpu = split->cpu;
    if (!cpu || !cpu->call.graph_plan)
        return ABSENT;
    struct cgraph_with_room graph = {0};
    const int count = 1;
    const struct tensor **nodes = &node;
    memcpy((char *)&graph + cpu->at.graph_node_count, &count, sizeof count);
    memcpy((char *)&graph + cpu->at.graph_nodes, &nodes, sizeof nodes);
    return (uint64_t)cpu->call.graph_plan((const void *)&graph, (int)split->threads, NULL)
        .plan.n_threads;
}

enum buffer_use placement_buffer_use(const struct library *library, struct buffer *buffer)
{
    int usage =
        library->call.backend_buffer_get_usage ? library->call.backend_buffer_get_usage(buffer) : 0;
    if (usage == USAGE_WEIGHTS)
        return BUFFER_USE_WEIGHTS;
    return usage == USAGE_COMPUTE ? BUFFER_USE_COMPUTE : BUFFER_USE_UNKNOWN;
}

bool placement_buffer_is_spread(const struct library *library, struct buffer *buffer)
{
    return library->call.backend_buffer_name &&
           placement_is_spread(library->call.backend_buffer_name(buffer));
}

static bool is_host_buffer(const struct library *library, struct buffer *buffer)
{
    return library->call.backend_buffer_is_host && library->call.backend_buffer_is_host(buffer) &&
           !placement_buffer_is_spread(library, buffer);
}

bool placement_is_host_memory(const struct library *library, const struct tensor *tensor)
{
    struct buffer *buffer = tensor_buffer(library, tensor);
    return !buffer || is_host_buffer(library, buffer);
}

static void *device_of(const struct functions *call, struct buffer *buffer)
{
    return call->backend_buffer_get_type && call->backend_buft_get_device && call->backend_dev_name
               ? call->backend_buft_get_device(call->backend_buffer_get_type(buffer))
               : NULL;
}

/* A device goes by the name of its backend, which on RPC and in tensor parallelism is another. */
const char *placement_buffer_device(const struct run *run, struct buffer *buffer)
{
    const struct library *library = run->library;
    const struct functions *call = &library->call;
    if (is_host_buffer(library, buffer))
        return "CPU";
    void *device = device_of(call, buffer);
    for (size_t i = 0; device && call->backend_get_device && i < run->splits.count; i++) {
        struct backend *backend = run->splits.items[i].backend;
        if (backend && call->backend_get_device(backend) == device)
            return call->backend_name(backend);
    }
    return device ? call->backend_dev_name(device) : NULL;
}

/* ggml renumbers its device types, so they are told by what they mean: an accelerator, such as
 * BLAS, works on the host's memory. */
enum device_kind placement_kind(const struct functions *call, struct backend *backend)
{
    if (!backend || strcmp(call->backend_name(backend), "CPU") == 0)
        return DEVICE_KIND_CPU;
    if (!call->backend_get_default_buffer_type || !call->backend_buft_is_host ||
        (call->backend_get_device && !call->backend_get_device(backend)))
        return DEVICE_KIND_UNKNOWN;
    return call->backend_buft_is_host(call->backend_get_default_buffer_type(backend))
               ? DEVICE_KIND_ACCELERATOR
               : DEVICE_KIND_GPU;
}

bool placement_is_on_host(const struct library *library, struct backend *backend)
{
    enum device_kind kind = placement_kind(&library->call, backend);
    return kind == DEVICE_KIND_CPU || kind == DEVICE_KIND_ACCELERATOR;
}

/* Repacked weights are not readable as the host's, but their device is the CPU. */
static bool is_in_cpu_memory(const struct library *library, struct buffer *buffer)
{
    void *device = device_of(&library->call, buffer);
    return is_host_buffer(library, buffer) ||
           (device && strcmp(library->call.backend_dev_name(device), "CPU") == 0);
}

static bool has_weights_on_cpu(const struct library *library, const struct tensor *node)
{
    for (size_t i = 0; i < library->at.source_count; i++) {
        const struct tensor *source = tensor_sources(library, node)[i];
        struct buffer *buffer = source ? read_pointer(source, library->at.buffer) : NULL;
        if (buffer && placement_buffer_use(library, buffer) == BUFFER_USE_WEIGHTS &&
            is_in_cpu_memory(library, buffer))
            return true;
    }
    return false;
}

static bool is_among(struct backend *const *backends, size_t count, const struct backend *backend)
{
    while (count && backends[count - 1] != backend)
        count--;
    return count;
}

/* Beside a GPU, BLAS is only one more way to use the CPU. */
void placement_find_others(const struct run *run, struct other_backends *others)
{
    struct other_backends all = {0};
    for (size_t i = 0; i < run->splits.count && all.count < OTHER_BACKENDS_MAX; i++) {
        struct backend *backend = run->splits.items[i].backend;
        if (backend && !is_among(all.items, all.count, backend) &&
            strcmp(run->library->call.backend_name(backend), "CPU") != 0)
            all.items[all.count++] = backend;
    }
    others->count = 0;
    for (size_t i = 0; i < all.count; i++)
        if (!placement_is_on_host(run->library, all.items[i]))
            others->items[others->count++] = all.items[i];
    if (!others->count)
        *others = all;
}

enum fallback placement_fallback(const struct library *library, const struct other_backends *others,
                                 const struct split *split, const struct tensor *node)
{
    if (!others->count || is_among(others->items, others->count, split->backend))
        return FALLBACK_NONE;
    if (!library->call.backend_supports_op)
        return FALLBACK_UNKNOWN;
    for (size_t i = 0; i < others->count; i++)
        if (library->call.backend_supports_op(others->items[i], node))
            return has_weights_on_cpu(library, node) ? FALLBACK_WEIGHTS_ON_CPU : FALLBACK_UNKNOWN;
    return FALLBACK_UNSUPPORTED;
}
