#include "daemon/session.h"

#include "daemon/store.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"

#include <inttypes.h>
#include <sys/statvfs.h>

enum {
    NOTICE_BYTES_MAX = 512,
    NOTICES_MAX = 16, /* that one host can put in the log */
    RETRY_NS = 1000000000,
    RATE_NS = 900000000,
    FREE_BYTES_MIN = 1 << 19, /* before writing is tried again */
};

static void tell_host(struct session *session, bool capturing)
{
    uint8_t message[32];
    send(session->fd, message,
         (size_t)(record_control_put(message, &(struct record_control){capturing}) - message),
         MSG_NOSIGNAL);
    ring_reader_wake_host(&session->rings);
}

static void begin_recording(struct session *session)
{
    session->state = SESSION_CAPTURING;
    session->recording =
        recording_new(session->options, session->workers, &session->process, session->resumed);
    session->resumed = false;
    if (session->unwritten)
        recording_add_loss(session->recording, LOSS_UNWRITTEN, session->unwritten);
}

static void end_recording(struct session *session, enum ending cause, enum session_state next)
{
    if (session->recording)
        recording_end(session->recording, cause);
    session->recording = NULL;
    session->state = next;
}

void session_begin(struct session *session)
{
    session->work_left = session->stop_at_ns = ABSENT;
    if (session->process.profile->profile->capture.start == START_AT_ONCE)
        begin_recording(session);
}

/* The definitions are in the file that failed, so the next capture needs the host to start anew. */
static void check_writing(struct session *session)
{
    const struct recording *recording = session->recording;
    if (!recording || !recording->error) {
        if (recording && recording->work_on_disk) {
            session->has_said_failure = false;
            session->unwritten = 0;
        }
        return;
    }
    if (!session->has_said_failure)
        log_line("cannot write the capture of %s (%" PRIu64
                 ") in %s: %s; its work is counted as lost until that mends",
                 session->process.program, session->process.pid, session->options->output,
                 strerror(-recording->error));
    session->has_said_failure = true;
    session->unwritten +=
        recording->work - (recording->error == -ENOENT ? 0 : recording->work_on_disk);
    end_recording(session, ENDING_UNKNOWN, SESSION_FAILED);
}

static void pass_on_notice(const struct session *session, struct span message)
{
    AUTO_FREE char *text = heap_format(
        "%.*s", (int)(message.size < NOTICE_BYTES_MAX ? message.size : NOTICE_BYTES_MAX),
        (const char *)message.data);
    session->options->observer->noticed(session->process.program, session->process.pid, text);
}

/* Records of unknown types pass: a newer library may send them, and readers skip them. */
static bool validate(struct session *session, struct span batch, uint64_t *work)
{
    struct recording *recording = session->recording;
    struct span body;
    for (unsigned type; wire_next_record(&batch, &type, &body);) {
        struct record record;
        enum origin origin = record_traits[type].origin;
        if ((origin != ORIGIN_HOST && origin != ORIGIN_UNKNOWN) ||
            !record_decode(type, body, &record))
            return false;
        *work += record_traits[type].role == RECORD_ROLE_WORK;
        if (recording)
            schedule_note_record(&recording->schedule, type);
        if (recording && record_traits[type].compresses_fast)
            capture_writer_hasten(recording->writer);
        if (type == RECORD_NOTICE && !record.notice.is_info && session->notices++ < NOTICES_MAX)
            pass_on_notice(session, record.notice.message);
    }
    return batch.size == 0;
}

static void take_losses(struct session *session)
{
    for (enum loss cause = 0; cause < LOSS_COUNT; cause++) {
        uint64_t lost = ring_reader_lost(&session->rings, cause);
        if (lost <= session->lost[cause])
            continue;
        if (session->recording)
            recording_add_loss(session->recording, cause, lost - session->lost[cause]);
        else if (session->unwritten)
            session->unwritten += lost - session->lost[cause];
        session->lost[cause] = lost;
    }
}

/* After the last work that was asked for, only its pieces and times are taken. */
static void take_batch(struct session *session, struct span batch, uint64_t work)
{
    if (session->state == SESSION_STARTING && batch.data[0] == RECORD_EPOCH) {
        begin_recording(session);
    } else if (!session->recording) {
        session->unwritten +=
            session->has_said_failure && session->state != SESSION_ARMED ? work : 0;
    } else if (work <= session->work_left) {
        session->work += work;
        session->work_left -= session->work_left == ABSENT ? 0 : work;
        recording_take(session->recording, batch, work);
        if (session->recording->error)
            check_writing(session);
    }
}

int session_drain(struct session *session)
{
    uint8_t unused[RING_BATCH_MAX];
    int size = ring_reader_begin(&session->rings);
    while (size >= 0) {
        uint8_t *batch = session->recording ? recording_room(session->recording) : unused;
        uint64_t work = 0;
        size = ring_reader_next(&session->rings, batch);
        if (size <= 0)
            break;
        if (!validate(session, (struct span){batch, (size_t)size}, &work))
            return -EBADMSG;
        take_batch(session, (struct span){batch, (size_t)size}, work);
    }
    if (size == 0)
        take_losses(session);
    return size;
}

static bool can_write(const struct session *session)
{
    struct statvfs disk;
    char *folder;
    if (store_make_folder(session->options, session->process.program, session->process.pid,
                          session->process.uid, &folder) < 0)
        return false;
    bool has_room = statvfs(folder, &disk) == 0 &&
                    (!disk.f_blocks || disk.f_bavail * disk.f_frsize >= FREE_BYTES_MIN);
    rmdir(folder);
    free(folder);
    return has_room;
}

void session_flush(struct session *session, uint64_t now_ns)
{
    if (session->recording)
        recording_flush(session->recording, now_ns);
    check_writing(session);
    if (session->state != SESSION_ARMED && (now_ns >= session->stop_at_ns || !session->work_left))
        session_stop(session);
    if (session->state == SESSION_FAILED && now_ns >= session->retry_at_ns) {
        session->retry_at_ns = now_ns + RETRY_NS;
        if (can_write(session)) {
            session->state = SESSION_STARTING;
            tell_host(session, true);
        }
    }
    if (now_ns - session->mark_ns >= RATE_NS) {
        session->rate = session->mark_ns
                            ? (uint64_t)((double)(session->work - session->work_at_mark) * 1e9 /
                                         (double)(now_ns - session->mark_ns))
                            : 0;
        session->work_at_mark = session->work;
        session->mark_ns = now_ns;
    }
}

void session_start(struct session *session, uint64_t work, uint64_t stop_at_ns)
{
    session->work_left = work;
    session->stop_at_ns = stop_at_ns;
    if (session->state != SESSION_ARMED)
        return;
    session->state = SESSION_STARTING;
    tell_host(session, true);
}

void session_stop(struct session *session)
{
    tell_host(session, false);
    end_recording(session, ENDING_STOPPED, SESSION_ARMED);
    session->work_left = session->stop_at_ns = ABSENT;
}

void session_end(struct session *session, enum ending cause)
{
    if (cause == ENDING_BAD_DATA || session_drain(session) < 0)
        cause = ENDING_BAD_DATA;
    if (cause == ENDING_BAD_DATA)
        log_line("%s (%" PRIu64 ") sent invalid data; its connection is closed",
                 session->process.program, session->process.pid);
    if (cause == ENDING_EXITED && !ring_reader_saw_exit(&session->rings))
        cause = ENDING_DIED;
    if (session->recording)
        recording_flush(session->recording, 0);
    check_writing(session);
    end_recording(session, cause, SESSION_ARMED);
}

uint64_t session_lost(const struct session *session)
{
    uint64_t lost = session->unwritten;
    for (enum loss cause = 0; cause < LOSS_COUNT; cause++)
        lost += session->lost[cause];
    return lost;
}
