#include "daemon/follower.h"

#include "daemon/tally.h"
#include "daemon/worker/follow.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"
#include "schemas/message.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>

/* A queued file keeps its room even after it has been deleted, so the queue is short. */
enum {
    QUEUE_BYTES_ON_DISK = 256 << 20,
    QUEUE_BYTES_IN_MEMORY = 32 << 20,
    QUEUE_FILES_MIN = 2,
    QUEUE_FILES_MAX = 256
};
enum { MESSAGES_AT_ONCE = 16, SMALL_MESSAGE_BYTES = 64, FAILURES_MAX = 3 };

struct follower {
    const struct service_options *options;
    struct workers *workers;
    struct process process;
    struct catalog_entry profile; /* Only its text, since a reload can free the process's own. */
    struct follow_start start;    /* Where the next worker would go on. */
    unsigned failures;            /* Of workers that got no further than that. */
    int link;                     /* Negative once the worker has gone. */
    sd_event_source *source;
    bool is_running, is_asking, has_ended;
    LIST_OF(int) files; /* The one that the worker is reading, and the later ones. */
    size_t given_files, files_max;
    struct tally tally;
    char *folder, *capture;
};

static int send_record(const struct follower *follower, const uint8_t *bytes, const uint8_t *end,
                       int fd)
{
    return follower->link < 0 ? -ECHILD
                              : message_send(follower->link, span_between(bytes, end), fd);
}

static void drop_file(struct follower *follower, size_t index)
{
    int *files = follower->files.items;
    close(files[index]);
    memmove(files + index, files + index + 1, (--follower->files.count - index) * sizeof *files);
    follower->given_files -= index < follower->given_files;
    if (index == 0)
        follower->start.counted_blocks = follower->failures = 0;
}

static bool is_owed_an_answer(const struct follower *follower)
{
    return follower->is_asking &&
           (follower->given_files < follower->files.count || follower->has_ended);
}

/* If the socket is full, the worker has messages to read, and this is tried again later. */
static void give_next_file(struct follower *follower)
{
    uint8_t bytes[SMALL_MESSAGE_BYTES];
    bool has_file = follower->given_files < follower->files.count;
    if (!is_owed_an_answer(follower) ||
        send_record(follower, bytes,
                    record_next_file_put(bytes, &(struct record_next_file){.is_last = !has_file}),
                    has_file ? follower->files.items[follower->given_files] : -1) < 0)
        return;
    follower->is_asking = false;
    follower->given_files += has_file;
}

/* The worker asks for a file as it begins the one before. */
static void take_request_for_file(struct follower *follower)
{
    follower->is_asking = true;
    while (follower->given_files > 1)
        drop_file(follower, 0);
}

static void take_progress(struct follower *follower, uint64_t blocks)
{
    tally_commit(&follower->tally);
    if (blocks <= follower->start.counted_blocks)
        return;
    follower->start.counted_blocks = blocks;
    follower->failures = 0;
}

static void take_snapshot(struct follower *follower, const struct record_snapshot_written *record)
{
    AUTO_FREE char *capture = heap_format("%.*s", (int)record->capture.size,
                                          (const char *)record->capture.data),
                   *reason = heap_format("%.*s", (int)record->reason.size,
                                         (const char *)record->reason.data);
    AUTO_FREE char *folder = dumping_snapshot_folder(capture);
    if (!follower->folder)
        dirname(follower->folder = heap_text(capture));
    follower->start.snapshots++;
    follower->options->observer->opened(folder, capture);
    follower->options->observer->noticed(follower->process.program, follower->process.pid, reason);
    workers_submit(follower->workers, folder, capture,
                   &(struct dump_request){.is_final = true, .is_snapshot = true});
}

static void close_link(struct follower *follower)
{
    follower->source = sd_event_source_disable_unref(follower->source);
    scope_close(&follower->link);
    follower->link = -1;
}

/* False if no message was waiting. */
static bool receive_one(struct follower *follower)
{
    uint8_t bytes[FOLLOW_MESSAGE_BYTES];
    AUTO_CLOSE int unwanted = -1;
    ssize_t size = message_receive(follower->link, bytes, sizeof bytes, &unwanted);
    struct span message = {bytes, size > 0 ? (size_t)size : 0}, body;
    struct record record;
    for (unsigned type;
         wire_next_record(&message, &type, &body) && record_decode(type, body, &record);) {
        if (type == RECORD_NEXT_FILE)
            take_request_for_file(follower);
        else if (type == RECORD_PROGRESS)
            take_progress(follower, record.progress.blocks);
        else if (type == RECORD_METRIC_CHANGE || type == RECORD_MINUTE_CHANGE)
            tally_hold(&follower->tally, span_between(body.data - WIRE_HEAD_BYTES, message.data));
        else if (type == RECORD_SNAPSHOT_WRITTEN)
            take_snapshot(follower, &record.snapshot_written);
    }
    /* A worker that ends with messages unread resets the socket, but its own are still there. */
    if (size <= 0 && size != -EAGAIN && size != -ECONNRESET)
        close_link(follower);
    return size > 0 || size == -ECONNRESET;
}

static int on_message(sd_event_source *source, int fd, uint32_t events, void *data)
{
    (void)fd, (void)events;
    struct follower *follower = data;
    for (size_t i = 0; i < MESSAGES_AT_ONCE && receive_one(follower); i++)
        continue;
    give_next_file(follower);
    if (follower->source)
        sd_event_source_set_io_events(source,
                                      EPOLLIN | (is_owed_an_answer(follower) ? EPOLLOUT : 0));
    return 0;
}

static void free_if_over(struct follower *follower)
{
    if (follower->is_running || !follower->has_ended)
        return;
    if (follower->capture)
        workers_submit(follower->workers, follower->folder, follower->capture,
                       &(struct dump_request){.is_final = true});
    tally_fini(&follower->tally);
    while (follower->files.count)
        drop_file(follower, 0);
    free(follower->files.items);
    free(follower->process.program);
    free(follower->profile.text);
    free(follower->folder);
    free(follower->capture);
    free(follower);
}

static void start_worker(struct follower *follower);

static void on_worker_ended(void *context, const siginfo_t *info)
{
    struct follower *follower = context;
    while (receive_one(follower))
        continue;
    close_link(follower);
    follower->is_running = follower->is_asking = false;
    follower->given_files = 0;
    tally_discard(&follower->tally);
    if (info->si_code != CLD_EXITED || info->si_status) {
        bool tries_again = ++follower->failures < FAILURES_MAX;
        log_line("the worker that follows %s (%" PRIu64 ") has failed; %s",
                 follower->process.program, follower->process.pid,
                 tries_again ? "another goes on where it stopped"
                             : "its metrics, triggers and `top` leave out the rest of this file");
        if (!tries_again)
            drop_file(follower, 0);
        if (follower->files.count)
            start_worker(follower);
    }
    free_if_over(follower);
}

static int fork_worker(struct follower *follower)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    AUTO_CLOSE int workers_end = ends[1];
    follower->link = ends[0];
    fcntl(follower->link, F_SETFL, O_NONBLOCK);
    int result = sd_event_add_io(workers_loop(follower->workers), &follower->source, follower->link,
                                 EPOLLIN, on_message, follower);
    result = result < 0 ? result
                        : workers_fork(follower->workers, (int[]){workers_end, -1}, on_worker_ended,
                                       follower);
    if (result == 0) {
        workers_give_way();
        follower->start.folder = follower->folder;
        follow_run(workers_end, follower->options, follower->process, follower->start);
        _exit(0);
    }
    return result;
}

static void start_worker(struct follower *follower)
{
    int result = fork_worker(follower);
    follower->is_running = result > 0;
    if (result > 0)
        return;
    log_line("no worker can follow %s (%" PRIu64
             "), so it has no metrics, triggers or `top` until its next file: %s",
             follower->process.program, follower->process.pid, strerror(-result));
    close_link(follower);
}

struct follower *follower_new(const struct service_options *options, struct workers *workers,
                              const struct process *process, const char *folder,
                              uint64_t file_bytes)
{
    uint64_t queue_bytes = folder ? QUEUE_BYTES_ON_DISK : QUEUE_BYTES_IN_MEMORY;
    struct follower *follower = heap_new(1, sizeof *follower);
    *follower = (struct follower){
        .options = options,
        .workers = workers,
        .process = *process,
        .profile = {.text = heap_text(process->profile->text)},
        .link = -1,
        .folder = folder ? heap_text(folder) : NULL,
        .files_max =
            least_of(greatest_of(queue_bytes / greatest_of(file_bytes, 1), QUEUE_FILES_MIN),
                     QUEUE_FILES_MAX)};
    follower->process.program = heap_text(process->program);
    follower->process.profile = &follower->profile;
    tally_init(&follower->tally, options->metrics, &follower->process, follower->folder);
    return follower;
}

static void watch_for_room(const struct follower *follower)
{
    if (follower->source)
        sd_event_source_set_io_events(follower->source, EPOLLIN | EPOLLOUT);
}

void follower_end(struct follower *follower, const char *capture)
{
    follower->has_ended = true;
    follower->capture = capture ? heap_text(capture) : NULL;
    watch_for_room(follower);
    free_if_over(follower);
}

/* It is opened anew, since a copy of the descriptor would share the daemon's lock. */
void follower_add_file(struct follower *follower, int fd)
{
    AUTO_FREE char *path = heap_format("/proc/self/fd/%d", fd);
    int own = open(path, O_RDWR | O_APPEND | O_CLOEXEC);
    if (own < 0)
        return;
    if (follower->files.count - follower->given_files >= follower->files_max)
        drop_file(follower, follower->given_files);
    LIST_APPEND(follower->files, own);
    if (!follower->is_running)
        start_worker(follower);
    watch_for_room(follower);
}

void follower_wake(const struct follower *follower, uint64_t at_ns)
{
    uint8_t bytes[SMALL_MESSAGE_BYTES];
    if (follower)
        send_record(follower, bytes, record_wake_put(bytes, &(struct record_wake){.at_ns = at_ns}),
                    -1);
}

int follower_pass_request(const struct follower *follower, enum verb verb, uint64_t at_ns,
                          int asker_fd)
{
    uint8_t bytes[SMALL_MESSAGE_BYTES];
    return send_record(
        follower, bytes,
        record_request_put(bytes, &(struct record_request){.verb = verb, .time_ns = at_ns}),
        asker_fd);
}

const char *follower_folder(const struct follower *follower)
{
    return follower ? follower->folder : NULL;
}
