/* Edges, from streams of commands that are made up for the purpose. */
#include "engine/base/scope.h"
#include "tests/unit/command_stream.h"
#include "tests/unit/suites.h"

static struct command_stream stream;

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
    commands_add(&stream, kernel, &uses);
    return writers;
}

START_TEST(random_ranges_give_exactly_the_edges_of_their_bytes)
{
    uint64_t state = (uint64_t)_i, expected[KERNELS];
    struct bytes buffers[2] = {0};
    commands_begin(&stream);
    for (size_t kernel = 0; kernel < KERNELS; kernel++) {
        stream.thread = _i % 2 ? random_below(&state, 3) : 0;
        expected[kernel] = add_random_command(&state, buffers, kernel);
    }
    AUTO(analysis_release) struct analysis *analysis = sample_analysis(&stream.sample);
    ck_assert_uint_eq(analysis->totals->graphs.count, 1);
    for (size_t node = 0; node < KERNELS; node++)
        ck_assert_uint_eq(writers_of(analysis->totals->graphs.items[0]->graph, node),
                          expected[node]);
    ck_assert_uint_gt(sample_dump_all(analysis), 0);
}
END_TEST

START_TEST(no_edge_crosses_a_dropped_command)
{
    commands_begin(&stream);
    commands_add_letters(&stream, "AB", 1);
    stream.sequence++;
    commands_add_letters(&stream, "CD", 1);
    AUTO(analysis_release) struct analysis *analysis = sample_analysis(&stream.sample);
    const uint64_t expected[] = {0, 1U << 0, 0, 1U << 2};
    for (size_t node = 0; node < COUNT_OF(expected); node++)
        ck_assert_uint_eq(writers_of(analysis->totals->graphs.items[0]->graph, node),
                          expected[node]);
}
END_TEST

START_TEST(kernels_that_may_write_shared_weights_all_read_the_original)
{
    commands_begin(&stream);
    for (size_t i = 0; i < 100; i++)
        commands_add_link(&stream, i % 2 * 5, 99);
    AUTO(analysis_release) struct analysis *analysis = sample_analysis(&stream.sample);
    const struct node *nodes = analysis->totals->graphs.items[0]->graph->nodes.items;
    ck_assert_uint_eq(analysis->totals->graphs.items[0]->runs, 50);
    ck_assert_uint_eq(nodes[1].inputs.items[nodes[1].inputs.count - 1], nodes[0].inputs.items[2]);
}
END_TEST

START_TEST(commands_are_put_back_in_sequence)
{
    commands_begin(&stream);
    stream.sequence = 1;
    commands_add_letters(&stream, "BC", 1);
    stream.sequence = 0;
    commands_add_letters(&stream, "A", 1);
    commands_assert_graphs(&stream, "ABC*1");
}
END_TEST

TCase *opencl_model_tests(void)
{
    TCase *tests = tcase_create("opencl model");
    tcase_add_loop_test(tests, random_ranges_give_exactly_the_edges_of_their_bytes, 0, 50);
    tcase_add_test(tests, no_edge_crosses_a_dropped_command);
    tcase_add_test(tests, kernels_that_may_write_shared_weights_all_read_the_original);
    tcase_add_test(tests, commands_are_put_back_in_sequence);
    return tests;
}
