/* The library's writer against the daemon's reader, on real shared memory. */
#include "daemon/host_memory.h"
#include "daemon/ring_reader.h"
#include "lib/rings.h"
#include "tests/unit/suites.h"

#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WRITERS = 4, ATTEMPTS = 8000 };

static struct ring_reader reader;
static uint32_t epoch;

static struct host_memory *memory;
static int wake_fd;

/* The daemon's part. Returns the descriptor for the host. */
static int offer(void)
{
    wake_fd = eventfd(0, 0);
    int memfd = host_memory_new(RING_BUFFER_MIN, wake_fd, &memory);
    ck_assert_int_ge(memfd, 0);
    ring_reader_init(&reader, host_memory_header(memory), RING_BUFFER_MIN);
    reader.untrusted->turn = 1;
    return memfd;
}

static void accept_offer(int memfd)
{
    if (rings_map(memfd, RING_BUFFER_MIN) < 0 || !rings_take_news() || !rings_follow_turn())
        abort();
    close(memfd);
    epoch = rings_epoch;
}

static void attach(void)
{
    accept_offer(offer());
}

/* A record of about `padding` bytes that says who wrote it, and when. */
static bool publish(uint64_t writer, uint64_t number, size_t padding)
{
    static const uint8_t zeroes[1000];
    uint8_t bytes[1100];
    struct record_process record = {number, writer, {zeroes, padding}};
    return rings_publish_work(epoch, span_between(bytes, record_process_put(bytes, &record)));
}

/* Calls `take` for each record that is there now, and returns their number. */
static uint64_t drain(void (*take)(const struct record_process *))
{
    uint8_t batch[RING_BATCH_MAX];
    uint64_t count = 0;
    int size = ring_reader_begin(&reader);
    while (size >= 0 && (size = ring_reader_next(&reader, batch)) > 0) {
        struct span records = {batch, (size_t)size}, body;
        struct record_process record;
        for (unsigned type;
             wire_next_record(&records, &type, &body) && record_process_get(body, &record); count++)
            take(&record);
        if (records.size)
            ck_abort_msg("a batch ends within a record");
    }
    if (size < 0)
        ck_abort_msg("the reader refused the rings");
    return count;
}

static uint64_t next_number[WRITERS];

static void expect_consecutive(const struct record_process *record)
{
    if (record->pid != next_number[0]++)
        ck_abort_msg("record %lu came out of turn", (unsigned long)record->pid);
}

static void expect_rising(const struct record_process *record)
{
    if (record->pid < next_number[record->uid])
        ck_abort_msg("record %lu came late or twice", (unsigned long)record->pid);
    next_number[record->uid] = record->pid + 1;
}

START_TEST(one_thread_can_fill_every_ring_and_never_waits)
{
    attach();
    uint64_t count = 0;
    while (publish(0, count, 100))
        count++;
    ck_assert_uint_gt(count * 120, RING_BUFFER_MIN * 9 / 10);
    ck_assert(!publish(0, count, 100));
    ck_assert_int_eq(eventfd_read(wake_fd, &(eventfd_t){0}), 0);
    ck_assert(host_memory_take_wake(memory));
    ck_assert_uint_eq(reader.untrusted->wakes, 1); /* once for each drain */
    ck_assert_uint_eq(drain(expect_consecutive), count);
    ck_assert(publish(0, count, 100));
}
END_TEST

static atomic_int writers_left = WRITERS;

static void *write_at_random(void *data)
{
    uint64_t writer = (uintptr_t)data, state = writer;
    for (uint64_t number = 0; number < ATTEMPTS; number++) {
        if (!publish(writer, number, random_below(&state, 300))) {
            rings_lose(LOSS_RING_FULL);
            usleep(1);
        }
    }
    writers_left--;
    return NULL;
}

START_TEST(attempted_equals_delivered_plus_dropped)
{
    pthread_t threads[WRITERS];
    uint64_t delivered = 0;
    attach();
    for (uintptr_t i = 0; i < WRITERS; i++)
        pthread_create(&threads[i], NULL, write_at_random, (void *)i);
    while (writers_left)
        delivered += drain(expect_rising);
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    delivered += drain(expect_rising);
    ck_assert_uint_gt(delivered, 0);
    ck_assert_uint_eq(delivered + ring_reader_lost(&reader, LOSS_RING_FULL),
                      (uint64_t)WRITERS * ATTEMPTS);
}
END_TEST

static _Atomic uint64_t turn;

static void *write_in_turn(void *data)
{
    for (uint64_t number = (uintptr_t)data; number < ATTEMPTS; number += WRITERS) {
        while (turn != number || !publish(0, number, number * 37 % 1000))
            usleep(1);
        turn++;
    }
    return NULL;
}

START_TEST(what_was_published_first_is_read_first_across_threads)
{
    pthread_t threads[WRITERS];
    attach();
    for (uintptr_t i = 0; i < WRITERS; i++)
        pthread_create(&threads[i], NULL, write_in_turn, (void *)i);
    for (uint64_t rounds = 0; next_number[0] < ATTEMPTS; rounds++) {
        usleep(rounds % 3 * 100); /* lets the writers spill into several rings */
        drain(expect_consecutive);
    }
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    ck_assert_uint_eq(next_number[0], ATTEMPTS);
}
END_TEST

START_TEST(old_epoch_cannot_publish_and_unsettled_work_is_handed_over)
{
    attach();
    uint32_t old_epoch = epoch;
    ck_assert(publish(0, 0, 0) && publish(0, 1, 0) && publish(0, 2, 0));
    rings_lose(LOSS_RING_FULL);
    reader.untrusted->settled = 1;
    ck_assert(host_memory_is_in_use(memory) && !rings_have_news());
    host_memory_free(memory);
    ck_assert(rings_have_news() && !rings_take_news());
    ck_assert(rings_unmap(&(struct record_hello){0}));
    ck_assert(!publish(0, 0, 0));
    rings_lose(LOSS_NO_DAEMON);
    attach();
    ck_assert_uint_eq(ring_reader_lost(&reader, LOSS_NO_DAEMON), 4);
    ck_assert(publish(0, 0, 0));
    epoch = old_epoch;
    ck_assert(!publish(0, 1, 0));
}
END_TEST

static struct tally {
    _Atomic uint64_t attempted, published, delivered;
} * tally;

static _Noreturn void write_until_killed(int memfd, uint64_t state)
{
    accept_offer(memfd);
    for (;; tally->attempted++) {
        if (publish(0, tally->published, random_below(&state, 1000)))
            tally->published++;
        else
            rings_lose(LOSS_RING_FULL);
    }
}

static void kill_after(pid_t victim, const _Atomic uint64_t *counter, uint64_t count)
{
    int status;
    while (*counter < count)
        usleep(10);
    kill(victim, SIGKILL);
    ck_assert(waitpid(victim, &status, 0) == victim && WTERMSIG(status) == SIGKILL);
}

/* The writer goes on when the reader dies, and the reader gets all that a dead writer published. */
START_TEST(writer_and_reader_can_be_killed_at_any_point)
{
    uint64_t state = (uint64_t)_i;
    int memfd = offer();
    tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t writer = fork();
    if (writer == 0)
        write_until_killed(memfd, state);
    ck_assert_int_gt(writer, 0);
    close(memfd);
    ck_assert(host_memory_is_in_use(memory));
    bool reader_dies = _i % 2;
    if (reader_dies) {
        madvise(reader.untrusted, RING_HEADER_BYTES + RING_BUFFER_MIN, MADV_DOFORK);
        pid_t other = fork();
        if (other == 0)
            for (;;)
                tally->delivered += drain(expect_consecutive);
        ck_assert_int_gt(other, 0);
        kill_after(other, &tally->delivered, random_below(&state, 500));
    }
    for (uint64_t wanted = random_below(&state, 500); !reader_dies && next_number[0] < wanted;)
        drain(expect_consecutive);
    kill_after(writer, &tally->attempted, reader_dies ? tally->attempted + ATTEMPTS : 0);
    ck_assert(!host_memory_is_in_use(memory));
    if (!reader_dies)
        drain(expect_consecutive);
    /* It can die between an attempt and its tally. */
    uint64_t published = reader_dies ? tally->published : next_number[0];
    ck_assert_uint_le(published - tally->published, 1);
    ck_assert_uint_le(published + ring_reader_lost(&reader, LOSS_RING_FULL) - tally->attempted, 1);
}
END_TEST

TCase *ring_tests(void)
{
    TCase *tests = tcase_create("rings");
    tcase_add_test(tests, one_thread_can_fill_every_ring_and_never_waits);
    tcase_add_test(tests, attempted_equals_delivered_plus_dropped);
    tcase_add_test(tests, what_was_published_first_is_read_first_across_threads);
    tcase_add_test(tests, old_epoch_cannot_publish_and_unsettled_work_is_handed_over);
    tcase_add_loop_test(tests, writer_and_reader_can_be_killed_at_any_point, 0, 20);
    return tests;
}
