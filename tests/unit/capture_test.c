#include "engine/base/scope.h"
#include "engine/capture/packing.h"
#include "engine/capture/reader.h"
#include "tests/unit/sample.h"
#include "tests/unit/suites.h"

enum { BLOCKS = 3 };

/* Block N reports 2^N losses, so the sum tells which blocks were read. */
static off_t write_blocks(struct sample *sample, off_t ends[BLOCKS])
{
    sample_init(sample);
    for (size_t i = 0; i < BLOCKS; i++) {
        SAMPLE_ADD(sample, loss, LOSS_RING_FULL, 1U << i);
        capture_writer_flush(sample->writer);
        ends[i] = lseek(sample->fd, 0, SEEK_CUR);
    }
    sample_end(sample);
    return lseek(sample->fd, 0, SEEK_CUR);
}

START_TEST(cut_at_any_byte_it_yields_the_whole_blocks_before_the_cut)
{
    struct sample sample;
    off_t ends[BLOCKS], size = write_blocks(&sample, ends);
    for (off_t cut = size; cut >= (off_t)strlen(CAPTURE_MAGIC); cut--) {
        AUTO(analysis_release) struct analysis *analysis = NULL;
        uint64_t expected = 0;
        for (size_t i = 0; i < BLOCKS; i++)
            expected |= ends[i] <= cut ? 1U << i : 0;
        ck_assert_int_eq(ftruncate(sample.fd, cut), 0);
        analysis = sample_replay(&sample);
        ck_assert_uint_eq(totals_lost(analysis->totals), expected);
        ck_assert(model_is_complete(analysis->model) == (cut == size) && !analysis->model->damaged);
    }
}
END_TEST

static void flip(int fd, off_t offset)
{
    uint8_t byte = 0;
    ck_assert_int_eq(pread(fd, &byte, 1, offset), 1);
    byte ^= 1U << offset % 8;
    ck_assert_int_eq(pwrite(fd, &byte, 1, offset), 1);
}

START_TEST(flipped_bit_is_reported_and_costs_at_most_one_block)
{
    struct sample sample;
    off_t ends[BLOCKS], size = write_blocks(&sample, ends);
    for (off_t offset = 0; offset < size; offset++) {
        AUTO(analysis_release) struct analysis *analysis = NULL;
        flip(sample.fd, offset);
        analysis = sample_replay(&sample);
        ck_assert(!model_is_complete(analysis->model));
        ck_assert_int_ge(__builtin_popcountll(totals_lost(analysis->totals)), BLOCKS - 1);
        flip(sample.fd, offset);
    }
}
END_TEST

START_TEST(newer_version_is_refused_clearly)
{
    struct sample sample;
    struct capture_head head;
    struct capture_reader *reader;
    off_t ends[BLOCKS];
    write_blocks(&sample, ends);
    ck_assert_int_eq(pread(sample.fd, &head, sizeof head, 0), sizeof head);
    ++*(_i ? &head.version : &head.required_features);
    head.checksum = capture_head_checksum(&head);
    ck_assert_int_eq(pwrite(sample.fd, &head, sizeof head, 0), sizeof head);
    ck_assert_ptr_nonnull(
        strstr(capture_error_text(capture_reader_open(sample.path, &reader)), "newer release"));
}
END_TEST

START_TEST(unknown_record_and_field_are_skipped)
{
    struct sample sample;
    sample_init(&sample);
    uint8_t *room = capture_writer_room(sample.writer);
    sample_commit(&sample, wire_close_record(room, 250, room + 40));
    room = capture_writer_room(sample.writer);
    uint8_t *end = record_loss_put(room, &(struct record_loss){LOSS_RING_FULL, 4});
    sample_commit(&sample,
                  wire_close_record(room, RECORD_LOSS, wire_put_span(end, TEXT("a newer field"))));
    AUTO(analysis_release) struct analysis *analysis = sample_analysis(&sample);
    ck_assert(model_is_complete(analysis->model));
    ck_assert_uint_eq(totals_lost(analysis->totals), 4);
}
END_TEST

enum { RUNS = 50, NODES = 100 };

/* Each node has its own usual time, from which it strays by less than `noise`. */
static struct span write_times(uint8_t *records, uint64_t *seed, uint64_t noise, bool is_ragged)
{
    uint8_t rows[NODES * WIRE_NUMBER_MAX], *at = records;
    for (size_t run = 0; run < RUNS; run++) {
        uint8_t *end = rows;
        for (size_t i = is_ragged ? random_below(seed, NODES + 1) : 0; i < NODES; i++)
            end = wire_put_uint(end, i * i * 97 + random_below(seed, noise));
        at = record_api_run_put(at, &(struct record_api_run){0});
        at = record_api_times_put(at, &(struct record_api_times){.times = span_between(rows, end)});
        if (is_ragged)
            at = record_opencl_launch_put(
                at, &(struct record_opencl_launch){.sequence = random_below(seed, noise)});
    }
    return span_between(records, at);
}

START_TEST(packed_records_come_back_unchanged)
{
    static uint8_t bytes[RUNS * WIRE_RECORD_MAX];
    uint64_t seed = (uint64_t)_i;
    struct span records = write_times(bytes, &seed, UINT64_MAX >> _i / 2, _i % 2), back;
    struct unpacker *unpacker = unpacker_new();
    ck_assert(unpack_records(unpacker, pack_records(records), &back));
    ck_assert_uint_eq(back.size, records.size);
    ck_assert_mem_eq(back.data, records.data, records.size);
    unpacker_free(unpacker);
}
END_TEST

START_TEST(few_changed_bytes_are_packed_as_a_list)
{
    static uint8_t bytes[RUNS * WIRE_RECORD_MAX], rows[5 * NODES + 3];
    uint8_t *at = bytes;
    uint64_t seed = (uint64_t)_i;
    for (size_t run = 0; run < RUNS; run++) {
        rows[run == 1 ? 0 : run == 2 ? sizeof rows - 1 : random_below(&seed, sizeof rows)] ^= 1;
        at = record_api_run_put(at, &(struct record_api_run){0});
        at = record_api_times_put(at, &(struct record_api_times){.times = {rows, sizeof rows}});
    }
    struct span records = span_between(bytes, at), packed = pack_records(records), back;
    struct unpacker *unpacker = unpacker_new();
    ck_assert_uint_lt(packed.size, RUNS * sizeof rows / 8); /* a bit for each number */
    ck_assert(unpack_records(unpacker, packed, &back));
    ck_assert_mem_eq(back.data, records.data, records.size);
    unpacker_free(unpacker);
}
END_TEST

START_TEST(time_with_six_bits_of_noise_is_packed_into_about_a_byte)
{
    static uint8_t bytes[RUNS * WIRE_RECORD_MAX];
    size_t size = pack_records(write_times(bytes, &(uint64_t){1}, 64, false)).size;
    ck_assert_uint_gt(size, RUNS * NODES * 6 / 8);
    ck_assert_uint_lt(size, RUNS * NODES * 10 / 8);
}
END_TEST

TCase *capture_tests(void)
{
    TCase *tests = tcase_create("capture");
    tcase_add_test(tests, cut_at_any_byte_it_yields_the_whole_blocks_before_the_cut);
    tcase_add_test(tests, flipped_bit_is_reported_and_costs_at_most_one_block);
    tcase_add_loop_test(tests, newer_version_is_refused_clearly, 0, 2);
    tcase_add_test(tests, unknown_record_and_field_are_skipped);
    tcase_add_loop_test(tests, packed_records_come_back_unchanged, 0, 128);
    tcase_add_loop_test(tests, few_changed_bytes_are_packed_as_a_list, 0, 8);
    tcase_add_test(tests, time_with_six_bits_of_noise_is_packed_into_about_a_byte);
    return tests;
}
