/* Numbers and names on their way to and from people. */
#include "engine/base/escape.h"
#include "engine/base/heap.h"
#include "engine/base/quantity.h"
#include "engine/base/scope.h"
#include "engine/base/units.h"
#include "tests/unit/suites.h"

START_TEST(units_change_where_the_rounded_number_would_overflow)
{
    ck_assert_str_eq(show_time(999).text, "999 ns");
    ck_assert_str_eq(show_time(999949).text, "999.9 us");
    ck_assert_str_eq(show_time(999951).text, "1.0 ms");
    ck_assert_str_eq(show_time(7200000000000).text, "7200.0 s");
    ck_assert_str_eq(show_bytes(1023).text, "1023 B");
    ck_assert_str_eq(show_bytes(1152).text, "1.1 KiB");
}
END_TEST

static const struct {
    const char *test;
    enum unit unit;
    double inside, outside;
} bounds_cases[] = {
    {"5", UNIT_NONE, 5, 6},
    {">1.5ms", UNIT_NS, 1500001, 1500000},
    {"<= 4 KiB", UNIT_BYTES, 4096, 4097},
    {"1kB..2kB", UNIT_BYTES, 2000, 2048},
    {">=2.5%", UNIT_PERCENT, 2.5, 2.4},
};

START_TEST(bounds_hold_what_they_say)
{
    struct bounds bounds;
    ck_assert(bounds_parse(bounds_cases[_i].test, bounds_cases[_i].unit, &bounds));
    ck_assert(bounds_contain(&bounds, bounds_cases[_i].inside));
    ck_assert(!bounds_contain(&bounds, bounds_cases[_i].outside));
}
END_TEST

START_TEST(doubtful_numbers_are_refused)
{
    static const char *const texts[] = {"",     "1,5", "1e3", "0x10", "5ms",
                                        "9..3", "1 2", "-1",  "nan"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        ck_assert_msg(!bounds_parse(texts[i], UNIT_BYTES, &(struct bounds){0}), "accepted \"%s\"",
                      texts[i]);
}
END_TEST

START_TEST(only_valid_printable_utf8_passes)
{
    /* é, an overlong slash, a surrogate, a C1 control, a line separator, and a cut character. */
    static const char *const expected[] = {
        [ESCAPE_PLAIN] = "é\\xc0\\xaf\\xed\\xa0\\x80\\xc2\\x9b\\xe2\\x80\\xa8\"\\xe2\\x82",
        [ESCAPE_JSON] = "é\\ufffd\\ufffd\\ufffd\\ufffd\\ufffd\\u009b\\u2028\\\"\\ufffd\\ufffd",
    };
    enum escape escape = _i ? ESCAPE_JSON : ESCAPE_PLAIN;
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = heap_stream(&text, &size);
    escape_write(out, "é\xc0\xaf\xed\xa0\x80\xc2\x9b\xe2\x80\xa8\"\xe2\x82", escape);
    fclose(out);
    ck_assert_str_eq(text, expected[escape]);
}
END_TEST

TCase *text_tests(void)
{
    TCase *tests = tcase_create("text");
    tcase_add_test(tests, units_change_where_the_rounded_number_would_overflow);
    tcase_add_loop_test(tests, bounds_hold_what_they_say, 0, COUNT_OF(bounds_cases));
    tcase_add_test(tests, doubtful_numbers_are_refused);
    tcase_add_loop_test(tests, only_valid_printable_utf8_passes, 0, 2);
    return tests;
}
