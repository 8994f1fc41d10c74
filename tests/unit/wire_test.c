#include "engine/base/heap.h"
#include "schemas/records.h"
#include "tests/unit/suites.h"

static struct span body_of(const uint8_t *begin, const uint8_t *end)
{
    struct span stream = span_between(begin, end), body = {0};
    unsigned type;
    ck_assert(wire_next_record(&stream, &type, &body));
    ck_assert_uint_eq(stream.size, 0);
    return body;
}

START_TEST(record_has_the_documented_bytes)
{
    const uint8_t expected[] = {RECORD_PROCESS, 8, 0, 0xac, 0x02, 0, 2, 'a', 'b', 1, 6};
    uint8_t bytes[64];
    uint8_t *end =
        record_process_put(bytes, &(struct record_process){300, 0, span_of_text("ab", 9), 1, 5});
    ck_assert_uint_eq(end - bytes, sizeof expected);
    ck_assert_mem_eq(bytes, expected, sizeof expected);
}
END_TEST

START_TEST(numbers_survive_at_their_extremes)
{
    const int64_t values[] = {0, 1, -1, 63, 64, -65, INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        uint8_t bytes[ROW_OPENCL_TIMES_COMMANDS_MAX];
        struct row_opencl_times_commands row = {values[i], 0, (uint64_t)values[i], ABSENT}, read;
        struct span rows = span_between(bytes, row_opencl_times_commands_put(bytes, &row));
        ck_assert(row_opencl_times_commands_next(&rows, &read));
        ck_assert(read.sequence == row.sequence && read.time_ns == row.time_ns);
        ck_assert_uint_eq(read.queue_delay_ns, ABSENT);
        ck_assert(!row_opencl_times_commands_next(&rows, &read));
    }
}
END_TEST

START_TEST(missing_fields_are_absent_and_newer_ones_are_skipped)
{
    struct record record;
    ck_assert(
        record_decode(RECORD_GGML_RUN, (struct span){(const uint8_t *)"\x05\x63", 2}, &record));
    ck_assert_uint_eq(record.ggml_run.family, 5);
    ck_assert_uint_eq(record.ggml_run.batch, BATCH_UNKNOWN); /* a word from a newer release */
    ck_assert_uint_eq(record.ggml_run.time_ns, ABSENT);
    ck_assert(
        record_decode(RECORD_LOSS, (struct span){(const uint8_t *)"\x01\x09more", 6}, &record));
    ck_assert_uint_eq(record.loss.count, 9);
}
END_TEST

START_TEST(malformed_records_are_refused)
{
    struct record record;
    uint8_t bytes[64];
    ck_assert(!record_decode(RECORD_LOSS, (struct span){(const uint8_t *)"\x01\x80", 2}, &record));
    ck_assert(!record_decode(RECORD_NOTICE, (struct span){(const uint8_t *)"\x05xy", 3}, &record));
    struct record_opencl_command half_a_row = {.sizes = span_of_text("\x01\x02\x03", 3)};
    ck_assert(!record_decode(RECORD_OPENCL_COMMAND,
                             body_of(bytes, record_opencl_command_put(bytes, &half_a_row)),
                             &record));
}
END_TEST

TCase *wire_tests(void)
{
    TCase *tests = tcase_create("wire");
    tcase_add_test(tests, record_has_the_documented_bytes);
    tcase_add_test(tests, numbers_survive_at_their_extremes);
    tcase_add_test(tests, missing_fields_are_absent_and_newer_ones_are_skipped);
    tcase_add_test(tests, malformed_records_are_refused);
    return tests;
}
