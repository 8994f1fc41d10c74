#include "daemon/snapshot.h"

#include "daemon/flight.h"
#include "daemon/live.h"
#include "daemon/store.h"
#include "engine/base/log.h"
#include "engine/base/monotonic.h"
#include "engine/base/scope.h"

#include <inttypes.h>
#include <time.h>

enum { REASON_BYTES_MAX = 256 };

int snapshot_write(const struct recording *recording, const char *reason, int fd)
{
    struct capture_writer *writer = capture_writer_new();
    uint8_t bytes[2 * REASON_BYTES_MAX];
    struct record_ending ending = {ENDING_SNAPSHOT, span_of_text(reason, REASON_BYTES_MAX)};
    capture_writer_open(writer, dup(fd), recording->process->profile->text);
    flight_write(recording->flight, writer);
    capture_writer_append(writer, span_between(bytes, record_ending_put(bytes, &ending)));
    int result = capture_writer_end(writer);
    capture_writer_free(writer);
    return result;
}

int snapshot_take(struct recording *recording, const char *reason)
{
    const struct process *process = recording->process;
    int result = recording->folder
                     ? 0
                     : store_make_folder(recording->options, process->program, process->pid,
                                         process->uid, &recording->folder);
    AUTO_FREE char *name = heap_format("snapshot-%" PRIu64 ".gtap", ++recording->snapshots);
    AUTO_CLOSE int fd =
        result < 0 ? result : store_create(recording->options, recording->folder, name);
    result = fd < 0 ? fd : snapshot_write(recording, reason, fd);
    if (result < 0) {
        log_line("cannot write a snapshot of %s (%" PRIu64 "): %s", process->program, process->pid,
                 strerror(-result));
        return result;
    }
    AUTO_FREE char *capture = heap_format("%s/%s", recording->folder, name);
    AUTO_FREE char *folder =
        heap_format("%s/snapshot-%" PRIu64, recording->folder, recording->snapshots);
    recording->options->observer->opened(folder, capture);
    recording->options->observer->noticed(process->program, process->pid, reason);
    workers_submit(recording->workers, folder, capture,
                   &(struct occasion){.is_final = true, .is_snapshot = true});
    return (int)recording->snapshots;
}

void snapshot_if_triggered(struct recording *recording)
{
    if (!recording->live->alarm)
        return;
    AUTO_FREE char *alarm = recording->live->alarm;
    recording->live->alarm = NULL;
    const struct profile_triggers *triggers = &recording->process->profile->profile->triggers;
    uint64_t now_ns = monotonic_ns();
    if (recording->triggered >= triggers->at_most ||
        (recording->triggered && now_ns - recording->last_triggered_ns < triggers->pause))
        return;
    recording->triggered++;
    recording->last_triggered_ns = now_ns;
    snapshot_take(recording, alarm);
}

void snapshot_at_end(struct recording *recording, enum ending cause)
{
    unsigned events = recording->process->profile->profile->triggers.events;
    model_stream_drain(recording->live->stream);
    snapshot_if_triggered(recording);
    if (recording->work && cause == ENDING_DIED && events & 1U << EVENTS_DEATH)
        snapshot_take(
            recording,
            "the program ended without exiting: it crashed, was killed, or called _exit or exec");
    else if (recording->work && events & 1U << EVENTS_EXIT)
        snapshot_take(recording, "the capture ended");
}
