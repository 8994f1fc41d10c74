#include "daemon/follower.h"

#include "daemon/metrics.h"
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
enum { MESSAGES_AT_ONCE = 16, SMALL_MESSAGE_BYTES = 64 };

struct follower {
    const struct service_options *options;
    struct workers *workers;
    char *program;
    uint64_t pid;
    int link; /* Negative once the worker has gone. */
    sd_event_source *source;
    bool is_running, is_asking, has_ended;
    LIST_OF(int) files;
    size_t files_max;
    struct metrics_source metrics;
    char *folder, *capture;
};

static int send_record(const struct follower *follower, const uint8_t *bytes, const uint8_t *end,
                       int fd)
{
    return follower->link < 0 ? -ECHILD
                              : message_send(follower->link, span_between(bytes, end), fd);
}

static void drop_first_file(struct follower *follower)
{
    close(follower->files.items[0]);
    memmove(follower->files.items, follower->files.items + 1,
            --follower->files.count * sizeof(int));
}

/* If the socket is full, the worker has messages to read, and this is tried again later. */
static void give_next_file(struct follower *follower)
{
    uint8_t bytes[SMALL_MESSAGE_BYTES];
    bool has_file = follower->files.count;
    if (!follower->is_asking || (!has_file && !follower->has_ended) ||
        send_record(follower, bytes,
                    record_next_file_put(bytes, &(struct record_next_file){.is_last = !has_file}),
                    has_file ? follower->files.items[0] : -1) < 0)
        return;
    follower->is_asking = false;
    if (has_file)
        drop_first_file(follower);
}

/* A snapshot's dumps go into a folder that has its name without the suffix. */
static void take_snapshot(struct follower *follower, const struct record_snapshot_written *record)
{
    AUTO_FREE char *capture = heap_format("%.*s", (int)record->capture.size,
                                          (const char *)record->capture.data),
                   *reason = heap_format("%.*s", (int)record->reason.size,
                                         (const char *)record->reason.data);
    AUTO_FREE char *folder =
        heap_format("%.*s", (int)excess_of(strlen(capture), strlen(".gtap")), capture);
    if (!follower->folder)
        dirname(follower->folder = heap_text(capture));
    follower->options->observer->opened(folder, capture);
    follower->options->observer->noticed(follower->program, follower->pid, reason);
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
            follower->is_asking = true;
        else if (type == RECORD_METRIC_CHANGE)
            metrics_apply(&follower->metrics, &record.metric_change);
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
    bool is_owed = follower->is_asking && (follower->files.count || follower->has_ended);
    if (follower->source)
        sd_event_source_set_io_events(source, EPOLLIN | (is_owed ? EPOLLOUT : 0));
    return 0;
}

static void free_if_over(struct follower *follower)
{
    if (follower->is_running || !follower->has_ended)
        return;
    if (follower->capture)
        workers_submit(follower->workers, follower->folder, follower->capture,
                       &(struct dump_request){.is_final = true});
    metrics_source_fini(&follower->metrics);
    while (follower->files.count)
        drop_first_file(follower);
    free(follower->files.items);
    free(follower->program);
    free(follower->folder);
    free(follower->capture);
    free(follower);
}

static void on_worker_ended(void *context, const siginfo_t *info)
{
    struct follower *follower = context;
    while (receive_one(follower))
        continue;
    close_link(follower);
    if (info->si_code != CLD_EXITED || info->si_status)
        log_line("the worker that follows %s (%" PRIu64
                 ") has failed, so its metrics, triggers and `top` stop",
                 follower->program, follower->pid);
    follower->is_running = false;
    free_if_over(follower);
}

static int start_worker(struct follower *follower, const struct process *process)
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
                        : workers_fork(follower->workers, workers_end, on_worker_ended, follower);
    if (result == 0) {
        follow_run(workers_end, follower->options, process);
        _exit(0);
    }
    follower->is_running = result > 0;
    return result;
}

struct follower *follower_new(const struct service_options *options, struct workers *workers,
                              const struct process *process, uint64_t file_bytes)
{
    uint64_t queue_bytes =
        process->profile->profile->capture.keep_runs ? QUEUE_BYTES_IN_MEMORY : QUEUE_BYTES_ON_DISK;
    struct follower *follower = heap_new(1, sizeof *follower);
    *follower = (struct follower){
        .options = options,
        .workers = workers,
        .program = heap_text(process->program),
        .pid = process->pid,
        .link = -1,
        .files_max =
            least_of(greatest_of(queue_bytes / greatest_of(file_bytes, 1), QUEUE_FILES_MIN),
                     QUEUE_FILES_MAX)};
    metrics_source_init(&follower->metrics, options->metrics, follower->program);
    int result = start_worker(follower, process);
    if (result < 0) {
        log_line("no worker can follow %s (%" PRIu64
                 "), so it has no metrics, triggers or `top`: %s",
                 process->program, process->pid, strerror(-result));
        close_link(follower);
    }
    return follower;
}

static void watch_for_room(const struct follower *follower)
{
    if (follower->source)
        sd_event_source_set_io_events(follower->source, EPOLLIN | EPOLLOUT);
}

void follower_end(struct follower *follower, const char *folder, const char *capture)
{
    follower->has_ended = true;
    if (capture) {
        follower->folder = heap_text(folder);
        follower->capture = heap_text(capture);
    }
    watch_for_room(follower);
    free_if_over(follower);
}

/* It is opened anew, since a copy of the descriptor would share the daemon's lock. */
void follower_add_file(struct follower *follower, int fd)
{
    AUTO_FREE char *path = heap_format("/proc/self/fd/%d", fd);
    int own = follower->is_running ? open(path, O_RDWR | O_APPEND | O_CLOEXEC) : -1;
    if (own < 0)
        return;
    if (follower->files.count == follower->files_max)
        drop_first_file(follower);
    LIST_APPEND(follower->files, own);
    watch_for_room(follower);
}

void follower_wake(const struct follower *follower)
{
    uint8_t bytes[SMALL_MESSAGE_BYTES];
    if (follower)
        send_record(follower, bytes, record_wake_put(bytes, &(struct record_wake){0}), -1);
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
