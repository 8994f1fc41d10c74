/* Decodes tokens on a graph with the shape of a llama. Each round computes one token in each of
 * four ways, in a random order, and prints their times in ns on a line:
 *
 *     plain, plain again, through the preload's hooks, with an eval callback that reads a clock
 *
 * All four share one process, so that they differ in nothing else.
 *
 *     shape=tiny|135m  rounds=N  threads=N
 *     burst=N          the mean of N tokens in a row, after one that is not timed
 *     ways=hooked      all four through the hooks
 *     shapes=changing  another number of tokens and length of context in each round
 */
#include "examples/ggml_api.h"
#include "tests/bench/bypass.h"
#include "tests/support/scenario.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CONTEXT = 256, GRAPH_SIZE = 4096, WARM_UP_ROUNDS = 10, HALF_BYTES = 2 };
enum way { PLAIN, PLAIN_AGAIN, HOOKED, EVAL_CALLBACK, WAYS };

struct shape {
    int64_t layers, width, hidden, heads, kv_heads, vocabulary;
};

/* Tensors that the first graph creates, and each later one finds again in the same order. */
struct store {
    struct ggml_context *context;
    struct ggml_tensor *next;
};

struct builder {
    struct shape shape;
    struct store weights, cache;
    struct ggml_context *nodes;
    struct ggml_cgraph *graph;
    int64_t tokens, context;
};

static struct ggml_tensor *stored(struct store *store, int type, int64_t columns, int64_t rows)
{
    struct ggml_tensor *tensor = store->next;
    if (!tensor)
        return ggml_new_tensor_2d(store->context, type, columns, rows);
    store->next = ggml_get_next_tensor(store->context, tensor);
    return tensor;
}

static struct ggml_tensor *project(struct builder *b, struct ggml_tensor *x, int64_t from,
                                   int64_t to)
{
    return ggml_mul_mat(b->nodes, stored(&b->weights, GGML_TYPE_Q8_0, from, to), x);
}

static struct ggml_tensor *norm(struct builder *b, struct ggml_tensor *x)
{
    return ggml_mul(b->nodes, ggml_rms_norm(b->nodes, x, 1e-5F),
                    stored(&b->weights, GGML_TYPE_F32, b->shape.width, 1));
}

/* Stores `x` in a cache, and returns the cache as `columns` by `rows` for each head. */
static struct ggml_tensor *remember(struct builder *b, struct ggml_tensor *x, int64_t columns,
                                    int64_t rows)
{
    int64_t kv_width = b->shape.width / b->shape.heads * b->shape.kv_heads;
    struct ggml_tensor *cache = stored(&b->cache, GGML_TYPE_F16, kv_width, CONTEXT);
    ggml_build_forward_expand(
        b->graph, ggml_cpy(b->nodes, x, ggml_view_1d(b->nodes, cache, kv_width * b->tokens, 0)));
    return ggml_view_3d(b->nodes, cache, columns, rows, b->shape.kv_heads,
                        (size_t)columns * HALF_BYTES, (size_t)(columns * rows) * HALF_BYTES, 0);
}

static struct ggml_tensor *attend(struct builder *b, struct ggml_tensor *x)
{
    int64_t width = b->shape.width, head = width / b->shape.heads,
            kv_width = head * b->shape.kv_heads;
    struct ggml_tensor *queries =
        ggml_reshape_3d(b->nodes, project(b, x, width, width), head, b->shape.heads, b->tokens);
    struct ggml_tensor *keys = ggml_reshape_3d(b->nodes, project(b, x, width, kv_width), head,
                                               b->shape.kv_heads, b->tokens);
    /* Two cheap nodes stand in for the rotary embedding, whose arguments differ between releases.
     */
    queries = ggml_permute(b->nodes, ggml_silu(b->nodes, queries), 0, 2, 1, 3);
    keys = remember(b, ggml_silu(b->nodes, keys), head, b->context);
    struct ggml_tensor *values = remember(b, project(b, x, width, kv_width), b->context, head);
    x = ggml_mul_mat(b->nodes, values,
                     ggml_soft_max(b->nodes, ggml_mul_mat(b->nodes, keys, queries)));
    x = ggml_reshape_2d(b->nodes, ggml_cont(b->nodes, ggml_permute(b->nodes, x, 0, 2, 1, 3)), width,
                        b->tokens);
    return project(b, x, width, width);
}

static struct ggml_tensor *feed_forward(struct builder *b, struct ggml_tensor *x)
{
    struct ggml_tensor *gate = ggml_silu(b->nodes, project(b, x, b->shape.width, b->shape.hidden));
    x = ggml_mul(b->nodes, gate, project(b, x, b->shape.width, b->shape.hidden));
    return project(b, x, b->shape.hidden, b->shape.width);
}

/* In the same memory each time, as llama.cpp does. */
static void build(struct builder *b, int64_t tokens, int64_t context)
{
    static _Alignas(64) char memory[1 << 22];
    ggml_free(b->nodes);
    b->nodes = ggml_init((struct ggml_init_params){sizeof memory, memory, true});
    b->graph = ggml_new_graph_custom(b->nodes, GRAPH_SIZE, false);
    b->weights.next = ggml_get_first_tensor(b->weights.context);
    b->cache.next = ggml_get_first_tensor(b->cache.context);
    b->tokens = tokens;
    b->context = context;

    struct ggml_tensor *inputs = stored(&b->cache, GGML_TYPE_F32, b->shape.width, CONTEXT);
    struct ggml_tensor *x =
        ggml_reshape_2d(b->nodes, ggml_view_1d(b->nodes, inputs, b->shape.width * tokens, 0),
                        b->shape.width, tokens);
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

static uint64_t time_token(struct ggml_backend_sched *scheduler, struct ggml_cgraph *graph,
                           enum way way)
{
    static uint64_t last_ns;
    bypass_set(way != HOOKED);
    ggml_backend_sched_set_eval_callback(scheduler, way == EVAL_CALLBACK ? on_eval : NULL,
                                         &last_ns);
    uint64_t start_ns = 0;
    long burst = scenario_number("burst", 1);
    for (long token = burst > 1 ? -1 : 0; token < burst; token++) {
        start_ns = token == 0 ? scenario_now_ns() : start_ns;
        if (ggml_backend_sched_graph_compute(scheduler, graph) != 0)
            scenario_fail("decoding", way);
    }
    return (scenario_now_ns() - start_ns) / (uint64_t)burst;
}

static void time_round(struct ggml_backend_sched *scheduler, struct ggml_cgraph *graph, bool prints)
{
    static unsigned short state[3];
    uint64_t times_ns[WAYS] = {0};
    for (size_t done = 0; done < WAYS;) {
        enum way way = (enum way)(erand48(state) * WAYS);
        if (!times_ns[way]) {
            times_ns[way] =
                time_token(scheduler, graph, scenario_is("ways", "hooked") ? HOOKED : way);
            done++;
        }
    }
    for (size_t way = 0; prints && way < WAYS; way++)
        printf("%" PRIu64 "%c", times_ns[way], way + 1 < WAYS ? ' ' : '\n');
}

static void print_peak_memory(void)
{
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        scenario_fail("reading the peak memory", 0);
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strstr(line, "VmHWM"))
            fputs(line, stderr);
    fclose(status);
}

int main(int argc, char **argv)
{
    static const struct shape tiny = {6, 288, 768, 6, 6, 512}, smol = {30, 576, 1536, 9, 3, 49152};
    const struct ggml_init_params descriptions = {1 << 20, NULL, true};
    scenario_init(argc, argv);
    struct builder b = {scenario_is("shape", "135m") ? smol : tiny,
                        {ggml_init(descriptions)},
                        {ggml_init(descriptions)}};
    build(&b, 1, CONTEXT);

    /* The time of these products does not depend on the values. */
    struct ggml_backend *cpu = ggml_backend_cpu_init();
    struct ggml_backend_buffer *weights = ggml_backend_alloc_ctx_tensors(b.weights.context, cpu);
    ggml_backend_buffer_set_usage(weights, GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
    ggml_backend_buffer_clear(weights, 0);
    ggml_backend_buffer_clear(ggml_backend_alloc_ctx_tensors(b.cache.context, cpu), 0);
    ggml_backend_cpu_set_n_threads(cpu, (int)scenario_number("threads", 2));
    struct ggml_backend_sched *scheduler =
        ggml_backend_sched_new(&cpu, NULL, 1, GRAPH_SIZE, false, true);

    bypass_init();
    for (long round = 0; round < WARM_UP_ROUNDS + scenario_number("rounds", 100); round++) {
        if (!round || scenario_is("shapes", "changing")) {
            bypass_set(false);
            build(&b, 1 + round % 2, CONTEXT - 32 * (round % 5));
            ggml_backend_sched_reset(scheduler);
            ggml_backend_sched_alloc_graph(scheduler, b.graph);
        }
        time_round(scheduler, b.graph, round >= WARM_UP_ROUNDS);
    }
    print_peak_memory();
    return 0;
}
