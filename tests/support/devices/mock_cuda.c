/* Makes the mock GPU behave as ggml's CUDA backend does. It walks a split once to see whether it
 * suits a CUDA graph, and once to launch it. It fuses RMS_NORM with MUL. A split that comes twice
 * unchanged is captured and from then on replayed; after a change it is captured again, and the
 * executable graph is updated. A product takes three times as long as any other kernel.
 *
 * At exit it prints what really ran, by op.
 *
 *   MOCK_UPDATE=new      after an update, records name the nodes of the new capture, not the old
 * clones =unknown  they name nodes that no callback has told of
 */
#include "tests/support/devices/cupti_stand_in.h"
#include "tests/support/devices/mock_api.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GRAPHS_MAX = 256, KERNELS_MAX = 512, PRODUCT_NODES = 3 };

struct kernel {
    enum ggml_op op;
    uint64_t captured_node, executable_node;
};

/* Its address is the executable graph. */
struct cuda_graph {
    const void *key;
    uint64_t properties;
    bool is_warm;
    size_t count, executable_count;
    struct kernel kernels[KERNELS_MAX];
};

struct queued {
    struct stand_in_work work;
    enum ggml_op op;
};

static struct cuda_graph graphs[GRAPHS_MAX];
static struct {
    uint64_t launches, time_ns;
    char name[64];
} ops[GGML_OP_COUNT];
static uint64_t last_node, replays, updates;
static uint32_t last_correlation = UINT32_MAX - 300; /* so that it wraps around */

static const struct cupti_stand_in *stand_in(void)
{
    static const struct cupti_stand_in *_Atomic found;
    void *library = found ? NULL : dlopen("libcupti.so.13", RTLD_NOW | RTLD_NOLOAD);
    if (library)
        found = dlsym(library, "cupti_stand_in");
    return found;
}

static void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *facts)
{
    if (stand_in())
        stand_in()->call_back(domain, id, facts);
}

static void tell_call(CUpti_CallbackId id, CUpti_ApiCallbackSite site, const char *kernel,
                      const void *parameters)
{
    CUresult result = CUDA_SUCCESS;
    last_correlation += site == CUPTI_API_ENTER;
    call_back(CUPTI_CB_DOMAIN_DRIVER_API, id,
              &(CUpti_CallbackData){.callbackSite = site,
                                    .functionParams = parameters,
                                    .functionReturnValue = &result,
                                    .symbolName = kernel,
                                    .correlationId = last_correlation});
}

static uint64_t tell_node(CUpti_CallbackId id, uint64_t original)
{
    CUpti_GraphData node = {.node = (CUgraphNode)++last_node,
                            .originalNode = (CUgraphNode)original};
    call_back(CUPTI_CB_DOMAIN_RESOURCE, id, &(CUpti_ResourceData){.resourceDescriptor = &node});
    return last_node;
}

static void on_end(void *data, uint64_t start_ns, uint64_t end_ns)
{
    struct queued *queued = data;
    queued->work.start_ns = start_ns;
    queued->work.end_ns = end_ns;
    __atomic_fetch_add(&ops[queued->op].launches, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&ops[queued->op].time_ns, end_ns - start_ns, __ATOMIC_RELAXED);
    if (stand_in())
        stand_in()->record(&queued->work);
    free(queued);
}

static void queue(struct gpu *gpu, struct queued queued, struct mock_work work)
{
    queued.work.correlation = last_correlation;
    work.on_end = on_end;
    work.data = malloc(sizeof queued);
    GGML_ASSERT(work.data);
    memcpy(work.data, &queued, sizeof queued);
    mock_queue_work(gpu, work);
}

static void run_kernel(struct gpu *gpu, enum ggml_op op, uint64_t graph_node)
{
    queue(gpu,
          (struct queued){.op = op,
                          .work = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                   .graph_node = graph_node,
                                   .name = ops[op].name}},
          (struct mock_work){.nodes = op == GGML_OP_MUL_MAT ? PRODUCT_NODES : 1});
}

/* `capture` is NULL to run them at once. */
static void launch_nodes(struct gpu *gpu, struct ggml_cgraph *graph, struct cuda_graph *capture)
{
    for (int i = 0, count = ggml_graph_n_nodes(graph); i < count; i++) {
        const struct ggml_tensor *node = ggml_graph_node(graph, i);
        if (!mock_node_works(node))
            continue;
        tell_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_API_ENTER, ops[node->op].name,
                  NULL);
        if (capture) {
            GGML_ASSERT(capture->count < KERNELS_MAX);
            capture->kernels[capture->count].op = node->op;
            capture->kernels[capture->count++].captured_node =
                tell_node(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, 0);
        } else {
            run_kernel(gpu, node->op, 0);
        }
        tell_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_API_EXIT, ops[node->op].name, NULL);
        i += node->op == GGML_OP_RMS_NORM && i + 1 < count &&
             ggml_graph_node(graph, i + 1)->op == GGML_OP_MUL;
    }
}

static void make_executable(struct cuda_graph *graph)
{
    const char *way = getenv("MOCK_UPDATE");
    bool can_update = graph->executable_count == graph->count;
    updates += can_update;
    graph->executable_count = graph->count;
    for (struct kernel *kernel = graph->kernels; kernel < graph->kernels + graph->count; kernel++) {
        if (!can_update)
            kernel->executable_node =
                tell_node(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, kernel->captured_node);
        else if (way)
            kernel->executable_node = strcmp(way, "new") == 0 ? kernel->captured_node : ++last_node;
    }
}

static void replay(struct gpu *gpu, struct cuda_graph *graph)
{
    const cuGraphLaunch_params parameters = {.hGraph = (CUgraphExec)graph};
    replays++;
    tell_call(CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, CUPTI_API_ENTER, NULL, &parameters);
    for (size_t i = 0; i < graph->count; i++)
        run_kernel(gpu, graph->kernels[i].op, graph->kernels[i].executable_node);
    tell_call(CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, CUPTI_API_EXIT, NULL, &parameters);
}

static uint64_t walk_for_properties(struct ggml_cgraph *graph)
{
    uint64_t hash = 1;
    for (int i = 0; i < ggml_graph_n_nodes(graph); i++) {
        const struct ggml_tensor *node = ggml_graph_node(graph, i);
        hash = hash * 31 + mock_node_works(node) + (uint64_t)ggml_nelements(node);
    }
    return hash;
}

void mock_api_compute(struct gpu *gpu, struct ggml_cgraph *graph)
{
    struct cuda_graph *own = graphs;
    while (own->key && own->key != ggml_graph_node(graph, 0))
        GGML_ASSERT(++own < graphs + GRAPHS_MAX);
    uint64_t properties = walk_for_properties(graph);
    bool is_unchanged = own->properties == properties;
    own->key = ggml_graph_node(graph, 0);
    own->properties = properties;
    if (is_unchanged && !own->is_warm) {
        own->count = 0;
        launch_nodes(gpu, graph, own);
        make_executable(own);
    }
    own->is_warm = is_unchanged;
    if (is_unchanged)
        replay(gpu, own);
    else
        launch_nodes(gpu, graph, NULL);
}

void mock_api_upload(struct gpu *gpu, size_t bytes, uint64_t cost_ns)
{
    tell_call(CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2, CUPTI_API_ENTER, NULL, NULL);
    queue(gpu, (struct queued){.work = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY, .bytes = bytes}},
          (struct mock_work){.upload_ns = cost_ns});
    tell_call(CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2, CUPTI_API_EXIT, NULL, NULL);
}

/* Each kernel is `void OP<1>(float *)`. */
const char *mock_api_start(void)
{
    for (enum ggml_op op = 0; op < GGML_OP_COUNT; op++)
        snprintf(ops[op].name, sizeof ops[op].name, "_Z%zu%sILi1EEvPf", strlen(ggml_op_name(op)),
                 ggml_op_name(op));
    return "CUDA";
}

__attribute__((destructor)) static void print_account(void)
{
    fprintf(stderr, "mock graphs: replays=%lu updates=%lu\n", replays, updates);
    for (enum ggml_op op = GGML_OP_NONE + 1; op < GGML_OP_COUNT; op++)
        if (ops[op].launches)
            fprintf(stderr, "mock %s: launches=%lu time_ns=%lu\n", ggml_op_name(op),
                    ops[op].launches, ops[op].time_ns);
}
