/* The assembler, the filter and the store of graphs, on made-up streams. */
#include "engine/base/clocks.h"
#include "tests/unit/stream.h"
#include "tests/unit/suites.h"

static struct stream stream;
static struct numbers starts_ns;
static const struct link links[] = {{"MUL_MAT", GPU, 64}, {0}};

static void note_start(struct run_sink *sink, const struct run *run)
{
    (void)sink;
    LIST_APPEND(starts_ns, run->at.start_ns);
}

static const struct graph *begin(struct filter filter)
{
    static struct run_sink noting = {.run = note_start};
    starts_ns.count = 0;
    stream_init(&stream, filter, &noting);
    return stream_graph(&stream, &runtime_ggml, "decode", links);
}

static struct run *run_at(const struct graph *graph, uint64_t start_ns)
{
    stream.now_ns = start_ns;
    return stream_begin_run(&stream, graph, (uint64_t[]){MS});
}

START_TEST(runs_that_end_in_any_order_come_once_in_the_order_of_their_starts)
{
    enum { RUNS = 5000, REACH = 200 };
    uint64_t state = (uint64_t)_i, order[RUNS];
    const struct graph *graph = begin(FILTER_NONE);
    for (size_t i = 0; i < RUNS; i++) {
        size_t other = i - random_below(&state, i % REACH + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < RUNS; i++)
        stream_add_run(&stream, run_at(graph, order[i] * MS));
    stream_end(&stream);
    ck_assert_uint_eq(starts_ns.count, RUNS);
    for (size_t i = 0; i < RUNS; i++)
        ck_assert_uint_eq(starts_ns.items[i], i * MS);
    stream_fini(&stream);
}
END_TEST

enum outcome { ENDS_LATE, ENDS_OVERDUE, NEVER_ENDS };

START_TEST(run_is_held_until_its_device_has_finished)
{
    enum { ID = 7 };
    struct run *run = run_at(begin(FILTER_NONE), 0);
    run->splits[0].is_outstanding = true;
    run_assembler_add(stream.assembler, run, ID, (struct run_parts){0});
    run_assembler_tick(stream.assembler, _i == ENDS_LATE ? SECOND_NS : 60 * SECOND_NS);
    ck_assert_uint_eq(starts_ns.count, 0);
    if (_i != NEVER_ENDS) {
        run = run_assembler_find(stream.assembler, ID);
        run->splits[0].is_outstanding = false;
        run->at.time_ns = 500 * MS;
        run_assembler_update(stream.assembler, run);
    }
    stream_end(&stream);
    const struct totals *totals = stream.analysis->totals;
    ck_assert_uint_eq(totals->runs, 1);
    ck_assert_uint_eq(totals->time_ns, _i == NEVER_ENDS ? MS : 500 * MS);
    ck_assert_uint_eq(totals->overdue_runs, _i != ENDS_LATE);
    ck_assert_uint_eq(totals->unfinished_runs, _i == NEVER_ENDS);
    stream_fini(&stream);
}
END_TEST

/* Runs start each second from 0 to 9. The even ones are graph 0's, which decodes. One run is lost
 * at 4.5 s. */
static const struct {
    const char *from, *to, *phase;
    uint64_t graph, skip_runs;
    unsigned seconds; /* One bit for each run that is selected. */
    uint64_t lost;
} filters[] = {
    {"3s", NULL, NULL, ABSENT, 0, 0x3f8, 1},
    {NULL, "3s", NULL, ABSENT, 0, 0x007, 0},
    {"2500ms", "0.1m", NULL, ABSENT, 0, 0x038, 1},
    {NULL, NULL, "PREFILL", ABSENT, 0, 0x2aa, 1},
    {NULL, NULL, NULL, 0, 0, 0x155, 1},
    {NULL, NULL, NULL, ABSENT, 2, 0x3f0, 1},
    {"5s", NULL, "decode", ABSENT, 4, 0x100, 0},
    {"1h", NULL, NULL, ABSENT, 0, 0, 0},
};

START_TEST(run_belongs_to_the_window_in_which_it_starts)
{
    const __typeof__(*filters) *own = &filters[_i];
    struct filter filter = {.phase = own->phase, .graph = own->graph, .skip_runs = own->skip_runs};
    ck_assert(!own->from || moment_parse(own->from, &filter.from));
    ck_assert(!own->to || moment_parse(own->to, &filter.to));
    const struct graph *decode = begin(filter),
                       *prefill = stream_graph(&stream, &runtime_ggml, "prefill", links);
    for (uint64_t second = 0; second < 10; second++)
        stream_add_run(&stream, run_at(second % 2 ? prefill : decode, second * SECOND_NS));
    stream_add_event(&stream, (struct event){.kind = EVENT_LOSS,
                                             .at_ns = 4500 * MS,
                                             .loss = {.cause = LOSS_RING_FULL, .count = 1}});
    stream_end(&stream);
    unsigned seconds = 0;
    EACH_ITEM (start_ns, starts_ns)
        seconds |= 1U << *start_ns / SECOND_NS;
    ck_assert_uint_eq(seconds, own->seconds);
    ck_assert_uint_eq(stream.analysis->totals->runs, starts_ns.count);
    ck_assert_uint_eq(totals_lost(stream.analysis->totals), own->lost);
    ck_assert_int_eq(filter_selects_any((struct filter_sink *)stream.sink), own->seconds != 0);
    stream_fini(&stream);
}
END_TEST

START_TEST(what_is_no_time_is_refused)
{
    static const char *const texts[] = {
        "", "90x", "-1s", "soon", "24:00", "3:60", "03:00x", "2026-02-30T03:00", "2026-12-28T"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        ck_assert_msg(!moment_parse(texts[i], &(struct moment){0}), "%s was read", texts[i]);
}
END_TEST

/* The capture runs from 22:00 on 28 December 2026 to 04:00 the next day, two hours east of UTC. */
START_TEST(time_of_day_is_the_one_within_the_capture)
{
    const uint64_t hour_ns = 3600 * SECOND_NS, first_ns = 1798488000 * SECOND_NS;
    struct moment late, early, date;
    setenv("TZ", "EET-2", 1);
    ck_assert(moment_parse("23:00", &late) && moment_parse("03:00", &early) &&
              moment_parse("2026-12-29T03:00", &date));
    moment_choose_within(&late, first_ns, first_ns + 6 * hour_ns);
    moment_choose_within(&early, first_ns, first_ns + 6 * hour_ns);
    ck_assert_uint_eq(late.ns, first_ns + hour_ns);
    ck_assert_uint_eq(early.ns, first_ns + 5 * hour_ns);
    ck_assert_uint_eq(date.ns, early.ns);
}
END_TEST

START_TEST(graphs_used_once_make_room_and_every_run_still_counts)
{
    enum { OTHERS = 20000 };
    const struct graph *steady = begin(FILTER_NONE);
    const struct graph_store *store = &stream.analysis->model->graphs;
    stream.analysis->model->graphs.budget_bytes = 4 << 20;
    for (size_t i = 0; i < 2; i++)
        stream_add_run(&stream, run_at(steady, stream.now_ns));
    for (size_t i = 0; i < OTHERS; i++) {
        stream_add_run(
            &stream, run_at(stream_graph(&stream, &runtime_ggml, "decode", links), stream.now_ns));
        ck_assert_uint_le(store->bytes, store->budget_bytes);
    }
    stream_end(&stream);
    const struct totals *totals = stream.analysis->totals;
    ck_assert_uint_eq(totals->runs, OTHERS + 2);
    ck_assert(totals->retired_graphs &&
              totals->retired_graphs + totals->graphs.count == OTHERS + 1);
    ck_assert_uint_eq(totals_graph(totals, 0)->runs, 2);
    stream_fini(&stream);
}
END_TEST

TCase *stream_tests(void)
{
    TCase *tests = tcase_create("stream");
    tcase_add_loop_test(tests, runs_that_end_in_any_order_come_once_in_the_order_of_their_starts, 0,
                        5);
    tcase_add_loop_test(tests, run_is_held_until_its_device_has_finished, 0, NEVER_ENDS + 1);
    tcase_add_loop_test(tests, run_belongs_to_the_window_in_which_it_starts, 0, COUNT_OF(filters));
    tcase_add_test(tests, what_is_no_time_is_refused);
    tcase_add_test(tests, time_of_day_is_the_one_within_the_capture);
    tcase_add_test(tests, graphs_used_once_make_room_and_every_run_still_counts);
    return tests;
}
