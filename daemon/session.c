#include "daemon/session.h"

#include "daemon/store.h"
#include "engine/base/clocks.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/statvfs.h>

enum {
    NOTICE_BYTES_MAX = 512,
    NOTICES_MAX = 16, /* that one host can put in the log */
    RETRY_NS = 1000000000,
    RUN_POLL_US = 2000,
    RATE_NS = 900000000,
    FREE_BYTES_MIN = 1 << 19, /* before writing is tried again */
};

static void change_turn(struct session *session, bool is_capturing)
{
    session->turn += session->turn % 2 == is_capturing ? 2 : 1;
    session->awaits_epoch = session->turn > 1;
    atomic_store(&session->rings.untrusted->turn, session->turn);
    host_memory_post_news(session->memory);
}

/* If this daemon ends, the host tells the next one how much was not settled, and what was ordered.
 */
static void settle(struct session *session)
{
    struct ring_header *header = session->rings.untrusted;
    uint64_t settled = session->taken - session->unwritten -
                       (session->recording ? recording_unwritten(session->recording) : 0);
    if (settled != session->settled)
        atomic_store(&header->settled, session->settled = settled);
}

static void post_order(const struct session *session)
{
    struct ring_header *header = session->rings.untrusted;
    atomic_store(&header->steering, session->order.steering);
    atomic_store(&header->work_left, session->order.work_left);
    atomic_store(&header->stop_at_ns, session->order.stop_at_ns);
}

static void count_unwritten(struct session *session)
{
    if (session->recording && session->unwritten) {
        recording_add_loss(session->recording, LOSS_UNWRITTEN, session->unwritten);
        session->unwritten = 0;
    }
}

static void begin_recording(struct session *session)
{
    session->state = SESSION_CAPTURING;
    session->recording =
        recording_new(session->options, session->workers, &session->process, session->resumed);
    session->resumed = false;
    count_unwritten(session);
    change_turn(session, true);
}

static void end_recording(struct session *session, enum ending cause, enum session_state next)
{
    if (session->recording)
        recording_end(session->recording, cause);
    session->recording = NULL;
    session->state = next;
}

static bool is_fulfilled(struct capture_order order, uint64_t now_ns)
{
    return order.steering == STEERING_STARTED && (now_ns >= order.stop_at_ns || !order.work_left);
}

void session_begin(struct session *session, struct host_memory *memory, uint64_t buffer_bytes,
                   struct capture_order order)
{
    session->memory = memory;
    ring_reader_init(&session->rings, host_memory_header(memory), buffer_bytes);
    if (is_fulfilled(order, monotonic_ns()))
        order.steering = STEERING_STOPPED;
    if (order.steering != STEERING_STARTED)
        order.work_left = order.stop_at_ns = ABSENT;
    session->order = order;
    post_order(session);
    if (order.steering == STEERING_STARTED ||
        (order.steering == STEERING_NONE &&
         session->process.profile->profile->capture.start == START_AT_ONCE))
        begin_recording(session);
}

/* The definitions are in the file that failed, so the next capture needs the host to start anew. */
static void check_writing(struct session *session)
{
    const struct recording *recording = session->recording;
    if (!recording || !recording->error) {
        session->has_said_failure &= !recording || !recording->work_on_disk;
        return;
    }
    if (!session->has_said_failure)
        log_line("cannot write the capture of %s (%" PRIu64
                 ") in %s: %s; its work is counted as lost until writing succeeds again",
                 session->process.program, session->process.pid, session->options->output,
                 strerror(-recording->error));
    session->has_said_failure = true;
    bool is_all_gone = recording->error == -ENOENT;
    session->unwritten +=
        is_all_gone ? recording->work + recording->lost : recording_unwritten(recording);
    session->lost_in_writing += recording->work - (is_all_gone ? 0 : recording->work_on_disk);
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
        if (recording && type == RECORD_NOTICE && record.notice.remedy.size)
            recording->has_unseen_work = true;
        if (type == RECORD_NOTICE && !record.notice.is_info && session->notices++ < NOTICES_MAX)
            pass_on_notice(session, record.notice.message);
    }
    return batch.size == 0;
}

static void take_losses(struct session *session)
{
    for (enum loss cause = 0; cause < LOSS_COUNT; cause++) {
        uint64_t count = excess_of(ring_reader_lost(&session->rings, cause), session->lost[cause]);
        if (count && session->recording)
            recording_add_loss(session->recording, cause, count);
        else if (session->state == SESSION_FAILED)
            session->unwritten += count;
        session->lost[cause] += count;
        session->taken += count;
    }
    count_unwritten(session);
}

/* After the last work that was asked for, only its pieces and times are taken. */
static void take_batch(struct session *session, struct span batch, uint64_t work)
{
    struct capture_order *order = &session->order;
    session->taken += work;
    if (session->awaits_epoch && batch.data[0] == RECORD_EPOCH) {
        session->awaits_epoch = false;
    } else if (!session->recording || session->awaits_epoch) {
        work = session->has_said_failure && session->state != SESSION_ARMED ? work : 0;
        session->unwritten += work;
        session->lost_in_writing += work;
    } else if (work <= order->work_left) {
        session->work += work;
        order->work_left -= order->work_left == ABSENT ? 0 : work;
        recording_take(session->recording, batch, work);
        if (session->recording->error)
            check_writing(session);
    }
}

void session_want_drain(struct session *session)
{
    session->owed_drains = 1 + session->is_draining;
}

/* Returns the size of the batch, or 0 at the end of a drain. */
static int drain_batch(struct session *session)
{
    uint8_t unused[RING_BATCH_MAX];
    uint8_t *batch = session->recording ? recording_room(session->recording) : unused;
    uint64_t work = 0;
    int size = ring_reader_next(&session->rings, batch);
    if (size > 0 && !validate(session, (struct span){batch, (size_t)size}, &work))
        return -EBADMSG;
    if (size > 0)
        take_batch(session, (struct span){batch, (size_t)size}, work);
    else if (size == 0)
        take_losses(session);
    settle(session);
    return size;
}

int session_drain_some(struct session *session, size_t bytes)
{
    while (session->owed_drains && bytes) {
        int size = session->is_draining ? 0 : ring_reader_begin(&session->rings);
        size = size < 0 ? size : drain_batch(session);
        if (size < 0)
            return size;
        session->is_draining = size != 0;
        session->owed_drains -= size == 0;
        bytes = excess_of(bytes, (size_t)size);
    }
    return 0;
}

int session_drain(struct session *session)
{
    session_want_drain(session);
    return session_drain_some(session, SIZE_MAX);
}

/* A child that was cloned behind the C library's back keeps the mapping. */
bool session_check_host(struct session *session)
{
    pid_t pid = (pid_t)session->process.pid;
    if (!session->is_gone &&
        (!host_memory_is_in_use(session->memory) || (pid && kill(pid, 0) < 0 && errno == ESRCH))) {
        session->is_gone = true;
        session_want_drain(session);
    }
    return session->is_gone;
}

static uint64_t first_run_in_progress(const struct session *session)
{
    uint64_t first_ns = ABSENT;
    for (size_t i = 0; i < RING_RUN_SLOTS; i++)
        first_ns = least_of(first_ns, absent_if_zero(session->rings.untrusted->runs[i].start_ns));
    return first_ns;
}

void session_await_run(struct session *session, uint64_t limit_ns)
{
    uint64_t start_ns = first_run_in_progress(session);
    while (start_ns != ABSENT && start_ns == first_run_in_progress(session) &&
           !session_check_host(session) && monotonic_ns() < limit_ns)
        usleep(RUN_POLL_US);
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

static void write_out(struct session *session, uint64_t now_ns, bool has_died)
{
    opencl_account_pass_on(&session->opencl, session->rings.untrusted, session->recording,
                           has_died);
    if (session->recording) {
        session->recording->blocked_since_ns =
            atomic_load(&session->rings.untrusted->blocked_since_ns);
        recording_flush(session->recording, now_ns);
    }
    check_writing(session);
    settle(session);
}

void session_flush(struct session *session, uint64_t now_ns)
{
    write_out(session, now_ns, false);
    if (is_fulfilled(session->order, now_ns))
        session_steer(session, (struct capture_order){STEERING_STOPPED, ABSENT, ABSENT});
    if (session->state == SESSION_FAILED && now_ns >= session->retry_at_ns) {
        session->retry_at_ns = now_ns + RETRY_NS;
        if (can_write(session))
            begin_recording(session);
    }
    post_order(session);
    host_memory_post_news(session->memory);
    if (now_ns - session->mark_ns >= RATE_NS) {
        session->rate = session->mark_ns
                            ? (uint64_t)((double)(session->work - session->work_at_mark) * 1e9 /
                                         (double)(now_ns - session->mark_ns))
                            : 0;
        session->work_at_mark = session->work;
        session->mark_ns = now_ns;
    }
}

void session_steer(struct session *session, struct capture_order order)
{
    session->order = order;
    post_order(session);
    if (order.steering == STEERING_STOPPED) {
        opencl_account_pass_on(&session->opencl, session->rings.untrusted, session->recording,
                               false);
        change_turn(session, false);
        end_recording(session, ENDING_STOPPED, SESSION_ARMED);
        settle(session);
    } else if (session->state == SESSION_ARMED) {
        begin_recording(session);
    }
}

/* Returns whether there were any. */
static bool note_unfinished_runs(const struct session *session)
{
    bool has_any = false;
    for (size_t i = 0; session->recording && !session->awaits_epoch && i < RING_RUN_SLOTS; i++) {
        const struct ring_run *run = &session->rings.untrusted->runs[i];
        struct record_unfinished record = {
            .start_ns = run->start_ns, .nodes = run->nodes, .tokens = run->tokens};
        if (record.start_ns)
            recording_add_unfinished(session->recording, &record);
        has_any |= record.start_ns != 0;
    }
    return has_any;
}

/* A host attaches at its first call of a runtime. */
static void tell_of_early_death(const struct session *session)
{
    if (session->recording && !session->taken && !session->rings.untrusted->opencl.first_launch &&
        !session->is_early && !session->recording->resumed)
        session->options->observer->noticed(
            session->process.program, session->process.pid,
            "it had called a runtime, but died before the end of its first graph or command: it "
            "crashed, was killed, or called _exit or exec");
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
    if (cause == ENDING_DIED && !note_unfinished_runs(session))
        tell_of_early_death(session);
    write_out(session, 0, cause == ENDING_DIED);
    end_recording(session, cause, SESSION_ARMED);
    settle(session);
    post_order(session);
    host_memory_free(session->memory);
    session->memory = NULL;
    free(session->opencl);
    session->opencl = NULL;
}

uint64_t session_lost(const struct session *session)
{
    uint64_t lost = session->lost_in_writing;
    for (enum loss cause = 0; cause < LOSS_COUNT; cause++)
        lost += session->lost[cause];
    return lost;
}
