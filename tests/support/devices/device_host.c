/* Small ggml programs that use devices in the less usual ways. It is compiled with the headers of
 * the ggml that it is linked with. `backend=` names the mock's library, and `case=` one of the
 * functions below. Each prints the first values of its result. */
#include "tests/support/scenario.h"

#include "ggml-alloc.h"
#include "ggml-backend-impl.h"
#include "ggml-cpu.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 256, HIDDEN = 512, RUNS = 5, NODES_MAX = 2048 };

static ggml_backend_t device, cpu;
static struct ggml_context *weights, *work;
static struct ggml_cgraph *graph;

static struct ggml_context *new_context(void)
{
    return ggml_init((struct ggml_init_params){.mem_size = 1 << 22, .no_alloc = true});
}

static struct ggml_tensor *matrix(struct ggml_context *context, const char *name, int columns,
                                  int rows)
{
    return ggml_set_name(ggml_new_tensor_2d(context, GGML_TYPE_F32, columns, rows), name);
}

static struct ggml_tensor *input(const char *name, int columns, int rows)
{
    struct ggml_tensor *tensor = matrix(work, name, columns, rows);
    ggml_set_input(tensor);
    return tensor;
}

static void load_weights(ggml_backend_t owner)
{
    static float values[WIDTH * HIDDEN];
    ggml_backend_buffer_set_usage(ggml_backend_alloc_ctx_tensors(weights, owner),
                                  GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        values[i] = (float)((int)((i * 3 + i / 97) % 17) - 7) / 100;
    for (struct ggml_tensor *tensor = ggml_get_first_tensor(weights); tensor;
         tensor = ggml_get_next_tensor(weights, tensor))
        ggml_backend_tensor_set(tensor, values, 0, ggml_nbytes(tensor));
}

static ggml_backend_sched_t new_scheduler(void)
{
    return ggml_backend_sched_new((ggml_backend_t[]){device, cpu}, NULL, 2, NODES_MAX, false, true);
}

static void print_result(const struct ggml_tensor *result)
{
    float values[WIDTH];
    ggml_backend_tensor_get(result, values, 0, sizeof values);
    printf("%f %f\n", values[0], values[1]);
}

static void run(ggml_backend_sched_t scheduler, struct ggml_tensor *result)
{
    ggml_set_output(result);
    ggml_build_forward_expand(graph, result);
    ggml_backend_sched_alloc_graph(scheduler, graph);
    for (long i = 0; i < scenario_number("rounds", RUNS); i++) {
        scenario_before_round(i);
        ggml_backend_sched_graph_compute_async(scheduler, graph);
        ggml_backend_sched_synchronize(scheduler);
    }
    print_result(result);
}

static struct ggml_tensor *chain_of(long nodes)
{
    struct ggml_tensor *value = matrix(weights, "start", WIDTH, 1);
    load_weights(device);
    while (nodes-- > 0)
        value = ggml_scale(work, value, 1);
    return value;
}

static void chain(void)
{
    run(new_scheduler(), chain_of(scenario_number("nodes", 10)));
}

/* As ollama does it: no call of the scheduler or of ggml's wrappers can be hooked. */
static void linked_scheduler(void)
{
    void *library = dlopen(scenario_text("backend"), RTLD_NOW);
    ggml_backend_reg_t registry = ((ggml_backend_init_t)dlsym(library, "ggml_backend_init"))();
    ggml_backend_dev_t first = registry->iface.get_device(registry, 0);
    device = first->iface.init_backend(first, NULL);
    struct ggml_tensor *result = chain_of(20);
    ggml_build_forward_expand(graph, result);
    ggml_backend_alloc_ctx_tensors(work, device);
    for (int i = 0; i < RUNS; i++) {
        device->iface.graph_compute(device, graph);
        device->iface.synchronize(device);
    }
    print_result(result);
}

static struct ggml_backend_meta_split_state spread(const struct ggml_tensor *tensor, void *unused)
{
    bool is_up = strcmp(tensor->name, "up") == 0, is_down = strcmp(tensor->name, "down") == 0;
    struct ggml_backend_meta_split_state state = {.axis = GGML_BACKEND_SPLIT_AXIS_MIRRORED,
                                                  .n_segments = 1};
    if (is_up || is_down) {
        state.axis = is_up ? GGML_BACKEND_SPLIT_AXIS_1 : GGML_BACKEND_SPLIT_AXIS_0;
        state.ne[0] = state.ne[1] = HIDDEN / 2;
    }
#ifdef IS_GGML_1
    state.nr[0] = 1;
#endif
    return state;
}

/* Over two CPU devices, which really compute. */
static void tensor_parallel(void)
{
    ggml_backend_dev_t both[] = {ggml_backend_get_device(cpu), ggml_backend_get_device(cpu)};
    device = ggml_backend_dev_init(ggml_backend_meta_device(both, 2, spread, NULL), NULL);
    struct ggml_tensor *up = matrix(weights, "up", WIDTH, HIDDEN),
                       *down = matrix(weights, "down", HIDDEN, WIDTH),
                       *x = matrix(weights, "x", WIDTH, 1);
    load_weights(device);
    struct ggml_tensor *y = ggml_mul_mat(work, down, ggml_relu(work, ggml_mul_mat(work, up, x)));
    run(new_scheduler(), ggml_scale(work, ggml_add(work, y, x), 2));
}

static void unselected(void)
{
    ggml_backend_sched_t scheduler = new_scheduler();
    struct ggml_tensor *used = input("used", WIDTH, HIDDEN),
                       *unused = input("unused", WIDTH, HIDDEN);
    struct ggml_tensor *ways[] = {ggml_set_name(ggml_scale(work, used, 2), "taken"),
                                  ggml_set_name(ggml_mul_mat(work, unused, unused), "skipped")};
    struct ggml_tensor *result = ggml_build_forward_select(graph, ways, 2, 0);
    for (size_t i = 0; i < 2; i++) {
        ggml_backend_sched_set_tensor_backend(scheduler, ways[i]->src[0], cpu);
        ggml_backend_sched_set_tensor_backend(scheduler, ways[i], device);
    }
    run(scheduler, result);
}

static void hinted(void)
{
    struct ggml_tensor *square = matrix(weights, "square", WIDTH, WIDTH),
                       *x = matrix(weights, "x", WIDTH, HIDDEN);
    load_weights(cpu);
    struct ggml_tensor *fast = ggml_set_name(ggml_mul_mat(work, square, x), "fast");
    ggml_mul_mat_set_hint(fast, GGML_HINT_SRC0_IS_HADAMARD);
    run(ggml_backend_sched_new(&cpu, NULL, 1, NODES_MAX, false, false),
        ggml_mul_mat(work, ggml_view_2d(work, square, WIDTH, 1, square->nb[1], 0), fast));
}

static void first_nan(void)
{
    struct ggml_tensor *x = matrix(weights, "x", WIDTH, 1);
    load_weights(cpu);
    run(ggml_backend_sched_new(&cpu, NULL, 1, NODES_MAX, false, false),
        ggml_scale(work, ggml_sqrt(work, ggml_scale(work, x, -1)), 2));
}

#ifdef IS_GGML_1
/* With each run it has one more part of a weight on the device already. */
static bool copy_from_cache(ggml_backend_t backend, const struct ggml_tensor *source,
                            struct ggml_tensor *target, struct ggml_cgraph *split, void *cache)
{
    static size_t calls;
    struct ggml_context *views = new_context();
    for (size_t i = 0, hits = ++calls; i < hits; i++) {
        struct ggml_tensor *from = ggml_view_1d(views, cache, WIDTH, i * source->nb[1]),
                           *to = ggml_view_1d(views, target, WIDTH, i * source->nb[1]);
        ggml_backend_view_init(from);
        ggml_backend_view_init(to);
        ggml_backend_tensor_copy_async(backend, backend, from, to);
    }
    ggml_free(views);
    ggml_backend_tensor_set_async(backend, target, source->data, 0, source->nb[1]);
    return true;
}

static void expert_cache(void)
{
    struct ggml_context *on_device = new_context();
    struct ggml_tensor *cache = matrix(on_device, "cache", WIDTH, WIDTH),
                       *experts = matrix(weights, "experts", WIDTH, WIDTH);
    ggml_backend_alloc_ctx_tensors(on_device, device);
    load_weights(cpu);
    ggml_backend_sched_t scheduler = new_scheduler();
    ggml_backend_sched_set_copy_callback(scheduler, copy_from_cache, cache);
    run(scheduler, ggml_mul_mat(work, experts, input("x", WIDTH, WIDTH)));
}

/* The last split reads only what the first has made, so that is fetched before the third. */
static void prefetch(void)
{
    ggml_backend_sched_t scheduler = new_scheduler();
    struct ggml_tensor *early = ggml_set_name(chain_of(5), "early");
    struct ggml_tensor *second = ggml_scale(work, ggml_scale(work, early, 2), 2),
                       *third = ggml_scale(work, second, 3), *fourth = ggml_scale(work, early, 4);
    ggml_backend_sched_set_tensor_backend(scheduler, second->src[0], device);
    ggml_backend_sched_set_tensor_backend(scheduler, second, cpu);
    ggml_backend_sched_set_tensor_backend(scheduler, third, device);
    ggml_backend_sched_set_tensor_backend(scheduler, fourth, cpu);
    ggml_build_forward_expand(graph, third);
    run(scheduler, fourth);
}
#endif

int main(int argc, char **argv)
{
#define CASE(name)  \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(chain),        CASE(linked_scheduler), CASE(tensor_parallel),
                 CASE(unselected),   CASE(hinted),           CASE(first_nan),
#ifdef IS_GGML_1
                 CASE(expert_cache), CASE(prefetch)
#endif
    };
    scenario_init(argc, argv);
    cpu = ggml_backend_cpu_init();
    ggml_backend_cpu_set_n_threads(cpu, 1);
    if (scenario_text("backend") && !scenario_is("case", "linked_scheduler"))
        device = ggml_backend_dev_init(
            ggml_backend_reg_dev_get(ggml_backend_load(scenario_text("backend")), 0), NULL);
    weights = new_context();
    work = new_context();
    graph = ggml_new_graph_custom(work, NODES_MAX, false);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (scenario_is("case", cases[i].name)) {
            cases[i].run();
            return 0;
        }
    }
    scenario_fail("finding the case", 0);
}
