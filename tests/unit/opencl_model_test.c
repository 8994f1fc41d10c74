/* Edges and loops, from streams of commands that are made up for the purpose. */
#include "engine/base/scope.h"
#include "tests/unit/sample.h"
#include "tests/unit/suites.h"

enum { BUFFER_BYTES = 16, KERNELS = 64, BUFFERS = 99 };

static struct sample sample;
static uint64_t sequence, thread;

static void begin_stream(void)
{
    sample_init(&sample);
    sequence = thread = 0;
    SAMPLE_ADD(&sample, opencl_device, .name = TEXT("device"));
    for (size_t i = 0; i < KERNELS; i++)
        SAMPLE_ADD(&sample, opencl_kernel, .kernel = i + 1,
                   .name = TEXT(((char[]){(char)('A' + i), 0})));
    for (size_t i = 1; i <= BUFFERS; i++)
        SAMPLE_ADD(&sample, opencl_memory, i, MEMORY_KIND_BUFFER, i, BUFFER_BYTES, 0, BUFFER_BYTES);
}

static void add_command(uint64_t kernel, const struct rows *uses)
{
    SAMPLE_ADD(&sample, opencl_command, .sequence = sequence++, .thread = thread,
               .kind = kernel == ABSENT ? COMMAND_KIND_WRITE_BUFFER : COMMAND_KIND_KERNEL,
               .kernel = kernel + 1, .uses = ROWS(*uses), .blocked_ns = ABSENT);
}

/* A capital letter is a kernel that updates one buffer; a dot is an upload to it. */
static void add_letters(const char *letters, size_t times)
{
    for (size_t i = 0; i < times * strlen(letters); i++) {
        char letter = letters[i % strlen(letters)];
        struct rows uses = {0};
        ROWS_ADD(uses, opencl_command_uses, 0, letter == '.' ? ACCESS_WRITE : ACCESS_MAY_WRITE, 1,
                 0, 0, ABSENT);
        add_command(letter == '.' ? ABSENT : (uint64_t)(letter - 'A'), &uses);
    }
}

/* Each graph as its letters and its runs: ".*1 AB*20". */
static void assert_graphs(const char *expected)
{
    AUTO(analysis_release) struct analysis *analysis = sample_analysis(&sample);
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = heap_stream(&text, &size);
    EACH_ITEM (sums, analysis->totals->graphs) {
        fputs((*sums)->graph->id ? " " : "", out);
        EACH_ITEM (node, (*sums)->graph->nodes)
            fputc(node->kind == NODE_COPY ? '.' : node->op[0], out);
        fprintf(out, "*%lu", (unsigned long)(*sums)->runs);
    }
    fclose(out);
    ck_assert_str_eq(text, expected);
}

static const struct {
    struct {
        const char *letters;
        size_t times;
    } parts[3];
    const char *graphs;
} streams[] = {
    {{{"..X", 1}, {"ABC", 30000}, {"ABY", 1}}, "..X*1 ABC*30000 ABY*1"},
    {{{"AB", 50}, {"CDE", 20000}, {"AB", 7}}, "AB*57 CDE*20000"},
    {{{".", 100}, {"..AB", 40}}, ".*100 ..AB*40"},
    {{{"AAB", 100}}, "AAB*100"},
    {{{"ABAB", 1}}, "ABAB*1"},
    {{{"XAAAAAAAAAAAAY", 1}}, "X*1 A*12 Y*1"},
    {{{"XAAAAAAAAAAAAY", 5}}, "X*1 A*60 YX*4 Y*1"},
    {{{"BCDEFGHIJKAAAAAAAA", 5}}, "BCDEFGHIJKAAAAAAAA*5"},
};

START_TEST(loops_are_found_and_the_rest_are_graphs_of_their_own)
{
    begin_stream();
    for (size_t i = 0; i < 3 && streams[_i].parts[i].letters; i++)
        add_letters(streams[_i].parts[i].letters, streams[_i].parts[i].times);
    assert_graphs(streams[_i].graphs);
}
END_TEST

START_TEST(every_command_is_in_one_run_of_a_bounded_graph)
{
    uint64_t state = (uint64_t)_i, counted = 0;
    begin_stream();
    while (sequence < 30000) {
        char letters[40] = "";
        for (uint64_t i = random_below(&state, sizeof letters - 1) + 1; i-- > 0;)
            letters[i] = ".ABCDEFGH"[random_below(&state, 2 + (uint64_t)_i)];
        add_letters(letters, random_below(&state, 4) ? 1 : 1 + random_below(&state, 30));
    }
    AUTO(analysis_release) struct analysis *analysis = sample_analysis(&sample);
    EACH_ITEM (sums, analysis->totals->graphs) {
        ck_assert_uint_le((*sums)->graph->nodes.count, 2048);
        counted += (*sums)->runs * (*sums)->graph->nodes.count;
    }
    ck_assert_uint_eq(counted, sequence);
}
END_TEST

/* One bit for each node that wrote something which this node reads. */
static uint64_t writers_of(const struct graph *graph, size_t node)
{
    uint64_t writers = 0;
    EACH_ITEM (input, graph->nodes.items[node].inputs)
        if (graph->operands.items[*input].producer != ABSENT)
            writers |= 1ULL << graph->operands.items[*input].producer;
    return writers;
}

/* The judge: who wrote each byte last, and who last for certain. */
struct bytes {
    uint64_t last[BUFFER_BYTES], certain[BUFFER_BYTES];
};

static uint64_t add_random_command(uint64_t *state, struct bytes buffers[2], size_t kernel)
{
    struct bytes before[2] = {buffers[0], buffers[1]};
    struct rows uses = {0};
    uint64_t writers = 0;
    for (uint64_t argument = 0, count = 1 + random_below(state, 3); argument < count; argument++) {
        uint64_t buffer = random_below(state, 2), offset = random_below(state, BUFFER_BYTES);
        uint64_t bytes = 1 + random_below(state, BUFFER_BYTES - offset);
        enum access access = ACCESS_READ + random_below(state, 4);
        ROWS_ADD(uses, opencl_command_uses, argument, access, buffer + 1, 0, offset, bytes);
        for (uint64_t at = offset; at < offset + bytes; at++) {
            writers |=
                access == ACCESS_WRITE ? 0 : before[buffer].last[at] | before[buffer].certain[at];
            if (access != ACCESS_READ)
                buffers[buffer].last[at] = 1ULL << kernel;
            if (access == ACCESS_WRITE || access == ACCESS_UPDATE)
                buffers[buffer].certain[at] = 1ULL << kernel;
        }
    }
    add_command(kernel, &uses);
    return writers;
}

START_TEST(random_ranges_give_exactly_the_edges_of_their_bytes)
{
    uint64_t state = (uint64_t)_i, expected[KERNELS];
    struct bytes buffers[2] = {0};
    begin_stream();
    for (size_t kernel = 0; kernel < KERNELS; kernel++) {
        thread = _i % 2 ? random_below(&state, 3) : 0;
        expected[kernel] = add_random_command(&state, buffers, kernel);
    }
    AUTO(analysis_release) struct analysis *analysis = sample_analysis(&sample);
    ck_assert_uint_eq(analysis->totals->graphs.count, 1);
    for (size_t node = 0; node < KERNELS; node++)
        ck_assert_uint_eq(writers_of(analysis->totals->graphs.items[0]->graph, node),
                          expected[node]);
    ck_assert_uint_gt(sample_dump_all(analysis), 0);
}
END_TEST

START_TEST(no_edge_crosses_a_dropped_command)
{
    begin_stream();
    add_letters("AB", 1);
    sequence++;
    add_letters("CD", 1);
    AUTO(analysis_release) struct analysis *analysis = sample_analysis(&sample);
    const uint64_t expected[] = {0, 1U << 0, 0, 1U << 2};
    for (size_t node = 0; node < COUNT_OF(expected); node++)
        ck_assert_uint_eq(writers_of(analysis->totals->graphs.items[0]->graph, node),
                          expected[node]);
}
END_TEST

/* Kernel N reads buffer N and may write buffer N + 1; and each may write the buffer `shared`. */
static void add_link(uint64_t kernel, uint64_t shared)
{
    struct rows uses = {0};
    ROWS_ADD(uses, opencl_command_uses, 0, ACCESS_READ, kernel + 1, 0, 0, ABSENT);
    ROWS_ADD(uses, opencl_command_uses, 1, ACCESS_MAY_WRITE, kernel + 2, 0, 0, ABSENT);
    if (shared)
        ROWS_ADD(uses, opencl_command_uses, 2, ACCESS_MAY_WRITE, shared, 0, 0, ABSENT);
    add_command(kernel, &uses);
}

START_TEST(warm_up_of_the_last_kernel_does_not_rotate_the_loop)
{
    begin_stream();
    add_link(2, 0);
    for (size_t i = 0; i < 300; i++)
        add_link(i % 3, 0);
    assert_graphs("C*1 ABC*100");
}
END_TEST

START_TEST(kernels_that_may_write_shared_weights_all_read_the_original)
{
    begin_stream();
    for (size_t i = 0; i < 100; i++)
        add_link(i % 2 * 5, 99);
    AUTO(analysis_release) struct analysis *analysis = sample_analysis(&sample);
    const struct node *nodes = analysis->totals->graphs.items[0]->graph->nodes.items;
    ck_assert_uint_eq(analysis->totals->graphs.items[0]->runs, 50);
    ck_assert_uint_eq(nodes[1].inputs.items[nodes[1].inputs.count - 1], nodes[0].inputs.items[2]);
}
END_TEST

START_TEST(rounds_that_have_a_thread_each_are_runs_of_one_graph)
{
    begin_stream();
    for (; thread < 600; thread++)
        add_letters("ABC", 1);
    assert_graphs("ABC*600");
}
END_TEST

START_TEST(loops_of_two_threads_name_each_other_as_writers)
{
    begin_stream();
    for (size_t i = 0; i < 200; i++)
        add_link(thread = i % 2, 0);
    AUTO(analysis_release) struct analysis *analysis = sample_analysis(&sample);
    const struct graph_totals *consumer = analysis->totals->graphs.items[1];
    ck_assert_uint_eq(consumer->runs, 100);
    ck_assert_str_eq(
        graph_extent(consumer, consumer->graph->nodes.items[0].inputs.items[0])->written_by, "A");
}
END_TEST

START_TEST(commands_are_put_back_in_sequence)
{
    begin_stream();
    sequence = 1;
    add_letters("BC", 1);
    sequence = 0;
    add_letters("A", 1);
    assert_graphs("ABC*1");
}
END_TEST

TCase *opencl_model_tests(void)
{
    TCase *tests = tcase_create("opencl model");
    tcase_add_loop_test(tests, loops_are_found_and_the_rest_are_graphs_of_their_own, 0,
                        COUNT_OF(streams));
    tcase_add_loop_test(tests, every_command_is_in_one_run_of_a_bounded_graph, 0, 8);
    tcase_add_loop_test(tests, random_ranges_give_exactly_the_edges_of_their_bytes, 0, 50);
    tcase_add_test(tests, no_edge_crosses_a_dropped_command);
    tcase_add_test(tests, warm_up_of_the_last_kernel_does_not_rotate_the_loop);
    tcase_add_test(tests, kernels_that_may_write_shared_weights_all_read_the_original);
    tcase_add_test(tests, rounds_that_have_a_thread_each_are_runs_of_one_graph);
    tcase_add_test(tests, loops_of_two_threads_name_each_other_as_writers);
    tcase_add_test(tests, commands_are_put_back_in_sequence);
    return tests;
}
