/* Quantiles, and telling change from noise. */
#include "engine/analysis/diff/noise.h"
#include "engine/base/histogram.h"
#include "engine/base/numbers.h"
#include "engine/base/scope.h"
#include "tests/unit/suites.h"

#include <math.h>

START_TEST(quantiles_are_near_those_of_the_sorted_values)
{
    uint64_t seed = (uint64_t)_i, values[500];
    size_t count = 1 + random_below(&seed, COUNT_OF(values));
    AUTO(histogram_fini) struct histogram histogram = {0};
    for (size_t i = 0; i < count; i++)
        histogram_add(&histogram, values[i] = random_below(&seed, 1ULL << random_below(&seed, 64)));
    qsort(values, count, sizeof *values, numbers_compare);
    for (unsigned percent = 1; percent <= 100; percent++) {
        size_t rank = (count * percent + 99) / 100;
        double exact = (double)values[rank - 1];
        ck_assert_double_le(fabs((double)histogram_quantile(&histogram, percent) - exact),
                            0.004 * exact);
    }
    ck_assert_uint_eq(histogram.max, values[count - 1]);
}
END_TEST

START_TEST(warm_up_and_spells_of_noise_do_not_move_a_typical_time)
{
    float times_ns[] = {9000, 100, 101, 100, 100, 300, 102, 100, 101, 100, 101, 100};
    struct typical typical = typical_of(times_ns, COUNT_OF(times_ns));
    ck_assert_double_eq(typical.time_ns, 100);
    ck_assert_double_lt(typical.jitter, 0.03);
    ck_assert(isinf(typical_of(times_ns, 2).jitter));
}
END_TEST

static const struct {
    double ratio, jitter, others_ratio, others_jitter;
    size_t runs;
    bool counts;
} shift_cases[] = {
    {1.2, 0.01, 1.0, 0.01, 100, true},   /* a quiet machine */
    {1.05, 0.01, 1.0, 0.01, 100, false}, /* below the floor */
    {0.8, 0.01, 1.0, 0.01, 100, true},
    {1.6, 0.1, 1.3, 0.1, 100, false},  /* all ops are slower, each by its own amount */
    {1.2, 0.001, 1.3, 0.2, 100, true}, /* this one does not feel the machine */
    {1.2, 0.05, 0.6, 0.3, 100, true},
    {2.0, 0.1, 0.7, 0.1, 100, true}, /* against the others */
    {4.0, 0.3, 1.5, 0.3, 100, true}, /* more than a machine does */
    {2.0, INFINITY, 1.0, INFINITY, 1, false},
};

static struct shift shift_by(double ratio, double jitter, size_t runs)
{
    return (struct shift){{{1e6, jitter, runs}, {1e6 * ratio, jitter, runs}}};
}

START_TEST(change_counts_where_the_machine_cannot_explain_it)
{
    const __typeof__(*shift_cases) *own = &shift_cases[_i];
    struct shift shift = shift_by(own->ratio, own->jitter, own->runs),
                 other = shift_by(own->others_ratio, own->others_jitter, own->runs),
                 others[] = {other, other, other};
    double limit = noise_limit(&shift, (struct shifts){others, COUNT_OF(others)});
    ck_assert_int_eq(fabs(shift_change(&shift)) > limit, own->counts);
}
END_TEST

TCase *statistics_tests(void)
{
    TCase *tests = tcase_create("statistics");
    tcase_add_loop_test(tests, quantiles_are_near_those_of_the_sorted_values, 0, 50);
    tcase_add_test(tests, warm_up_and_spells_of_noise_do_not_move_a_typical_time);
    tcase_add_loop_test(tests, change_counts_where_the_machine_cannot_explain_it, 0,
                        COUNT_OF(shift_cases));
    return tests;
}
