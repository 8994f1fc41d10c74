/* What outlives a capture's files: its history, and the definitions that later files repeat. */
#include "engine/base/scope.h"
#include "engine/capture/history.h"
#include "engine/capture/preamble.h"
#include "engine/capture/reader.h"
#include "tests/unit/suites.h"

#include <sys/mman.h>
#include <sys/stat.h>

enum { FIRST_MINUTE = 29000000, DAYS = 45, DAY_MINUTES = 24 * 60 };

START_TEST(history_keeps_each_minute_of_the_last_30_days_in_bounded_room)
{
    AUTO_CLOSE int memory = memfd_create("history", 0);
    struct history_head head = {.first_minute = FIRST_MINUTE};
    char path[] = "/tmp/graphtap-test-XXXXXX";
    close(mkstemp(path));
    AUTO_CLOSE int fd = history_create(path, &head);
    unlink(path);
    const uint64_t end = FIRST_MINUTE + DAYS * DAY_MINUTES;
    int result = fd;
    for (uint64_t minute = FIRST_MINUTE; minute < end && result >= 0; minute++)
        for (uint64_t worst_ns = 2; worst_ns > 0 && result >= 0; worst_ns--)
            result = history_add(
                fd, &head,
                &(struct minute){
                    .number = minute, .runs = 1, .time_ns = minute, .worst_ns = worst_ns});
    ck_assert_int_eq(result, 0);

    struct stat status;
    struct history *history = history_read(fd);
    ck_assert(fstat(fd, &status) == 0 && status.st_size < 2 << 20);
    ck_assert_uint_eq(history->minutes.count, 30UL * DAY_MINUTES);
    uint64_t expected = end - history->minutes.count;
    EACH_ITEM (minute, history->minutes)
        if (minute->number != expected++ || minute->runs != 2 ||
            minute->time_ns != 2 * minute->number || minute->worst_ns != 2)
            ck_abort_msg("minute %lu is wrong", (unsigned long)minute->number);
    history_free(history);
    ck_assert_ptr_null(history_read(memory));
}
END_TEST

#define TAKE(preamble, name, ...)                                                             \
    do {                                                                                      \
        uint8_t bytes[WIRE_RECORD_MAX];                                                       \
        preamble_take(preamble,                                                               \
                      span_between(bytes, record_##name##_put(                                \
                                              bytes, &(struct record_##name){__VA_ARGS__}))); \
    } while (0)

static void define(struct preamble *preamble, uint64_t graph)
{
    static const uint8_t name[8000];
    TAKE(preamble, api_graph, .graph = graph);
    TAKE(preamble, api_node, .graph = graph, .name = {name, sizeof name});
}

static bool repeats_graph(int fd, uint64_t graph)
{
    struct capture_reader *reader;
    struct capture_block block;
    struct record_api_graph record;
    struct span body;
    bool is_found = false;
    ck_assert_int_eq(capture_reader_new(dup(fd), &reader), 0);
    while (capture_reader_next(reader, &block))
        for (unsigned type;
             block.kind == BLOCK_DEFINITIONS && wire_next_record(&block.raw, &type, &body);)
            is_found |= type == RECORD_API_GRAPH && record_api_graph_get(body, &record) &&
                        record.graph == graph;
    capture_reader_free(reader);
    return is_found;
}

START_TEST(graphs_used_once_do_not_crowd_a_steady_one_out_of_later_files)
{
    enum { STEADY = 0, LAST = 12000 };
    struct preamble *preamble = preamble_new();
    struct capture_writer *writer = capture_writer_new();
    for (uint64_t graph = STEADY; graph <= LAST; graph++) {
        define(preamble, graph);
        TAKE(preamble, api_run, .graph = STEADY);
    }
    int fd = memfd_create("capture", 0);
    capture_writer_open(writer, fd, "", &(struct record_file_start){.number = 2});
    ck_assert_int_eq(preamble_write(preamble, writer), 0);
    ck_assert(repeats_graph(fd, STEADY) && repeats_graph(fd, LAST) && !repeats_graph(fd, 1));
    capture_writer_free(writer);
    preamble_free(preamble);
}
END_TEST

TCase *history_tests(void)
{
    TCase *tests = tcase_create("history");
    tcase_add_test(tests, history_keeps_each_minute_of_the_last_30_days_in_bounded_room);
    tcase_add_test(tests, graphs_used_once_do_not_crowd_a_steady_one_out_of_later_files);
    return tests;
}
