/* A loadable ggml backend that keeps time like a GPU. Each device is a thread with one in-order
 * queue. Graphs, copies and events are queued, and the calls return at once. The thread sleeps
 * instead of computing, so results are zeros. At exit each device prints what it really did.
 *
 *   MOCK_GPUS       devices, named GPU0, GPU1, ...                        (1)
 *   MOCK_US         microseconds for each node that is not a view         (100)
 *   MOCK_SLOW0      how many times slower GPU0 is                         (1)
 *   MOCK_UPLOAD_US  microseconds for each MiB uploaded for a run          (0)
 *   MOCK_NAN        the name of a node whose result is NaN
 *   MOCK_REFUSE     an op that the devices lack, such as SOFT_MAX
 *   MOCK_IF_TYPE    ... only if an input has this type, such as q4_0
 *   MOCK_IF_WIDER   ... only if its first input has longer rows than this  (0)
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/devices/mock_queue.h"

enum { DEVICES_MAX = 8, ALIGNMENT = 64, MIB = 1 << 20, OFFLOAD_TOKENS = 32 };

static struct gpu gpus[DEVICES_MAX];
static size_t gpu_count;
static uint64_t upload_ns_per_mib;
static const char *nan_name, *refused_op, *refused_type;
static const char *family_name = "GPU";
static int64_t refused_above;

__attribute__((destructor)) static void accounts_print(void)
{
    pthread_mutex_lock(&queue_lock);
    for (const struct gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++)
        fprintf(stderr, "mock %s: graphs=%lu compute_ns=%lu upload_ns=%lu uploaded_bytes=%lu\n",
                gpu->name, gpu->graphs, gpu->compute_ns, gpu->upload_ns, gpu->uploaded_bytes);
    pthread_mutex_unlock(&queue_lock);
}

/* Memory. As with CUDA, a blocking copy does not wait for the queue. */

static void buffer_free(ggml_backend_buffer_t buffer)
{
    for (size_t i = 0; i < gpu_count; i++)
        mark_await(queue_end(&gpus[i]));
    free(buffer->context);
}

static void *buffer_base(ggml_backend_buffer_t buffer)
{
    return buffer->context;
}

static void buffer_fill(ggml_backend_buffer_t buffer, struct ggml_tensor *tensor, uint8_t value,
                        size_t offset, size_t bytes)
{
    memset((char *)tensor->data + offset, value, bytes);
}

static void buffer_write(ggml_backend_buffer_t buffer, struct ggml_tensor *tensor, const void *from,
                         size_t offset, size_t bytes)
{
    uint64_t start_ns = now_ns();
    memcpy((char *)tensor->data + offset, from, bytes);
    if (!upload_ns_per_mib || buffer->usage != GGML_BACKEND_BUFFER_USAGE_COMPUTE)
        return;
    sleep_until(start_ns + bytes * upload_ns_per_mib / MIB);
    struct gpu *gpu = buffer->buft->context;
    pthread_mutex_lock(&queue_lock);
    gpu->uploaded_bytes += bytes;
    gpu->upload_ns += now_ns() - start_ns;
    pthread_mutex_unlock(&queue_lock);
}

static void buffer_read(ggml_backend_buffer_t buffer, const struct ggml_tensor *tensor, void *to,
                        size_t offset, size_t bytes)
{
    memcpy(to, (char *)tensor->data + offset, bytes);
}

static void buffer_clear(ggml_backend_buffer_t buffer, uint8_t value)
{
    memset(buffer->context, value, buffer->size);
}

static const char *memory_name(ggml_backend_buffer_type_t memory)
{
    return ((struct gpu *)memory->context)->name;
}

static ggml_backend_buffer_t memory_allocate(ggml_backend_buffer_type_t memory, size_t bytes)
{
    static const struct ggml_backend_buffer_i table = {
        .free_buffer = buffer_free,
        .get_base = buffer_base,
        .memset_tensor = buffer_fill,
        .set_tensor = buffer_write,
        .get_tensor = buffer_read,
        .clear = buffer_clear,
    };
    void *base = aligned_alloc(ALIGNMENT, GGML_PAD(bytes + 1, ALIGNMENT));
    return base ? ggml_backend_buffer_init(memory, table, base, bytes) : NULL;
}

static size_t memory_alignment(ggml_backend_buffer_type_t memory)
{
    return ALIGNMENT;
}

/* The stream */

static const char *stream_name(ggml_backend_t stream)
{
    return ((struct gpu *)stream->context)->name;
}

static void stream_synchronize(ggml_backend_t stream)
{
    mark_await(queue_end(stream->context));
}

static void stream_free(ggml_backend_t stream)
{
    stream_synchronize(stream);
    free(stream);
}

static void stream_upload(ggml_backend_t stream, struct ggml_tensor *tensor, const void *from,
                          size_t offset, size_t bytes)
{
    struct job job = {.kind = UPLOAD,
                      .to = (char *)tensor->data + offset,
                      .from = from,
                      .bytes = bytes,
                      .cost_ns = bytes * upload_ns_per_mib / MIB};
    if (mock_api_upload) {
        mock_api_upload(stream->context, bytes, job.cost_ns);
        job.cost_ns = 0;
    }
    queue_add(stream->context, job_new(job, 0));
}

static void stream_download(ggml_backend_t stream, const struct ggml_tensor *tensor, void *to,
                            size_t offset, size_t bytes)
{
    struct job job = {
        .kind = COPY, .to = to, .from = (char *)tensor->data + offset, .bytes = bytes};
    queue_add(stream->context, job_new(job, 0));
}

static void stream_await(ggml_backend_t stream, struct mark mark)
{
    queue_add(stream->context, job_new((struct job){.kind = WAIT, .awaited = mark}, 0));
}

/* Only between two of these devices: the source's queue copies, and the target's waits for it. */
static bool stream_copy(ggml_backend_t source, ggml_backend_t target,
                        const struct ggml_tensor *from, struct ggml_tensor *to)
{
    if (source->guid != target->guid)
        return false;
    struct job job = {.kind = COPY, .to = to->data, .from = from->data, .bytes = ggml_nbytes(from)};
    queue_add(source->context, job_new(job, 0));
    stream_await(target, queue_end(source->context));
    return true;
}

bool mock_node_works(const struct ggml_tensor *node)
{
    return !ggml_is_empty(node) && node->flags & GGML_TENSOR_FLAG_COMPUTE &&
           node->op != GGML_OP_NONE && node->op != GGML_OP_VIEW && node->op != GGML_OP_RESHAPE &&
           node->op != GGML_OP_PERMUTE && node->op != GGML_OP_TRANSPOSE;
}

static enum ggml_status stream_compute(ggml_backend_t stream, struct ggml_cgraph *graph)
{
    struct gpu *gpu = stream->context;
    int count = ggml_graph_n_nodes(graph);
    if (mock_api_compute)
        mock_api_compute(gpu, graph);
    struct job *job = job_new((struct job){.kind = COMPUTE}, count);
    for (int i = 0; i < count; i++) {
        const struct ggml_tensor *node = ggml_graph_node(graph, i);
        if (!mock_node_works(node))
            continue;
        job->cost_ns += mock_api_compute ? 0 : gpu->node_ns;
        if (!node->view_src)
            job->results[job->result_count++] = (struct result){
                node->data, ggml_nbytes(node), node->op == GGML_OP_ARGSORT ? node->ne[0] : 0,
                nan_name && strcmp(node->name, nan_name) == 0};
    }
    queue_add(gpu, job);
    return GGML_STATUS_SUCCESS;
}

/* Events. One that was never recorded has been reached. */

static ggml_backend_event_t event_new(ggml_backend_dev_t device)
{
    struct ggml_backend_event *event = calloc(1, sizeof *event + sizeof(struct mark));
    if (event)
        *event = (struct ggml_backend_event){device, event + 1};
    return event;
}

static void event_free(ggml_backend_dev_t device, ggml_backend_event_t event)
{
    free(event);
}

static struct mark event_mark(ggml_backend_event_t event)
{
    pthread_mutex_lock(&queue_lock);
    struct mark mark = *(struct mark *)event->context;
    pthread_mutex_unlock(&queue_lock);
    return mark;
}

static void event_record(ggml_backend_t stream, ggml_backend_event_t event)
{
    struct gpu *gpu = stream->context;
    pthread_mutex_lock(&queue_lock);
    *(struct mark *)event->context = (struct mark){gpu, gpu->queued};
    pthread_mutex_unlock(&queue_lock);
}

static void event_wait(ggml_backend_t stream, ggml_backend_event_t event)
{
    stream_await(stream, event_mark(event));
}

static void event_synchronize(ggml_backend_dev_t device, ggml_backend_event_t event)
{
    mark_await(event_mark(event));
}

/* The device */

static const char *device_name(ggml_backend_dev_t device)
{
    return ((struct gpu *)device->context)->name;
}

static const char *device_description(ggml_backend_dev_t device)
{
    return "mock GPU";
}

static void device_room(ggml_backend_dev_t device, size_t *free_bytes, size_t *total_bytes)
{
    *free_bytes = *total_bytes = (size_t)8192 * MIB;
}

static enum ggml_backend_dev_type device_type(ggml_backend_dev_t device)
{
    return GGML_BACKEND_DEVICE_TYPE_GPU;
}

static void device_properties(ggml_backend_dev_t device, struct ggml_backend_dev_props *out)
{
    *out = (struct ggml_backend_dev_props){.name = device_name(device),
                                           .description = device_description(device),
                                           .type = device_type(device),
                                           .caps = {.async = true, .events = true}};
    device_room(device, &out->memory_free, &out->memory_total);
}

static ggml_backend_t device_open(ggml_backend_dev_t device, const char *parameters)
{
    static ggml_guid guid = "a mock of a GPU";
    static const struct ggml_backend_i table = {
        .get_name = stream_name,
        .free = stream_free,
        .set_tensor_async = stream_upload,
        .get_tensor_async = stream_download,
        .cpy_tensor_async = stream_copy,
        .synchronize = stream_synchronize,
        .graph_compute = stream_compute,
        .event_record = event_record,
        .event_wait = event_wait,
    };
    ggml_backend_t stream = malloc(sizeof *stream);
    if (stream)
        *stream = (struct ggml_backend){&guid, table, device, device->context};
    return stream;
}

static ggml_backend_buffer_type_t device_memory(ggml_backend_dev_t device)
{
    return &((struct gpu *)device->context)->memory;
}

static bool reads_type(const struct ggml_tensor *node, const char *type)
{
    for (int i = 0; i < GGML_MAX_SRC; i++)
        if (node->src[i] && strcmp(ggml_type_name(node->src[i]->type), type) == 0)
            return true;
    return false;
}

static bool device_runs(ggml_backend_dev_t device, const struct ggml_tensor *node)
{
    bool refused = refused_op && strcmp(ggml_op_name(node->op), refused_op) == 0 &&
                   (!refused_type || reads_type(node, refused_type)) &&
                   node->src[0]->ne[0] > refused_above;
    return !refused;
}

static bool device_reaches(ggml_backend_dev_t device, ggml_backend_buffer_type_t memory)
{
    return memory == device_memory(device);
}

/* Weights in the CPU's memory are worth uploading for a large batch. */
static bool device_wants(ggml_backend_dev_t device, const struct ggml_tensor *node)
{
    return (node->op == GGML_OP_MUL_MAT && node->ne[1] >= OFFLOAD_TOKENS) ||
           (node->op == GGML_OP_MUL_MAT_ID && node->ne[2] >= OFFLOAD_TOKENS);
}

static void gpu_start(struct gpu *gpu, ggml_backend_reg_t registry, uint64_t node_ns)
{
    static const struct ggml_backend_device_i table = {
        .get_name = device_name,
        .get_description = device_description,
        .get_memory = device_room,
        .get_type = device_type,
        .get_props = device_properties,
        .init_backend = device_open,
        .get_buffer_type = device_memory,
        .supports_op = device_runs,
        .supports_buft = device_reaches,
        .offload_op = device_wants,
        .event_new = event_new,
        .event_free = event_free,
        .event_synchronize = event_synchronize,
    };
    static const struct ggml_backend_buffer_type_i memory_table = {
        .get_name = memory_name,
        .alloc_buffer = memory_allocate,
        .get_alignment = memory_alignment,
    };
    *gpu = (struct gpu){.device = {table, registry, gpu},
                        .memory = {memory_table, &gpu->device, gpu},
                        .node_ns = node_ns,
                        .has_work = PTHREAD_COND_INITIALIZER,
                        .progressed = PTHREAD_COND_INITIALIZER};
    snprintf(gpu->name, sizeof gpu->name, "%s%d", family_name, (int)(gpu - gpus));
    pthread_t thread;
    GGML_ASSERT(pthread_create(&thread, NULL, gpu_serve, gpu) == 0);
}

/* The registry */

static const char *registry_name(ggml_backend_reg_t registry)
{
    return "Mock";
}

static size_t registry_count(ggml_backend_reg_t registry)
{
    return gpu_count;
}

static ggml_backend_dev_t registry_device(ggml_backend_reg_t registry, size_t index)
{
    return &gpus[index].device;
}

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

ggml_backend_reg_t ggml_backend_init(void);

ggml_backend_reg_t ggml_backend_init(void)
{
    static struct ggml_backend_reg registry = {GGML_BACKEND_API_VERSION,
                                               {registry_name, registry_count, registry_device}};
    if (gpu_count)
        return &registry;

    /* BLAS has no events, so llama.cpp would not pipeline beside it. A real GPU would take layers.
     */
    static const char *const rivals[] = {"BLAS", "Vulkan", "CUDA"};
    for (size_t i = 0; i < sizeof rivals / sizeof *rivals; i++)
        if (ggml_backend_reg_by_name(rivals[i]))
            ggml_backend_unload(ggml_backend_reg_by_name(rivals[i]));

    if (mock_api_start)
        family_name = mock_api_start();
    nan_name = getenv("MOCK_NAN");
    refused_op = getenv("MOCK_REFUSE");
    refused_type = getenv("MOCK_IF_TYPE");
    refused_above = (int64_t)setting("MOCK_IF_WIDER", 0);
    upload_ns_per_mib = 1000 * setting("MOCK_UPLOAD_US", 0);
    gpu_count = setting("MOCK_GPUS", 1);
    GGML_ASSERT(gpu_count <= DEVICES_MAX);
    uint64_t node_ns = 1000 * setting("MOCK_US", 100);
    for (size_t i = 0; i < gpu_count; i++)
        gpu_start(&gpus[i], &registry, i == 0 ? node_ns * setting("MOCK_SLOW0", 1) : node_ns);
    return &registry;
}
