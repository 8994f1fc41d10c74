/* Steps and loops, from streams of commands that are made up for the purpose. */
#include "engine/base/scope.h"
#include "tests/unit/command_stream.h"
#include "tests/unit/suites.h"

#include <inttypes.h>

static struct command_stream stream;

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
    {{{"XAAAAAAAAAAAAY", 1}}, "A*12 X*1 Y*1"},
    {{{"XAAAAAAAAAAAAY", 5}}, "XAAAAAAAAAAAAY*5"},
    {{{"BCDEFGHIJKAAAAAAAA", 5}}, "BCDEFGHIJKAAAAAAAA*5"},
    {{{"ABCDABCABCABC", 5000}}, "ABCD(5000)*20000"},
};

START_TEST(loops_are_found_and_the_rest_are_graphs_of_their_own)
{
    commands_begin(&stream);
    for (size_t i = 0; i < 3 && streams[_i].parts[i].letters; i++)
        commands_add_letters(&stream, streams[_i].parts[i].letters, streams[_i].parts[i].times);
    commands_assert_graphs(&stream, streams[_i].graphs);
}
END_TEST

START_TEST(every_command_is_in_one_run_of_a_bounded_graph)
{
    uint64_t state = (uint64_t)_i, counted = 0;
    commands_begin(&stream);
    while (stream.sequence < 30000) {
        char letters[40] = "";
        for (uint64_t i = random_below(&state, sizeof letters - 1) + 1; i-- > 0;)
            letters[i] = ".ABCDEFGH"[random_below(&state, 2 + (uint64_t)_i)];
        commands_add_letters(&stream, letters,
                             random_below(&state, 4) ? 1 : 1 + random_below(&state, 30));
    }
    AUTO(analysis_release) struct analysis *analysis = sample_analysis(&stream.sample);
    EACH_ITEM (sums, analysis->totals->graphs) {
        ck_assert_uint_le((*sums)->graph->nodes.count, 2048);
        for (size_t node = 0; node < (*sums)->graph->nodes.count; node++)
            counted += node_details_of(*sums, node)->runs;
    }
    ck_assert_uint_eq(counted, stream.sequence);
}
END_TEST

/* A random program. Each loop's body is a chain of kernels over buffers of its own; it can have
 * another loop within it, and chores after any of its kernels. */
enum { DEPTH_MAX = 3, BODY_MAX = 12 };

struct statement {
    uint64_t kernel, runs;
    uint64_t period; /* 0 unless it is a chore, which comes once in so many steps. */
    bool is_regular;
};

struct body {
    struct statement statements[BODY_MAX];
    size_t count, inner_place; /* The inner loop comes before that statement. */
    uint64_t steps;
};

static void make_body(uint64_t *state, struct body *body, uint64_t *kernel, bool has_inner_loop)
{
    size_t length = 2 + random_below(state, 5), chores = random_below(state, 3);
    size_t before_inner = has_inner_loop ? 1 + random_below(state, length - 1) : SIZE_MAX;
    *body = (struct body){.inner_place = SIZE_MAX};
    for (size_t i = 0; i < length; i++) {
        body->inner_place = i == before_inner ? body->count : body->inner_place;
        body->statements[body->count++] = (struct statement){.kernel = (*kernel)++};
        if (i + 1 == before_inner || random_below(state, length - i) >= chores)
            continue;
        body->statements[body->count++] =
            (struct statement){(*kernel)++, .period = 3 + random_below(state, 8),
                               .is_regular = random_below(state, 2)};
        chores--;
    }
}

static void run_loop(uint64_t *state, struct body *body, uint64_t steps)
{
    for (uint64_t step = 0; step < steps; step++, body->steps++) {
        uint64_t first = body->statements->kernel + 1, buffer = first;
        for (size_t i = 0; i < body->count; i++) {
            struct statement *statement = &body->statements[i];
            if (i == body->inner_place)
                run_loop(state, body + 1, 3 + random_below(state, 8));
            if (statement->period &&
                (statement->is_regular ? body->steps % statement->period
                                       : random_below(state, statement->period)))
                continue;
            uint64_t result = statement->period      ? buffer
                              : i + 1 == body->count ? first
                                                     : statement->kernel + 2;
            commands_add_mapping(&stream, statement->kernel, buffer, result);
            buffer = result;
            statement->runs++;
        }
    }
}

START_TEST(random_program_of_nested_loops_and_chores_gives_back_its_structure)
{
    uint64_t state = (uint64_t)_i, kernel = 0;
    struct body bodies[DEPTH_MAX] = {0};
    size_t depth = 1 + (size_t)_i % DEPTH_MAX;
    for (size_t i = 0; i < depth; i++)
        make_body(&state, &bodies[i], &kernel, i + 1 < depth);
    commands_begin(&stream);
    run_loop(&state, bodies, 100 + random_below(&state, 100));

    AUTO_FREE char *expected = NULL;
    for (const struct body *body = bodies; body < bodies + depth; body++) {
        for (const struct statement *each = body->statements; each < body->statements + body->count;
             each++)
            heap_append(&expected, each->period ? "%c(%" PRIu64 ")" : "%c",
                        (char)('A' + each->kernel), each->runs);
        heap_append(&expected, "*%" PRIu64 "%s", body->steps, body + 1 < bodies + depth ? " " : "");
    }
    commands_assert_graphs(&stream, expected);
}
END_TEST

START_TEST(step_of_thousands_of_commands_stays_whole)
{
    enum { COMMANDS = 5000, STEPS = 12 };
    commands_begin(&stream);
    for (uint64_t step = 0; step < STEPS; step++)
        for (uint64_t i = 0, state = 1; i < COMMANDS; i++)
            commands_add_link(&stream, random_below(&state, KERNELS), 0);
    AUTO(analysis_release) struct analysis *analysis = sample_analysis(&stream.sample);
    ck_assert_uint_eq(analysis->totals->graphs.count, 1);
    ck_assert_uint_eq(analysis->totals->graphs.items[0]->graph->nodes.count, COMMANDS);
    ck_assert_uint_eq(analysis->totals->graphs.items[0]->runs, STEPS);
}
END_TEST

START_TEST(warm_up_of_the_last_kernel_does_not_rotate_the_loop)
{
    commands_begin(&stream);
    commands_add_link(&stream, 2, 0);
    for (size_t i = 0; i < 300; i++)
        commands_add_link(&stream, i % 3, 0);
    commands_assert_graphs(&stream, "ABC*100 C*1");
}
END_TEST

START_TEST(rounds_that_have_a_thread_each_are_runs_of_one_graph)
{
    commands_begin(&stream);
    for (; stream.thread < 600; stream.thread++)
        commands_add_letters(&stream, "ABC", 1);
    commands_assert_graphs(&stream, "ABC*600");
}
END_TEST

START_TEST(producer_and_consumer_on_two_threads_are_one_graph_with_their_edge)
{
    uint64_t steps = _i ? 50000 : 100;
    commands_begin(&stream);
    for (size_t i = 0; i < 2 * steps; i++)
        commands_add_link(&stream, stream.thread = i % 2, 0);
    AUTO(analysis_release) struct analysis *analysis = sample_analysis(&stream.sample);
    ck_assert_uint_eq(analysis->totals->graphs.count, 1);
    const struct graph_totals *sums = analysis->totals->graphs.items[0];
    ck_assert_uint_eq(sums->runs, steps);
    ck_assert_uint_eq(
        sums->graph->operands.items[sums->graph->nodes.items[1].inputs.items[0]].producer, 0);
}
END_TEST

START_TEST(tiles_and_their_consumer_are_one_step)
{
    enum { TILES = 16 };
    commands_begin(&stream);
    for (uint64_t step = 0; step < (_i ? 50 : 1); step++) {
        for (uint64_t tile = 0; tile < TILES; tile++) {
            struct rows uses = {0};
            ROWS_ADD(uses, opencl_command_uses, 0, ACCESS_MAY_WRITE, 1, 0, tile, 1);
            commands_add(&stream, 0, &uses);
        }
        commands_add_mapping(&stream, 1, 1, 2);
    }
    commands_assert_graphs(&stream, _i ? "AAAAAAAAAAAAAAAAB*50" : "AAAAAAAAAAAAAAAAB*1");
}
END_TEST

TCase *opencl_loops_tests(void)
{
    TCase *tests = tcase_create("opencl loops");
    tcase_add_loop_test(tests, loops_are_found_and_the_rest_are_graphs_of_their_own, 0,
                        COUNT_OF(streams));
    tcase_add_loop_test(tests, every_command_is_in_one_run_of_a_bounded_graph, 0, 8);
    tcase_add_loop_test(tests, random_program_of_nested_loops_and_chores_gives_back_its_structure,
                        0, 90);
    tcase_add_test(tests, step_of_thousands_of_commands_stays_whole);
    tcase_add_test(tests, warm_up_of_the_last_kernel_does_not_rotate_the_loop);
    tcase_add_test(tests, rounds_that_have_a_thread_each_are_runs_of_one_graph);
    tcase_add_loop_test(tests, producer_and_consumer_on_two_threads_are_one_graph_with_their_edge,
                        0, 2);
    tcase_add_loop_test(tests, tiles_and_their_consumer_are_one_step, 0, 2);
    return tests;
}
