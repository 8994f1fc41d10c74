/* Decodes tokens on a graph with the shape of a llama, and prints the mean time of one in ns.
 *
 *     shape=tiny|135m  tokens=N  threads=N
 *     callback=eval    for comparison: the scheduler's eval callback, reading a clock at each node
 */
#include "examples/ggml_api.h"
#include "tests/support/scenario.h"

#include <inttypes.h>
#include <stdio.h>

enum { CONTEXT = 256, GRAPH_SIZE = 4096, WARM_UP_TOKENS = 20, HALF_BYTES = 2 };

struct shape {
    int64_t layers, width, hidden, heads, kv_heads, vocabulary;
};

struct builder {
    struct shape shape;
    struct ggml_context *nodes, *weights, *cache;
    struct ggml_cgraph *graph;
};

static struct ggml_tensor *project(const struct builder *b, struct ggml_tensor *x, int64_t from,
                                   int64_t to)
{
    return ggml_mul_mat(b->nodes, ggml_new_tensor_2d(b->weights, GGML_TYPE_Q8_0, from, to), x);
}

static struct ggml_tensor *norm(const struct builder *b, struct ggml_tensor *x)
{
    return ggml_mul(b->nodes, ggml_rms_norm(b->nodes, x, 1e-5F),
                    ggml_new_tensor_2d(b->weights, GGML_TYPE_F32, b->shape.width, 1));
}

/* Stores `x` in a new cache, and returns the cache as `columns` by `rows` for each head. */
static struct ggml_tensor *remember(const struct builder *b, struct ggml_tensor *x, int64_t columns,
                                    int64_t rows)
{
    int64_t kv_width = columns * rows / CONTEXT * b->shape.kv_heads;
    struct ggml_tensor *cache = ggml_new_tensor_2d(b->cache, GGML_TYPE_F16, kv_width, CONTEXT);
    ggml_build_forward_expand(b->graph,
                              ggml_cpy(b->nodes, x, ggml_view_1d(b->nodes, cache, kv_width, 0)));
    return ggml_view_3d(b->nodes, cache, columns, rows, b->shape.kv_heads,
                        (size_t)columns * HALF_BYTES, (size_t)(columns * rows) * HALF_BYTES, 0);
}

static struct ggml_tensor *attend(const struct builder *b, struct ggml_tensor *x)
{
    int64_t width = b->shape.width, head = width / b->shape.heads,
            kv_width = head * b->shape.kv_heads;
    struct ggml_tensor *queries =
        ggml_reshape_3d(b->nodes, project(b, x, width, width), head, b->shape.heads, 1);
    struct ggml_tensor *keys =
        ggml_reshape_3d(b->nodes, project(b, x, width, kv_width), head, b->shape.kv_heads, 1);
    /* Two cheap nodes stand in for the rotary embedding, whose arguments differ between releases.
     */
    queries = ggml_permute(b->nodes, ggml_silu(b->nodes, queries), 0, 2, 1, 3);
    keys = remember(b, ggml_silu(b->nodes, keys), head, CONTEXT);
    struct ggml_tensor *values = remember(b, project(b, x, width, kv_width), CONTEXT, head);
    x = ggml_mul_mat(b->nodes, values,
                     ggml_soft_max(b->nodes, ggml_mul_mat(b->nodes, keys, queries)));
    x = ggml_reshape_2d(b->nodes, ggml_cont(b->nodes, ggml_permute(b->nodes, x, 0, 2, 1, 3)), width,
                        1);
    return project(b, x, width, width);
}

static struct ggml_tensor *feed_forward(const struct builder *b, struct ggml_tensor *x)
{
    struct ggml_tensor *gate = ggml_silu(b->nodes, project(b, x, b->shape.width, b->shape.hidden));
    return project(b, ggml_mul(b->nodes, gate, project(b, x, b->shape.width, b->shape.hidden)),
                   b->shape.hidden, b->shape.width);
}

static void build(struct builder *b, struct ggml_tensor *x)
{
    for (int64_t layer = 0; layer < b->shape.layers; layer++) {
        x = ggml_add(b->nodes, attend(b, norm(b, x)), x);
        x = ggml_add(b->nodes, feed_forward(b, norm(b, x)), x);
    }
    x = project(b, norm(b, x), b->shape.width, b->shape.vocabulary);
    ggml_set_output(x);
    ggml_build_forward_expand(b->graph, x);
}

static bool on_eval(struct ggml_tensor *tensor, bool asks, void *last_ns)
{
    (void)tensor;
    if (!asks)
        *(uint64_t *)last_ns = scenario_now_ns();
    return true;
}

int main(int argc, char **argv)
{
    static const struct shape tiny = {6, 288, 768, 6, 6, 512}, smol = {30, 576, 1536, 9, 3, 49152};
    const struct ggml_init_params descriptions = {1 << 22, NULL, true};
    scenario_init(argc, argv);
    struct builder b = {scenario_is("shape", "135m") ? smol : tiny, ggml_init(descriptions),
                        ggml_init(descriptions), ggml_init(descriptions)};
    b.graph = ggml_new_graph_custom(b.nodes, GRAPH_SIZE, false);
    struct ggml_tensor *input = ggml_new_tensor_2d(b.cache, GGML_TYPE_F32, b.shape.width, 1);
    ggml_set_input(input);
    build(&b, input);

    /* The time of these products does not depend on the values. */
    struct ggml_backend *cpu = ggml_backend_cpu_init();
    struct ggml_backend_buffer *weights = ggml_backend_alloc_ctx_tensors(b.weights, cpu);
    ggml_backend_buffer_set_usage(weights, GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
    ggml_backend_buffer_clear(weights, 0);
    ggml_backend_buffer_clear(ggml_backend_alloc_ctx_tensors(b.cache, cpu), 0);
    ggml_backend_cpu_set_n_threads(cpu, (int)scenario_number("threads", 2));
    struct ggml_backend_sched *scheduler =
        ggml_backend_sched_new(&cpu, NULL, 1, GRAPH_SIZE, false, true);
    uint64_t last_ns = 0, start_ns = 0;
    if (scenario_is("callback", "eval"))
        ggml_backend_sched_set_eval_callback(scheduler, on_eval, &last_ns);

    long tokens = scenario_number("tokens", 100);
    for (long token = -WARM_UP_TOKENS; token < tokens; token++) {
        start_ns = token == 0 ? scenario_now_ns() : start_ns;
        if (ggml_backend_sched_graph_compute(scheduler, b.graph) != 0)
            scenario_fail("decoding", token);
    }
    printf("%" PRIu64 "\n", (scenario_now_ns() - start_ns) / (uint64_t)tokens);
    return 0;
}
