#include "daemon/worker/flight_recorder.h"

#include "daemon/reply.h"
#include "daemon/store.h"
#include "daemon/worker/dumping.h"
#include "daemon/worker/recent_records.h"
#include "engine/analysis/triggers.h"
#include "engine/base/clocks.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"
#include "schemas/message.h"

#include <inttypes.h>
#include <limits.h>

enum { REASON_BYTES_MAX = 256 };

struct flight_recorder {
    struct run_sink sink;
    const struct model *model;
    int link;
    const struct service_options *options;
    const struct process *process;
    const struct profile *profile;

    struct recent_records *recent;
    struct numbers run_work; /* The work records of each of the last runs, as a ring. */
    uint64_t runs, kept_work;
    bool has_work, is_triggering;

    struct triggers *triggers;
    char *alarm; /* Why a trigger has gone off, until the snapshot is written. */
    uint64_t triggered, last_triggered_ns, snapshots;
    char *folder;
};

/* With the graphs' ids first, so that they are the ones that its reason names. */
static int write_capture(const struct flight_recorder *self, int fd, const char *reason)
{
    struct capture_writer *writer = capture_writer_new();
    struct span ids = graph_store_encode_ids(&self->model->graphs, 0);
    uint64_t start_ns = self->model->start_ns;
    capture_writer_open(writer, fd, self->process->profile->text,
                        &(struct record_file_start){
                            .number = 1, .start_ns = start_ns, .capture_start_ns = start_ns});
    capture_writer_append(writer, ids);
    recent_records_write(self->recent, writer);
    CAPTURE_WRITER_PUT(writer, ending, .cause = ENDING_SNAPSHOT,
                       .reason = span_of_text(reason, REASON_BYTES_MAX));
    int result = capture_writer_end(writer);
    capture_writer_free(writer);
    free((void *)ids.data);
    return result;
}

static int take_snapshot(struct flight_recorder *self, const char *reason)
{
    const struct process *process = self->process;
    int result = self->folder ? 0
                              : store_make_folder(self->options, process->program, process->pid,
                                                  process->uid, &self->folder);
    AUTO_FREE char *name = heap_format("snapshot-%" PRIu64 ".gtap", ++self->snapshots);
    result = result < 0 ? result : store_create(self->options, self->folder, name);
    result = result < 0 ? result : write_capture(self, result, reason);
    if (result < 0) {
        log_line("cannot write a snapshot of %s (%" PRIu64 "): %s", process->program, process->pid,
                 strerror(-result));
        return result;
    }
    uint8_t message[FOLLOW_MESSAGE_BYTES];
    AUTO_FREE char *capture = heap_format("%s/%s", self->folder, name);
    struct record_snapshot_written record = {.capture = span_of_text(capture, PATH_MAX),
                                             .reason = span_of_text(reason, REASON_BYTES_MAX)};
    if (message_send(self->link,
                     span_between(message, record_snapshot_written_put(message, &record)), -1) == 0)
        return 0;
    /* The daemon has died, and can start no worker for the dumps. */
    AUTO_FREE char *folder = dumping_snapshot_folder(capture);
    self->options->observer->noticed(process->program, process->pid, reason);
    dumping_run(folder, capture, &(struct dump_request){.is_final = true, .is_snapshot = true},
                self->options->observer);
    return 0;
}

static void snapshot_if_triggered(struct flight_recorder *self)
{
    if (self->alarm)
        take_snapshot(self, self->alarm);
    free(self->alarm);
    self->alarm = NULL;
}

static void count_run(struct flight_recorder *self, uint64_t work)
{
    size_t place = self->runs++ % self->profile->capture.keep_runs;
    if (place == self->run_work.count)
        LIST_APPEND(self->run_work, 0);
    self->kept_work += work - self->run_work.items[place];
    self->run_work.items[place] = work;
}

static bool can_trigger(const struct flight_recorder *self)
{
    return self->is_triggering && !self->alarm && self->triggered < self->profile->triggers.at_most;
}

/* No pause follows, since the run may yet end, and only then is there a snapshot that has it. */
static void judge_wait(struct flight_recorder *self, const struct event *event)
{
    AUTO_FREE char *alarm = triggers_judge_wait(self->triggers, event->wait.at);
    if (!alarm || !can_trigger(self))
        return;
    self->triggered++;
    self->alarm = heap_text(alarm);
}

static void on_run(struct run_sink *sink, const struct run *run)
{
    struct flight_recorder *self = (struct flight_recorder *)sink;
    const struct profile_triggers *settings = &self->profile->triggers;
    AUTO_FREE char *alarm = triggers_judge(self->triggers, run);
    count_run(self, run->work);
    if (!alarm || !can_trigger(self) ||
        (self->last_triggered_ns &&
         excess_of(run->order_ns, self->last_triggered_ns) < settings->pause))
        return;
    self->triggered++;
    self->last_triggered_ns = run->order_ns + run_time_ns(run);
    self->alarm = heap_text(alarm);
}

/* Files that this worker had no time for are a loss that no record tells of. */
static void on_event(struct run_sink *sink, const struct event *event)
{
    uint8_t bytes[sizeof(struct record_loss) * 2];
    if (event->kind == EVENT_BLOCKED)
        judge_wait((struct flight_recorder *)sink, event);
    if (event->kind != EVENT_LOSS || event->loss.cause != LOSS_UNREAD)
        return;
    struct record_loss loss = {
        .cause = LOSS_UNREAD, .count = event->loss.count, .at_ns = event->at_ns};
    recent_records_add(((struct flight_recorder *)sink)->recent,
                       span_between(bytes, record_loss_put(bytes, &loss)), 0, ABSENT);
}

static void on_end(struct run_sink *sink)
{
    struct flight_recorder *self = (struct flight_recorder *)sink;
    unsigned events = self->profile->triggers.events;
    enum ending ending = self->model->ending;
    snapshot_if_triggered(self);
    if (self->has_work && ending == ENDING_DIED && events & 1U << EVENTS_DEATH)
        take_snapshot(
            self,
            "the program ended without exiting: it crashed, was killed, or called _exit or exec");
    else if (self->has_work && (ending == ENDING_DAEMON_STOPPED || ending == ENDING_STOPPED))
        take_snapshot(self,
                      ending == ENDING_STOPPED ? "the capture was stopped" : "the daemon stopped");
    else if (self->has_work && model_lacks_end(self->model))
        take_snapshot(self, "the daemon died");
    else if (self->has_work && events & 1U << EVENTS_EXIT)
        take_snapshot(self, "the capture ended");
}

static void on_free(struct run_sink *sink)
{
    struct flight_recorder *self = (struct flight_recorder *)sink;
    recent_records_free(self->recent);
    triggers_free(self->triggers);
    free(self->run_work.items);
    free(self->alarm);
    free(self->folder);
    free(self);
}

struct flight_recorder *flight_recorder_new(const struct model *model, int link,
                                            const struct service_options *options,
                                            const struct process *process,
                                            struct follow_start start)
{
    const struct profile *profile = model->profile;
    struct flight_recorder *self = heap_new(1, sizeof *self);
    *self = (struct flight_recorder){
        .sink = {.run = on_run, .event = on_event, .end = on_end, .free = on_free},
        .model = model,
        .link = link,
        .options = options,
        .process = process,
        .profile = profile,
        .is_triggering = true,
        .snapshots = start.snapshots,
        .triggered = start.snapshots,
        .folder = start.folder ? heap_text(start.folder) : NULL,
        .recent = recent_records_new(),
        .triggers = triggers_new(&profile->triggers)};
    return self;
}

void flight_recorder_set_triggering(struct flight_recorder *recorder, bool is_triggering)
{
    recorder->is_triggering = is_triggering;
}

void flight_recorder_take(struct flight_recorder *recorder, struct replay *replay,
                          struct span records)
{
    struct span body;
    const uint8_t *start = records.data;
    for (unsigned type; wire_next_record(&records, &type, &body); start = records.data) {
        struct span record = span_between(start, records.data);
        bool is_work = record_traits[type].role == RECORD_ROLE_WORK;
        replay_take_records(replay, record);
        recorder->has_work |= is_work;
        /* The last runs, room for those that are still to come, and what the replay holds. */
        uint64_t keep = recorder->kept_work +
                        excess_of(recorder->profile->capture.keep_runs, recorder->runs) +
                        replay_held_work(replay);
        if (type != RECORD_FILE_START && type != RECORD_ENDING)
            recent_records_add(recorder->recent, record, is_work, keep);
        snapshot_if_triggered(recorder);
    }
}

void flight_recorder_answer(struct flight_recorder *recorder, int asker_fd)
{
    int result = take_snapshot(recorder, "a snapshot was asked for");
    if (result < 0)
        reply_send(asker_fd, true, -1, "cannot write the snapshot: %s", strerror(-result));
    else
        reply_send(asker_fd, false, -1,
                   "wrote snapshot-%" PRIu64 ".gtap; `graphtap get %" PRIu64 "` fetches it",
                   recorder->snapshots, recorder->process->pid);
}
