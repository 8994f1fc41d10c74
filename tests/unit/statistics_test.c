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

/* Times about `time_ns` that scatter by up to 20%, and stay near each other for a while. */
static struct typical noisy(uint64_t *state, double time_ns, size_t count)
{
    float times_ns[4000];
    double level = 0;
    for (size_t i = 0; i < count; i++) {
        level = i % 5 ? level : (double)random_below(state, 200) / 1000;
        times_ns[i] = (float)(time_ns * (1 + level) * (random_below(state, 50) ? 1 : 30));
    }
    return typical_of(times_ns, count);
}

static int count_changes(double ratio, size_t runs)
{
    uint64_t state = runs;
    int found = 0;
    for (int trial = 0; trial < 500; trial++) {
        struct shift shift = {{noisy(&state, 1e6, runs), noisy(&state, 1e6 * ratio, runs)}};
        found += fabs(shift_change(&shift)) > noise_limit(&shift, CONFIDENCE_99);
    }
    return found;
}

START_TEST(interval_holds_its_confidence_and_narrows_with_more_runs)
{
    ck_assert_int_le(count_changes(1, 200), 10);
    ck_assert_int_le(count_changes(1, 4000), 10);
    ck_assert_int_lt(count_changes(1.03, 200), 150);
    ck_assert_int_gt(count_changes(1.03, 4000), 450);
    ck_assert_int_eq(count_changes(1.5, 200), 500);
    ck_assert_int_eq(count_changes(100, 1), 0);
}
END_TEST

static struct shift steady_shift(double ratio)
{
    return (struct shift){{{1e6, 0.001, 8}, {1e6 * ratio, 0.001, 8}}};
}

START_TEST(others_that_scatter_widen_the_limit)
{
    struct shift own = steady_shift(1.2),
                 still[] = {steady_shift(1), steady_shift(1.01), steady_shift(0.99)},
                 scattered[] = {steady_shift(1), steady_shift(1.15), steady_shift(0.85)};
    ck_assert_double_lt(noise_limit_among(&own, (struct shifts){still, COUNT_OF(still)}),
                        shift_change(&own));
    ck_assert_double_gt(noise_limit_among(&own, (struct shifts){scattered, COUNT_OF(scattered)}),
                        shift_change(&own));
}
END_TEST

TCase *statistics_tests(void)
{
    TCase *tests = tcase_create("statistics");
    tcase_add_loop_test(tests, quantiles_are_near_those_of_the_sorted_values, 0, 50);
    tcase_add_test(tests, interval_holds_its_confidence_and_narrows_with_more_runs);
    tcase_add_test(tests, others_that_scatter_widen_the_limit);
    return tests;
}
