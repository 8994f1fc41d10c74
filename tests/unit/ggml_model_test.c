/* What no CPU build of ggml shows: asynchronous splits, copies, and records that are wrong. */
#include "engine/base/scope.h"
#include "tests/unit/sample.h"
#include "tests/unit/suites.h"

enum { START_NS = 5000, CALL_NS = 300, RUN_ID = 7 };

static void add_tensor(struct sample *sample, const char *op, uint64_t source)
{
    struct rows sources = {0};
    if (*op)
        ROWS_ADD(sources, ggml_tensor_sources, source);
    SAMPLE_ADD(sample, ggml_tensor, .op = TEXT(op), .name = TEXT("t"), .type = TEXT("f32"),
               .storage = ABSENT, .sources = ROWS(sources));
}

/* Node 0 on the CPU feeds node 1. If `offloaded`, that is on a GPU, through a copy. */
static void define(struct sample *sample, bool offloaded)
{
    SAMPLE_ADD(sample, ggml_family, .nodes = 2, .tensors = 3 + offloaded, .splits = 2,
               .copies = offloaded);
    add_tensor(sample, "SQR", 2);
    add_tensor(sample, "NEG", offloaded ? 3 : 0);
    for (int i = 0; i <= offloaded; i++)
        add_tensor(sample, "", 0);
    SAMPLE_ADD(sample, ggml_split, .first = 0, .count = 1, .device = TEXT("CPU"));
    SAMPLE_ADD(sample, ggml_split, .first = 1, .count = 1,
               .device = TEXT(offloaded ? "GPU" : "BLAS"), .asynchronous = offloaded);
    if (offloaded)
        SAMPLE_ADD(sample, ggml_copy, .split = 1, .source = 0, .target = 3);
    struct rows shapes = {0};
    ROWS_ADD(shapes, ggml_shapes_tensors, 1, 8, 1, 1, 1, 4, 32, 32, 32, 32, 0, 0, ABSENT);
    SAMPLE_ADD(sample, ggml_buffer, .key = 1, .name = TEXT("b"), .bytes = 64);
    SAMPLE_ADD(sample, ggml_shapes, .tensors = ROWS(shapes));
}

static void add_run(struct sample *sample, uint64_t pieces)
{
    struct rows steps = {0}, states = {0}, times = {0};
    ROWS_ADD(steps, ggml_steps_steps, STEP_KIND_SPLIT, 0, 0, 100, 2);
    ROWS_ADD(steps, ggml_steps_steps, STEP_KIND_COPY, 0, 100, 40, ABSENT);
    ROWS_ADD(steps, ggml_steps_steps, STEP_KIND_SPLIT, 1, 200, 50, ABSENT);
    ROWS_ADD(states, ggml_nodes_states, TIMING_HOOK, 1);
    ROWS_ADD(times, ggml_nodes_times, 90, 80);
    SAMPLE_ADD(sample, ggml_run, .batch = BATCH_SINGLE, .pieces = pieces, .start_ns = START_NS,
               .time_ns = CALL_NS, .run = RUN_ID, .spans = ABSENT);
    SAMPLE_ADD(sample, ggml_steps, .steps = ROWS(steps));
    SAMPLE_ADD(sample, ggml_nodes, .states = ROWS(states), .times = ROWS(times));
}

static struct analysis *offloaded_run(enum step_kind wait)
{
    struct sample sample;
    sample_init(&sample);
    define(&sample, true);
    add_run(&sample, 2);
    if (wait)
        SAMPLE_ADD(&sample, ggml_wait, .kind = wait, .split = 1, .run = RUN_ID,
                   .start_ns = START_NS + 400, .time_ns = 800);
    return sample_analysis(&sample);
}

START_TEST(asynchronous_split_lasts_until_its_wait_ends)
{
    AUTO(analysis_release) struct analysis *analysis = offloaded_run(STEP_KIND_WAIT);
    const struct graph_totals *sums = analysis->totals->graphs.items[0];
    ck_assert_uint_eq(sums->time.time_ns, 1200);
    ck_assert_uint_eq(sums->splits[1].time.time_ns, 1000);
    ck_assert_uint_eq(sums->splits[1].wait_ns, 800);
    ck_assert_uint_eq(sums->nodes[1].timing, TIMING_SPLIT);
    ck_assert_uint_eq(sums->nodes[1].time.time_ns, 1000);
    ck_assert_uint_eq(sums->nodes[0].busy_ns, 2 * 90 - 80);
}
END_TEST

START_TEST(call_time_is_never_passed_off_as_device_time)
{
    AUTO(analysis_release)
    struct analysis *analysis = offloaded_run(_i ? STEP_KIND_WAIT_END_UNKNOWN : STEP_KIND_UNKNOWN);
    const struct graph_totals *sums = analysis->totals->graphs.items[0];
    ck_assert_uint_eq(sums->splits[1].time.runs, 0);
    ck_assert_uint_eq(sums->nodes[1].timing, TIMING_NONE);
}
END_TEST

START_TEST(copy_is_a_node_after_the_last_and_no_part_of_the_topology)
{
    struct sample sample;
    sample_init(&sample);
    for (int offloaded = 0; offloaded < 2; offloaded++) {
        define(&sample, offloaded);
        add_run(&sample, 2);
    }
    AUTO(analysis_release) struct analysis *analysis = sample_analysis(&sample);
    ck_assert_uint_eq(analysis->totals->graphs.count, 2);
    const struct graph_totals *sums = analysis->totals->graphs.items[1];
    const struct graph *graph = sums->graph;
    const struct node *copy = &graph->nodes.items[2];
    ck_assert_str_eq(graph->topology, analysis->totals->graphs.items[0]->graph->topology);
    ck_assert(copy->kind == NODE_COPY && sums->nodes[2].time.time_ns == 40 && copy->split == 1);
    ck_assert_uint_eq(copy->inputs.items[0], graph->nodes.items[0].outputs.items[0]);
    ck_assert_uint_eq(copy->outputs.items[0], graph->nodes.items[1].inputs.items[0]);
    ck_assert_uint_eq(graph->order.items[1], 2); /* it runs between the two */
}
END_TEST

START_TEST(copy_that_passed_no_hook_is_found_by_its_name)
{
    const char *const names[] = {"a", _i ? "a" : "b", "c", "GPU#a#0"};
    struct sample sample;
    sample_init(&sample);
    SAMPLE_ADD(&sample, ggml_family, .nodes = 3, .tensors = 4, .splits = 2);
    for (size_t i = 0; i < 4; i++) {
        struct rows sources = {0};
        if (i == 2)
            ROWS_ADD(sources, ggml_tensor_sources, 3);
        SAMPLE_ADD(&sample, ggml_tensor, .op = TEXT("NEG"), .name = TEXT(names[i]),
                   .storage = ABSENT, .sources = ROWS(sources));
    }
    SAMPLE_ADD(&sample, ggml_split, .first = 0, .count = 2, .device = TEXT("CPU"));
    SAMPLE_ADD(&sample, ggml_split, .first = 2, .count = 1, .device = TEXT("GPU"));
    SAMPLE_ADD(&sample, ggml_run, .time_ns = CALL_NS);
    AUTO(analysis_release) struct analysis *analysis = sample_analysis(&sample);
    const struct graph_totals *sums = analysis->totals->graphs.items[0];
    const struct graph *graph = sums->graph;
    const struct node *copy = &graph->nodes.items[graph->order.items[2]];
    ck_assert(copy->kind == NODE_COPY && copy->split == 1 &&
              sums->nodes[graph->order.items[2]].timing == TIMING_NONE);
    ck_assert_uint_eq(copy->inputs.count, !_i); /* two tensors of that name give no source */
    ck_assert(_i || copy->inputs.items[0] == graph->nodes.items[0].outputs.items[0]);
    ck_assert_uint_gt(sample_dump_all(analysis), 0);
}
END_TEST

START_TEST(run_counts_only_when_whole_and_defined)
{
    struct sample sample;
    sample_init(&sample);
    add_run(&sample, 2);
    define(&sample, false);
    add_run(&sample, 3); /* its last piece was dropped */
    define(&sample, false);
    add_run(&sample, 2);
    AUTO(analysis_release) struct analysis *analysis = sample_analysis(&sample);
    ck_assert_uint_eq(analysis->totals->lost[LOSS_UNREADABLE], 1);
    ck_assert_uint_eq(analysis->totals->graphs.count, 1);
    ck_assert_uint_eq(analysis->totals->graphs.items[0]->runs, 1);
}
END_TEST

/* A hostile host can send any records that are well formed. */
START_TEST(scrambled_records_still_give_dumps)
{
    uint64_t state = 1;
    size_t graphs = 0;
    for (int trial = 0; trial < 3000; trial++) {
        struct sample sample;
        sample_init(&sample);
        uint8_t *begin = capture_writer_room(sample.writer);
        define(&sample, true);
        add_run(&sample, 2);
        add_run(&sample, 2);
        size_t size = (size_t)(capture_writer_room(sample.writer) - begin);
        for (uint64_t changes = 1 + random_below(&state, 3); changes; changes--)
            begin[random_below(&state, size)] = (uint8_t)random_below(&state, trial % 2 ? 6 : 256);
        sample_end(&sample);
        AUTO(analysis_release) struct analysis *analysis = analysis_open(sample.path, false);
        int error = analysis_run(analysis, FILTER_NONE, NULL);
        close(sample.fd);
        if (error == -EXDEV) /* A record has become the start of another capture's file. */
            continue;
        ck_assert_int_eq(error, 0);
        ck_assert_uint_gt(sample_dump_all(analysis), 0);
        graphs += analysis->totals->graphs.count;
    }
    ck_assert_uint_gt(graphs, 500); /* the changes leave many deep enough to matter */
}
END_TEST

TCase *ggml_model_tests(void)
{
    TCase *tests = tcase_create("ggml model");
    tcase_add_test(tests, asynchronous_split_lasts_until_its_wait_ends);
    tcase_add_loop_test(tests, call_time_is_never_passed_off_as_device_time, 0, 2);
    tcase_add_test(tests, copy_is_a_node_after_the_last_and_no_part_of_the_topology);
    tcase_add_loop_test(tests, copy_that_passed_no_hook_is_found_by_its_name, 0, 2);
    tcase_add_test(tests, run_counts_only_when_whole_and_defined);
    tcase_add_test(tests, scrambled_records_still_give_dumps);
    return tests;
}
