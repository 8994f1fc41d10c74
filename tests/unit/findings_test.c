/* Each kind of finding on a made-up stream, where its cost is known exactly. Every test is run
 * twice: with the fault, and as a healthy twin that must stay quiet. */
#include "engine/findings/answers.h"
#include "tests/unit/stream.h"
#include "tests/unit/suites.h"

#define IS_FAULTY (_i == 1)
#define RUNS UINT64_C(20)

static struct stream stream;

static const struct graph *begin(const struct runtime_traits *traits, const struct link *links)
{
    stream_init(&stream, FILTER_NONE, NULL);
    return stream_graph(&stream, traits, "decode", links);
}

/* With the fault there is this one finding, and without it none. */
static void expect(bool is_faulty, const char *kind, uint64_t cost_ns, const char *words)
{
    stream_end(&stream);
    struct answers *answers = answers_new(stream.analysis, true);
    const struct findings *findings = &answers->findings;
    ck_assert_msg(findings->count == is_faulty, "%zu findings; the last says: %s", findings->count,
                  findings->count ? findings->items[findings->count - 1].message : "");
    EACH_ITEM (finding, *findings) {
        ck_assert_str_eq(finding->type->kind, kind);
        ck_assert_uint_eq(finding->cost_ns, cost_ns);
        ck_assert_msg(strstr(finding->message, words), "it says: %s", finding->message);
        ck_assert(*finding->advice && finding->evidence.cells.count);
    }
    answers_release(&answers);
    stream_fini(&stream);
}

static void add_runs(const struct graph *graph, const uint64_t *times_ns)
{
    for (size_t i = 0; i < RUNS; i++)
        stream_add_run(&stream, stream_begin_run(&stream, graph, times_ns));
}

static const struct link on_cpu[] = {{"MUL_MAT", CPU, 64}, {"SOFT_MAX", CPU, 64}, {0}};

static void add_bad_value(const struct graph *graph, uint64_t at_ns, struct value_range result)
{
    result.operand = 2;
    result.elements = 64;
    stream_add_event(&stream,
                     (struct event){.kind = EVENT_BAD_VALUE,
                                    .at_ns = at_ns,
                                    .graph = graph,
                                    .run_number = 3,
                                    .bad_value = {.node = 1, .items = &result, .count = 1}});
}

START_TEST(nan_is_found_and_an_infinity_after_it_is_not)
{
    const struct graph *graph = begin(&runtime_ggml, on_cpu);
    add_runs(graph, (uint64_t[]){MS, MS});
    if (IS_FAULTY) {
        add_bad_value(graph, MS, (struct value_range){.nans = 5});
        add_bad_value(graph, 2 * MS, (struct value_range){.infinities = 1});
    }
    expect(IS_FAULTY, "nan", ABSENT,
           "SOFT_MAX (node 1) made the first NaN, in run 3 of decode graph 0: 5 of 64");
}
END_TEST

START_TEST(infinity_is_found)
{
    const struct graph *graph = begin(&runtime_ggml, on_cpu);
    add_runs(graph, (uint64_t[]){MS, MS});
    if (IS_FAULTY)
        add_bad_value(graph, MS, (struct value_range){.infinities = 2});
    expect(IS_FAULTY, "infinity", ABSENT, "the first +inf, in run 3 of decode graph 0: 2 of 64");
}
END_TEST

START_TEST(losses_add_up)
{
    add_runs(begin(&runtime_ggml, on_cpu), (uint64_t[]){MS, MS});
    for (enum loss cause = LOSS_RING_FULL; IS_FAULTY && cause <= LOSS_NO_DAEMON; cause++)
        stream_add_event(&stream,
                         (struct event){.kind = EVENT_LOSS, .loss = {.cause = cause, .count = 6}});
    expect(IS_FAULTY, "loss", ABSENT, "12 runs or commands were lost");
}
END_TEST

START_TEST(notice_with_a_remedy_is_unseen_work)
{
    add_runs(begin(&runtime_ggml, on_cpu), (uint64_t[]){MS, MS});
    LIST_APPEND(stream.analysis->model->notices,
                ((struct notice){.text = "no timestamps", .remedy = IS_FAULTY ? "Update." : NULL}));
    expect(IS_FAULTY, "unseen", ABSENT, "no timestamps");
}
END_TEST

START_TEST(fallback_is_charged_with_the_node_that_follows_it)
{
    uint64_t device = IS_FAULTY ? CPU : GPU;
    const struct link links[] = {{"MUL_MAT", GPU, 64},
                                 {"SOFT_MAX", device, 64, .fallback = FALLBACK_UNSUPPORTED},
                                 {"SCALE", device, 64},
                                 {"MUL_MAT", GPU, 64},
                                 {0}};
    add_runs(begin(&runtime_ggml, links), (uint64_t[]){MS, 5 * MS, MS, MS});
    expect(IS_FAULTY, "fallback", RUNS * 6 * MS,
           "SOFT_MAX (u8 -> u8) and 1 other node ran on the CPU, unsupported by GPU: 75%");
}
END_TEST

START_TEST(placement_that_changes_costs_the_difference)
{
    const struct link on_gpu[] = {{"MUL_MAT", GPU, 64}, {"SOFT_MAX", GPU, 64}, {0}};
    add_runs(begin(&runtime_ggml, on_gpu), (uint64_t[]){MS, MS});
    add_runs(stream_graph(&stream, &runtime_ggml, "decode", IS_FAULTY ? on_cpu : on_gpu),
             (uint64_t[]){4 * MS, MS});
    expect(IS_FAULTY, "placement_changed", RUNS * 3 * MS,
           "2 nodes moved from GPU to CPU: 2.0 ms a run, then 5.0 ms");
}
END_TEST

/* The first node takes 4 ms and the second 1 ms. So many threads work on the first, and in all they
 * wait for `wait_ns` in it. */
static void add_pool_runs(uint64_t threads, uint64_t cpus, uint32_t working, uint64_t wait_ns)
{
    const struct graph *graph = begin(&runtime_ggml, on_cpu);
    for (size_t i = 0; i < RUNS; i++) {
        struct run *run = stream_begin_run(&stream, graph, (uint64_t[]){4 * MS, MS});
        run->cpus = cpus;
        run->splits[0].threads = threads;
        run->nodes[0].threads_active = working;
        run->nodes[0].wait_ns = wait_ns;
        run->nodes[1].threads_active = (uint32_t)threads;
        run->nodes[1].wait_ns = 0;
        stream_add_run(&stream, run);
    }
}

START_TEST(too_many_threads_explain_their_waiting)
{
    add_pool_runs(8, IS_FAULTY ? 2 : 8, 8, IS_FAULTY ? 24 * MS : 0);
    expect(
        IS_FAULTY, "oversubscribed", RUNS * 3 * MS,
        "decode ran 8 threads on 2 usable CPUs for 100.0 ms, and they waited at barriers for 60%");
}
END_TEST

START_TEST(node_on_one_thread_is_serial)
{
    add_pool_runs(4, 4, IS_FAULTY ? 1 : 4, IS_FAULTY ? 12 * MS : 0);
    expect(IS_FAULTY, "serial_nodes", RUNS * 4 * MS,
           "1 node on one thread took 80% of decode's CPU time");
}
END_TEST

START_TEST(waiting_for_the_slowest_thread_is_imbalance)
{
    add_pool_runs(4, 4, 4, IS_FAULTY ? 10 * MS : 2 * MS);
    expect(IS_FAULTY, "imbalance", RUNS * 5 * MS / 2,
           "took 50% of decode's CPU time (50.0 ms), most of all in MUL_MAT (node 0)");
}
END_TEST

static bool uploads_return;

/* A transfer of 1 MiB and a kernel, with a gap before them. */
static void add_command_runs(const char *transfer, uint64_t transfer_ns, uint64_t kernel_ns,
                             uint64_t gap_ns)
{
    const struct link links[] = {{transfer, GPU, 1 << 20, NODE_COPY}, {"kernel", GPU, 64}, {0}};
    const struct graph *graph = begin(&runtime_opencl, links);
    for (size_t i = 0; i < RUNS; i++) {
        stream.now_ns += gap_ns;
        struct run *run = stream_begin_run(&stream, graph, (uint64_t[]){transfer_ns, kernel_ns});
        for (size_t node = 0; node < 2; node++)
            LIST_APPEND(run->commands,
                        (struct command){.node = node,
                                         .name = links[node].op,
                                         .device = GPU,
                                         .kind = links[node].kind,
                                         .at = run->nodes[node].at,
                                         .busy_ns = run->nodes[node].at.time_ns,
                                         .bytes = node ? ABSENT : 1 << 20,
                                         .queue_delay_ns = ABSENT,
                                         .upload = {.is_sampled = !node,
                                                    .is_compared = !node && i,
                                                    .repeats = !node && i,
                                                    .returns = !node && uploads_return},
                                         .gap_ns = node ? 0 : gap_ns,
                                         .gap = GAP_AFTER_WAIT});
        stream_add_run(&stream, run);
    }
}

START_TEST(device_that_waits_for_the_program_is_starved)
{
    add_command_runs("read_buffer", MS / 10, MS, IS_FAULTY ? 4 * MS : MS / 10);
    expect(IS_FAULTY, "device_starved", RUNS * 4 * MS,
           "GPU had nothing to do for 78% of the time (80.0 ms): 20 gaps");
}
END_TEST

START_TEST(device_that_mostly_transfers_is_bound_by_it)
{
    add_command_runs("read_buffer", IS_FAULTY ? 3 * MS : MS, 2 * MS, 0);
    expect(IS_FAULTY, "transfer_bound", RUNS * 3 * MS,
           "GPU spent 60.0 ms on 20 transfers of 20.0 MiB in all, and 40.0 ms on computing");
}
END_TEST

START_TEST(repeated_upload_explains_the_transfers)
{
    add_command_runs("write_buffer", IS_FAULTY ? 3 * MS : MS / 10, 2 * MS, 0);
    expect(IS_FAULTY, "repeated_upload", RUNS * 3 * MS,
           "was uploaded 20 times, with the same bytes in 19 of 19 samples, to GPU: 20.0 MiB in "
           "60.0 ms, 60% of its time");
}
END_TEST

START_TEST(peak_is_the_sum_of_what_is_alive_at_once)
{
    uint64_t bytes = IS_FAULTY ? 30 << 20 : 2 << 20;
    const struct link links[] = {
        {"MUL_MAT", CPU, bytes}, {"SOFT_MAX", CPU, 2 * bytes}, {"SUM", CPU, 4}, {0}};
    add_runs(begin(&runtime_ggml, links), (uint64_t[]){MS, MS, MS});
    expect(IS_FAULTY, "memory_peak", ABSENT,
           "needs 90.0 MiB for intermediate tensors, besides 1.0 MiB of weights");
}
END_TEST

static void begin_commands(void)
{
    add_command_runs("read_buffer", MS / 10, MS, 0);
}

START_TEST(builds_after_the_first_are_the_cost_of_rebuilding)
{
    begin_commands();
    for (uint64_t i = 0; i < RUNS; i++)
        stream_add_event(&stream, (struct event){.kind = EVENT_BUILD,
                                                 .at_ns = ABSENT,
                                                 .call = {.call = "clBuildProgram",
                                                          .count = 1,
                                                          .time_ns = MS,
                                                          .kernels = "blur",
                                                          .program = IS_FAULTY ? 0 : i}});
    expect(IS_FAULTY, "rebuild", (RUNS - 1) * MS, "with blur was built 20 times");
}
END_TEST

START_TEST(objects_that_grow_in_number_are_a_leak)
{
    begin_commands();
    const struct leak leak = {.kind = OBJECT_KIND_MEMORY,
                              .count = 40,
                              .bytes = 40 << 20,
                              .site_count = 40,
                              .site_bytes = 40 << 20,
                              .is_growing = IS_FAULTY};
    stream_add_event(&stream, (struct event){.kind = EVENT_LEAKS,
                                             .at_ns = ABSENT,
                                             .leaks = {.items = &leak, .count = 1}});
    expect(IS_FAULTY, "leak", ABSENT, "40 buffers (40.0 MiB) were made");
}
END_TEST

START_TEST(failed_work_is_found_and_a_failed_query_is_not)
{
    begin_commands();
    stream_add_event(&stream, (struct event){.kind = EVENT_FAILURE,
                                             .at_ns = MS,
                                             .call = {.call = "clCall",
                                                      .error = "CL_INVALID_VALUE",
                                                      .count = 1,
                                                      .time_ns = ABSENT,
                                                      .program = ABSENT,
                                                      .failure = IS_FAULTY ? FAILURE_OF_WORK
                                                                           : FAILURE_HARMLESS}});
    expect(IS_FAULTY, "failed_call", ABSENT, "clCall failed 1 time with CL_INVALID_VALUE");
}
END_TEST

START_TEST(wait_far_beyond_the_commands_usual_time_is_a_hang)
{
    begin_commands();
    stream.analysis->model->clock.monotonic_ns = 6000 * MS;
    stream_add_event(
        &stream, (struct event){.kind = EVENT_UNFINISHED_COMMAND,
                                .at_ns = 1000 * MS,
                                .unfinished_command = {.name = "spin",
                                                       .is_certain = true,
                                                       .count = 1,
                                                       .expected_ns = IS_FAULTY ? MS : 4000 * MS,
                                                       .call = "clFinish",
                                                       .since_ns = 1000 * MS}});
    expect(IS_FAULTY, "hung_command", 5000 * MS,
           "spin had not finished after the program had waited 5.0 s in clFinish");
}
END_TEST

START_TEST(uploads_that_nothing_reads_cost_their_time)
{
    begin_commands();
    for (size_t i = 0; i < (IS_FAULTY ? RUNS : 2); i++)
        stream_add_event(
            &stream,
            (struct event){.kind = EVENT_UNUSED_UPLOAD,
                           .at_ns = MS,
                           .unused_upload = {
                               .device = GPU, .bytes = 1 << 20, .count = 1, .time_ns = MS / 10}});
    expect(IS_FAULTY, "unused_upload", RUNS * MS / 10,
           "1.0 MiB was uploaded 20 times and never read");
}
END_TEST

START_TEST(upload_of_what_was_just_downloaded_is_a_round_trip)
{
    uploads_return = IS_FAULTY;
    add_command_runs("write_buffer", MS / 10, MS, 0);
    uploads_return = false;
    expect(IS_FAULTY, "round_trip", RUNS * MS / 10,
           "1.0 MiB went to the host and came back unchanged");
}
END_TEST

TCase *findings_tests(void)
{
    const TTest *const all[] = {nan_is_found_and_an_infinity_after_it_is_not,
                                infinity_is_found,
                                losses_add_up,
                                notice_with_a_remedy_is_unseen_work,
                                fallback_is_charged_with_the_node_that_follows_it,
                                placement_that_changes_costs_the_difference,
                                too_many_threads_explain_their_waiting,
                                node_on_one_thread_is_serial,
                                waiting_for_the_slowest_thread_is_imbalance,
                                device_that_waits_for_the_program_is_starved,
                                device_that_mostly_transfers_is_bound_by_it,
                                repeated_upload_explains_the_transfers,
                                builds_after_the_first_are_the_cost_of_rebuilding,
                                objects_that_grow_in_number_are_a_leak,
                                failed_work_is_found_and_a_failed_query_is_not,
                                wait_far_beyond_the_commands_usual_time_is_a_hang,
                                uploads_that_nothing_reads_cost_their_time,
                                upload_of_what_was_just_downloaded_is_a_round_trip,
                                peak_is_the_sum_of_what_is_alive_at_once};
    TCase *tests = tcase_create("findings");
    for (size_t i = 0; i < sizeof all / sizeof(const TTest *); i++)
        tcase_add_loop_test(tests, all[i], 0, 2);
    return tests;
}
