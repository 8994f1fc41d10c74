/* The union of intervals, against a mark for each nanosecond. */
#include "engine/import/busy_time.h"
#include "tests/unit/suites.h"

enum { SPAN_NS = 4000, LENGTH_MAX_NS = 60 };

START_TEST(each_instant_counts_once_in_any_order)
{
    uint64_t state = (uint64_t)_i + 1;
    bool is_busy[SPAN_NS + LENGTH_MAX_NS] = {0};
    struct busy_time busy = {0};
    for (int step = 0; step < 300; step++) {
        struct interval at = {.start_ns = random_below(&state, SPAN_NS),
                              .time_ns = random_below(&state, LENGTH_MAX_NS)};
        uint64_t new_ns = 0;
        for (uint64_t ns = at.start_ns; ns < at.start_ns + at.time_ns; ns++) {
            new_ns += !is_busy[ns];
            is_busy[ns] = true;
        }
        ck_assert_uint_eq(busy_time_add(&busy, at), new_ns);
    }
    busy_time_fini(&busy);
}
END_TEST

START_TEST(forgotten_stretches_are_not_counted_again)
{
    struct busy_time busy = {0};
    for (uint64_t i = 0; i < 100000; i++)
        ck_assert_uint_eq(busy_time_add(&busy, (struct interval){.start_ns = 10 * i, .time_ns = 5}),
                          5);
    ck_assert_uint_lt(busy.stretches.count, 20000);
    ck_assert_uint_eq(busy_time_add(&busy, (struct interval){.start_ns = 0, .time_ns = 5}), 0);
    busy_time_fini(&busy);
}
END_TEST

TCase *busy_time_tests(void)
{
    TCase *tests = tcase_create("busy time");
    tcase_add_loop_test(tests, each_instant_counts_once_in_any_order, 0, 20);
    tcase_add_test(tests, forgotten_stretches_are_not_counted_again);
    return tests;
}
