#include "examples/ggml_api.h"
#include "tests/support/acts/work.h"

enum { NODES = 100, MEMORY_BYTES = 1 << 18 };

static struct ggml_context *context;
static struct ggml_cgraph *graph;
static struct ggml_backend *cpu;

void work_prepare(void)
{
    context = ggml_init((struct ggml_init_params){.mem_size = MEMORY_BYTES, .no_alloc = true});
    struct ggml_tensor *first = ggml_new_tensor_2d(context, GGML_TYPE_F32, 4, 1), *last = first;
    for (int i = 0; i < NODES; i++)
        last = ggml_add(context, last, first);
    graph = ggml_new_graph_custom(context, 2UL * NODES, false);
    ggml_build_forward_expand(graph, last);
    cpu = ggml_backend_cpu_init();
    ggml_backend_cpu_set_n_threads(cpu, 1);
    ggml_backend_buffer_clear(ggml_backend_alloc_ctx_tensors(context, cpu), 0);
}

void work_once(void)
{
    ggml_backend_graph_compute(cpu, graph);
}
