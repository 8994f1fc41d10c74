/* A ggml program for the tests. Each round builds its graph anew, as llama.cpp does, runs it, and
 * adds the result to a checksum. Besides the arguments of scenario.h:
 *
 *     rounds=N layers=N threads=N
 *     entry=scheduler|backend|plain   how the graph is computed
 *     tokens=N                        0 goes through 1, 2, 3, 4 in turn
 *     spin=US tasks=N                 adds an op that clocks itself, and prints its own times
 *     others=US                       how long its tasks but the first spin
 *     steps=N                         adds an op that takes so many steps of arithmetic
 *     repeats=N                       computes each round's graph N times
 *     nan=N                           puts a NaN into one weight before that round
 *     rename=N                        renames its output by hand before the Nth of those
 *     names=hostile  callback=eval|abort  fork=N (before that round)
 */
#include "examples/ggml_api.h"
#include "examples/wave.h"
#include "tests/support/scenario.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WIDTH = 128, CACHE_TOKENS = 8, GRAPH_SIZE = 16384, TENSOR_BYTES = 512, SPINNERS_MAX = 8 };

struct network {
    struct ggml_context *weights, *state;
    struct ggml_tensor *matrix, *scale, *cache;
    struct ggml_backend *cpu;
    struct ggml_backend_buffer *weight_buffer, *state_buffer;
    struct ggml_backend_sched *scheduler;
    int threads;
    long callbacks;
    uint64_t spin_start_ns[SPINNERS_MAX], spin_end_ns[SPINNERS_MAX]; /* in the last run */
    uint64_t spin_span_ns, spin_busy_ns;
};

static void spin(struct ggml_tensor *result, const struct ggml_tensor *input, int thread,
                 int threads, void *data)
{
    (void)threads;
    struct network *network = data;
    if (thread >= scenario_number("tasks", 1))
        return;
    long length_us = scenario_number("spin", 0);
    uint64_t start_ns = scenario_now_ns(),
             length_ns =
                 1000 * (uint64_t)(thread ? scenario_number("others", length_us) : length_us);
    for (size_t i = 0; thread == 0 && i < ggml_nbytes(input) / sizeof(float); i++)
        ((float *)ggml_get_data(result))[i] = ((const float *)ggml_get_data(input))[i];
    while (scenario_now_ns() - start_ns < length_ns)
        continue;
    network->spin_start_ns[thread] = start_ns;
    network->spin_end_ns[thread] = scenario_now_ns();
}

static void step(struct ggml_tensor *result, const struct ggml_tensor *input, int thread,
                 int threads, void *data)
{
    (void)threads, (void)data;
    const float *from = ggml_get_data(input);
    float *to = ggml_get_data(result), sum = from[0];
    for (long left = thread ? 0 : scenario_number("steps", 0); left > 0; left--)
        sum = 0.5F * sum + 1;
    for (size_t i = 0; thread == 0 && i < ggml_nbytes(input) / sizeof(float); i++)
        to[i] = from[i] + sum;
}

static void count_spin(struct network *network)
{
    uint64_t first_ns = network->spin_start_ns[0], last_ns = first_ns;
    for (size_t i = 0; i < SPINNERS_MAX && network->spin_start_ns[i]; i++) {
        first_ns = network->spin_start_ns[i] < first_ns ? network->spin_start_ns[i] : first_ns;
        last_ns = network->spin_end_ns[i] > last_ns ? network->spin_end_ns[i] : last_ns;
        network->spin_busy_ns += network->spin_end_ns[i] - network->spin_start_ns[i];
    }
    network->spin_span_ns += last_ns - first_ns;
}

static bool on_eval(struct ggml_tensor *tensor, bool asks, void *network)
{
    (void)tensor;
    scenario_in_callback();
    ((struct network *)network)->callbacks += !asks;
    return true;
}

static bool on_abort_check(void *network)
{
    ((struct network *)network)->callbacks++;
    return false;
}

static void network_init(struct network *network, long seed)
{
    const struct ggml_init_params descriptions = {1 << 16, NULL, true};
    *network = (struct network){ggml_init(descriptions), ggml_init(descriptions),
                                .cpu = ggml_backend_cpu_init(),
                                .threads = (int)scenario_number("threads", 2)};
    network->matrix =
        ggml_set_name(ggml_new_tensor_2d(network->weights, GGML_TYPE_F32, WIDTH, WIDTH), "matrix");
    network->scale =
        ggml_set_name(ggml_new_tensor_2d(network->weights, GGML_TYPE_F32, WIDTH, 1), "scale");
    network->cache = ggml_set_name(
        ggml_new_tensor_2d(network->state, GGML_TYPE_F32, WIDTH, CACHE_TOKENS), "cache");
    network->weight_buffer = ggml_backend_alloc_ctx_tensors(network->weights, network->cpu);
    network->state_buffer = ggml_backend_alloc_ctx_tensors(network->state, network->cpu);
    ggml_backend_buffer_set_usage(network->weight_buffer, GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
    wave_fill(ggml_get_data(network->matrix), (size_t)WIDTH * WIDTH, (size_t)seed, 0.1F);
    wave_fill(ggml_get_data(network->scale), WIDTH, 1, 1);

    ggml_backend_cpu_set_n_threads(network->cpu, network->threads);
    network->scheduler = ggml_backend_sched_new(&network->cpu, NULL, 1, GRAPH_SIZE, false, true);
    if (scenario_is("callback", "eval"))
        ggml_backend_sched_set_eval_callback(network->scheduler, on_eval, network);
    if (scenario_is("callback", "abort"))
        ggml_backend_cpu_set_abort_callback(network->cpu, on_abort_check, network);
}

static void network_fini(struct network *network)
{
    fprintf(stderr, "buffers: weights %zu state %zu compute %zu\n",
            ggml_backend_buffer_get_size(network->weight_buffer),
            ggml_backend_buffer_get_size(network->state_buffer),
            scenario_is("entry", "backend") || scenario_is("entry", "plain")
                ? 0
                : ggml_backend_sched_get_buffer_size(network->scheduler, network->cpu));
    if (scenario_number("spin", 0))
        fprintf(stderr, "spun: span %" PRIu64 " busy %" PRIu64 "\n", network->spin_span_ns,
                network->spin_busy_ns);
    ggml_backend_sched_free(network->scheduler);
    ggml_backend_buffer_free(network->weight_buffer);
    ggml_backend_buffer_free(network->state_buffer);
    ggml_backend_free(network->cpu);
    ggml_free(network->weights);
    ggml_free(network->state);
}

/* Each layer is RMS_NORM, MUL, MUL_MAT, RESHAPE, SILU and ADD; then a VIEW and a CPY to the cache.
 */
static struct ggml_tensor *build(struct network *network, struct ggml_context *nodes,
                                 struct ggml_cgraph *graph, struct ggml_tensor *x, long tokens,
                                 long round)
{
    for (long layer = 0; layer < scenario_number("layers", 2); layer++) {
        struct ggml_tensor *y = ggml_format_name(ggml_rms_norm(nodes, x, 1e-5F), "norm-%ld", layer);
        y = ggml_format_name(ggml_mul(nodes, y, network->scale), "scaled-%ld", layer);
        y = ggml_format_name(ggml_mul_mat(nodes, network->matrix, y), "product-%ld", layer);
        y = ggml_format_name(ggml_silu(nodes, ggml_reshape_2d(nodes, y, WIDTH, tokens)),
                             "activated-%ld", layer);
        x = ggml_format_name(ggml_add(nodes, y, x), "out-%ld", layer);
    }
    if (scenario_number("spin", 0))
        x = ggml_set_name(
            ggml_map_custom1(nodes, x, spin, (int)scenario_number("tasks", 1), network), "spin");
    if (scenario_number("steps", 0))
        x = ggml_set_name(ggml_map_custom1(nodes, x, step, 1, NULL), "steps");
    if (scenario_is("names", "hostile"))
        ggml_set_name(x, "\"q\" \\n <b>&amp; \n\x1b[31m \xff\xc3 é {a|b} \\");
    ggml_set_output(x);
    ggml_build_forward_expand(graph, x);
    size_t offset = (size_t)(round % 4) * WIDTH * sizeof(float);
    ggml_build_forward_expand(
        graph, ggml_cpy(nodes, x, ggml_view_1d(nodes, network->cache, WIDTH * tokens, offset)));
    return x;
}

static uint64_t run_round(struct network *network, long round, uint64_t checksum)
{
    bool plain = scenario_is("entry", "plain"), by_backend = scenario_is("entry", "backend");
    long tokens = scenario_number("tokens", 1) ? scenario_number("tokens", 1) : 1 + round % 4;
    size_t tensors = plain ? GRAPH_SIZE : 64 + 8 * (size_t)scenario_number("layers", 2);
    struct ggml_context *nodes =
        ggml_init((struct ggml_init_params){tensors * TENSOR_BYTES, NULL, !plain});
    struct ggml_cgraph *graph =
        ggml_new_graph_custom(nodes, 16 + 6 * (size_t)scenario_number("layers", 2), false);
    struct ggml_tensor *input =
        ggml_set_name(ggml_new_tensor_2d(nodes, GGML_TYPE_F32, WIDTH, tokens), "input");
    ggml_set_input(input);
    struct ggml_tensor *output = build(network, nodes, graph, input, tokens, round);

    struct ggml_backend_buffer *buffer =
        by_backend ? ggml_backend_alloc_ctx_tensors(nodes, network->cpu) : NULL;
    if (!plain && !by_backend) {
        ggml_backend_sched_reset(network->scheduler);
        ggml_backend_sched_alloc_graph(network->scheduler, graph);
    }
    wave_fill(ggml_get_data(input), (size_t)(WIDTH * tokens), (size_t)round, 1);
    for (long repeat = 0; repeat < scenario_number("repeats", 1); repeat++) {
        if (repeat == scenario_number("rename", -1))
            ggml_set_name(output, "renamed");
        int status = plain        ? ggml_graph_compute_with_ctx(nodes, graph, network->threads)
                     : by_backend ? ggml_backend_graph_compute(network->cpu, graph)
                                  : ggml_backend_sched_graph_compute(network->scheduler, graph);
        if (status != 0)
            scenario_fail("computing", status);
        count_spin(network);
    }
    checksum = scenario_checksum(checksum, ggml_get_data(output), ggml_nbytes(output));
    ggml_backend_buffer_free(buffer);
    ggml_free(nodes);
    return checksum;
}

static uint64_t work(long worker)
{
    struct network network;
    uint64_t checksum = 0;
    network_init(&network, worker);
    for (long round = 0; round < scenario_number("rounds", 10); round++) {
        scenario_before_round(round);
        if (round == scenario_number("fork", -1) && fork() > 0)
            wait(NULL);
        if (round == scenario_number("nan", -1))
            *(float *)ggml_get_data(network.matrix) = NAN;
        checksum = run_round(&network, round, checksum);
    }
    network_fini(&network);
    return scenario_checksum(checksum, &network.callbacks, sizeof network.callbacks);
}

int main(int argc, char **argv)
{
    scenario_init(argc, argv);
    scenario_run_workers(work);
    return scenario_end();
}
