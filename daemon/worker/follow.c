#include "daemon/worker/follow.h"

#include "daemon/worker/flight_recorder.h"
#include "daemon/worker/history_sink.h"
#include "daemon/worker/metrics_sink.h"
#include "daemon/worker/top_answer.h"
#include "engine/base/clocks.h"
#include "engine/base/scope.h"
#include "engine/capture/writer.h"
#include "engine/import/replay.h"
#include "schemas/message.h"

#include <poll.h>
#include <signal.h>
#include <sys/stat.h>

/* Graphs beyond this are retired. Their runs still count, and they keep their ids. */
enum { GRAPH_BUDGET_BYTES = 8 << 20, REQUESTS_MAX = 16 };
/* How long a request waits for the replay to catch up. The CLI waits half as long again. */
#define PATIENCE_NS (20 * SECOND_NS)

struct request {
    enum verb verb;
    uint64_t at_ns;
    int asker_fd;
};

struct following {
    int link;
    struct model *model;
    struct replay *replay;
    struct sink_group *sinks;
    struct totals *totals;
    struct metrics_sink *metrics;   /* NULL without --metrics. */
    struct history_sink *history;   /* NULL unless files are deleted. */
    struct flight_recorder *flight; /* NULL unless the profile keeps only the last runs. */

    struct capture_reader *file;
    int next_fd;       /* Negative until the daemon has sent the next file. */
    bool is_file_over; /* The daemon will append no more to the current one. */
    bool is_orphan;
    uint64_t files, ids_written, reported_ns;
    uint64_t blocks, reported_blocks, counted_blocks; /* Of the current file. */
    LIST_OF(struct request) requests;
};

static void receive(struct following *self)
{
    uint8_t bytes[FOLLOW_MESSAGE_BYTES];
    AUTO_CLOSE int passed_fd = -1;
    ssize_t size = message_receive(self->link, bytes, sizeof bytes, &passed_fd);
    struct span message = {bytes, size > 0 ? (size_t)size : 0}, body;
    struct record record;
    unsigned type;
    if (!wire_next_record(&message, &type, &body) || !record_decode(type, body, &record)) {
        self->is_orphan = size != -EINTR;
    } else if (type == RECORD_NEXT_FILE) {
        self->is_file_over = true;
        self->next_fd = take_fd(&passed_fd);
    } else if (type == RECORD_REQUEST && self->requests.count < REQUESTS_MAX) {
        LIST_APPEND(self->requests, (struct request){.verb = record.request.verb,
                                                     .at_ns = record.request.time_ns,
                                                     .asker_fd = take_fd(&passed_fd)});
    }
}

static void receive_waiting(struct following *self)
{
    while (!self->is_orphan && poll(&(struct pollfd){.fd = self->link, .events = POLLIN}, 1, 0) > 0)
        receive(self);
}

/* The replay must go on, so a copy of this process finishes it: `top` then has the runs that are
 * still held, as a report on the same capture would. */
static void answer_top(struct following *self, int asker_fd, bool is_behind)
{
    pid_t follower = getpid();
    if (fork() != 0)
        return;
    close(self->link);
    self->sinks->members.count = 1;
    replay_finish(self->replay);
    top_answer_send(asker_fd, self->totals, (uint64_t)follower, is_behind);
    _exit(0);
}

static void answer_requests(struct following *self)
{
    size_t kept = 0;
    EACH_ITEM (request, self->requests) {
        bool is_behind = self->model->clock.monotonic_ns < request->at_ns;
        if (is_behind && monotonic_ns() < request->at_ns + PATIENCE_NS) {
            self->requests.items[kept++] = *request;
            continue;
        }
        if (request->verb == VERB_SNAPSHOT)
            flight_recorder_answer(self->flight, request->asker_fd);
        else
            answer_top(self, request->asker_fd, is_behind);
        close(request->asker_fd);
    }
    self->requests.count = kept;
}

/* The ids let a file be read without those before it. Retention goes by the time of the last
 * change, so that is put back. */
static void append_ids(struct following *self)
{
    int fd = capture_reader_fd(self->file);
    struct stat status;
    if (self->flight || self->ids_written == self->model->graphs.next_id || fstat(fd, &status) < 0)
        return;
    struct span records = graph_store_encode_ids(&self->model->graphs, self->ids_written);
    capture_append_graph_ids(fd, records);
    futimens(fd, (struct timespec[]){status.st_atim, status.st_mtim});
    free((void *)records.data);
    self->ids_written = self->model->graphs.next_id;
}

/* An earlier worker has left them in the file. */
static void take_ids(struct following *self)
{
    struct numbers offsets = capture_reader_find(self->file, BLOCK_GRAPH_IDS);
    struct capture_block block;
    EACH_ITEM (offset, offsets)
        if (capture_reader_read_at(self->file, *offset, &block))
            replay_take_records(self->replay, block.raw);
    free(offsets.items);
}

static void set_counting(struct following *self, bool is_counting)
{
    if (self->metrics)
        metrics_sink_set_counting(self->metrics, is_counting);
    if (self->history)
        history_sink_set_counting(self->history, is_counting);
    if (self->flight)
        flight_recorder_set_triggering(self->flight, is_counting);
}

static void take_block(struct following *self, const struct capture_block *block)
{
    struct span records = replay_open_block(self->replay, block);
    set_counting(self, self->blocks++ >= self->counted_blocks);
    if (self->flight)
        flight_recorder_take(self->flight, self->replay, records);
    else
        replay_take_records(self->replay, records);
    set_counting(self, true);
}

static void send_progress(struct following *self)
{
    uint8_t bytes[sizeof(struct record_progress) * 2];
    struct record_progress progress = {.blocks = self->reported_blocks = self->blocks};
    message_send(self->link, span_between(bytes, record_progress_put(bytes, &progress)), -1);
    self->reported_ns = monotonic_ns();
}

static void report_progress(struct following *self, uint64_t pause_ns)
{
    if (self->blocks == self->reported_blocks || monotonic_ns() - self->reported_ns < pause_ns)
        return;
    if (self->metrics)
        metrics_sink_send(self->metrics);
    if (self->history)
        history_sink_send(self->history);
    send_progress(self);
}

/* Asks for the next file, and reads the current one, if there is one, to its end. */
static void read_file(struct following *self)
{
    uint8_t bytes[sizeof(struct record_next_file) * 2];
    self->is_file_over = false;
    message_send(self->link,
                 span_between(bytes, record_next_file_put(bytes, &(struct record_next_file){0})),
                 -1);
    for (;;) {
        struct capture_block block;
        bool has_block = self->file && capture_reader_follow(self->file, &block);
        if (has_block)
            take_block(self, &block);
        answer_requests(self);
        report_progress(self, has_block ? SECOND_NS : 0);
        if (has_block)
            receive_waiting(self);
        else if (self->is_file_over || self->is_orphan)
            return;
        else
            receive(self);
    }
}

static void open_next_file(struct following *self)
{
    if (self->file)
        append_ids(self);
    capture_reader_free(self->file);
    self->file = NULL;
    self->ids_written = self->blocks = self->reported_blocks = 0;
    self->counted_blocks = self->files++ ? 0 : self->counted_blocks;
    if (capture_reader_new(take_fd(&self->next_fd), &self->file) < 0)
        return;
    if (self->files == 1)
        take_ids(self);
    append_ids(self);
}

static void add_sinks(struct following *self, const struct service_options *options,
                      const struct process *process, struct follow_start start)
{
    struct model *model = self->model;
    struct sink_group *sinks = self->sinks;
    LIST_APPEND(sinks->members, (struct run_sink *)(self->totals = totals_new(model)));
    if (options->metrics)
        LIST_APPEND(sinks->members,
                    (struct run_sink *)(self->metrics = metrics_sink_new(model, self->link)));
    if (model->profile->capture.keep_runs)
        LIST_APPEND(sinks->members,
                    (struct run_sink *)(self->flight = flight_recorder_new(
                                            model, self->link, options, process, start)));
    else if (options_delete_files(options))
        LIST_APPEND(sinks->members,
                    (struct run_sink *)(self->history = history_sink_new(model, self->link)));
}

/* A worker whose daemon has died finishes what it has, so that a flight recorder is written. */
void follow_run(int link, const struct service_options *options, struct process process,
                struct follow_start start)
{
    struct following self = {.link = link,
                             .model = model_new(process.profile->text),
                             .sinks = sink_group_new(),
                             .next_fd = -1,
                             .counted_blocks = start.counted_blocks};
    signal(SIGCHLD, SIG_IGN); /* Nobody waits for those that answer `top`. */
    self.model->graphs.budget_bytes = GRAPH_BUDGET_BYTES;
    add_sinks(&self, options, &process, start);
    self.replay = replay_new(self.model, &self.sinks->sink, (struct replay_options){0});
    for (read_file(&self); self.next_fd >= 0; read_file(&self))
        open_next_file(&self);
    replay_finish(self.replay);
    send_progress(&self);
    if (!self.is_orphan && self.file && self.model->ended &&
        (self.files > 1 || self.model->lacks_start))
        append_ids(&self);
}
