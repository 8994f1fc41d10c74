/* An untrained classifier on ggml's CPU backend. It knows nothing of graphtap. */
#include "examples/ggml_api.h"
#include "examples/wave.h"

#include <stdio.h>

enum {
    INPUTS = 784,
    HIDDEN = 512,
    CLASSES = 10,
    BATCH = 32,
    BATCHES = 200,
    THREADS = 2,
    GRAPH_SIZE = 64
};

static struct ggml_tensor *weight(struct ggml_context *weights, const char *name, int columns,
                                  int rows)
{
    return ggml_set_name(ggml_new_tensor_2d(weights, GGML_TYPE_F32, columns, rows), name);
}

static void fill(struct ggml_tensor *tensor, size_t seed)
{
    wave_fill(ggml_get_data(tensor), ggml_nbytes(tensor) / sizeof(float), seed, 0.1F);
}

static struct ggml_tensor *classify(struct ggml_context *nodes, struct ggml_context *weights,
                                    struct ggml_tensor *images)
{
    struct ggml_tensor *x =
        ggml_mul_mat(nodes, weight(weights, "hidden.weight", INPUTS, HIDDEN), images);
    x = ggml_add(nodes, ggml_set_name(x, "hidden"), weight(weights, "hidden.bias", HIDDEN, 1));
    x = ggml_set_name(ggml_relu(nodes, ggml_set_name(x, "biased")), "activated");
    x = ggml_set_name(ggml_rms_norm(nodes, x, 1e-5F), "normed");
    x = ggml_set_name(ggml_mul(nodes, x, weight(weights, "norm.weight", HIDDEN, 1)), "scaled");
    x = ggml_set_name(ggml_mul_mat(nodes, weight(weights, "output.weight", HIDDEN, CLASSES), x),
                      "logits");
    return ggml_set_name(ggml_soft_max(nodes, x), "probabilities");
}

int main(void)
{
    const struct ggml_init_params only_descriptions = {1 << 20, NULL, true};
    struct ggml_context *weights = ggml_init(only_descriptions),
                        *nodes = ggml_init(only_descriptions);
    struct ggml_backend *cpu = ggml_backend_cpu_init();
    ggml_backend_cpu_set_n_threads(cpu, THREADS);

    struct ggml_tensor *images =
        ggml_set_name(ggml_new_tensor_2d(nodes, GGML_TYPE_F32, INPUTS, BATCH), "images");
    struct ggml_tensor *probabilities = classify(nodes, weights, images);
    struct ggml_cgraph *graph = ggml_new_graph_custom(nodes, GRAPH_SIZE, false);
    ggml_set_input(images);
    ggml_set_output(probabilities);
    ggml_build_forward_expand(graph, probabilities);

    struct ggml_backend_buffer *buffer = ggml_backend_alloc_ctx_tensors(weights, cpu);
    ggml_backend_buffer_set_usage(buffer, GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
    for (struct ggml_tensor *tensor = ggml_get_first_tensor(weights); tensor;
         tensor = ggml_get_next_tensor(weights, tensor))
        fill(tensor, ggml_nbytes(tensor));

    struct ggml_backend_sched *scheduler =
        ggml_backend_sched_new(&cpu, NULL, 1, GRAPH_SIZE, false, true);
    ggml_backend_sched_alloc_graph(scheduler, graph);
    for (size_t batch = 0; batch < BATCHES; batch++) {
        fill(images, batch);
        ggml_backend_sched_graph_compute(scheduler, graph);
    }
    printf("classified %d images; the last batch begins with class %zu\n", BATCH * BATCHES,
           index_of_greatest(ggml_get_data(probabilities), CLASSES));

    ggml_backend_sched_free(scheduler);
    ggml_backend_buffer_free(buffer);
    ggml_backend_free(cpu);
    ggml_free(nodes);
    ggml_free(weights);
    return 0;
}
