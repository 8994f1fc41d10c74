#include "tests/unit/suites.h"

int main(void)
{
    TCase *(*const cases[])(void) = {
        wire_tests,       ring_tests,         capture_tests,      profile_tests,    text_tests,
        ggml_model_tests, opencl_loops_tests, opencl_model_tests, statistics_tests, hash_tests,
        stream_tests,     findings_tests,     history_tests,      busy_time_tests};
    Suite *suite = suite_create("graphtap");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        TCase *tests = cases[i]();
        tcase_set_timeout(tests, 120);
        suite_add_tcase(suite, tests);
    }
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
