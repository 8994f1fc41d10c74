#include "daemon/control.h"

#include "daemon/reply.h"
#include "daemon/sending.h"
#include "engine/base/clocks.h"
#include "engine/base/scope.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>

enum { ANSWERERS_MAX = 64, KEPT_ORDERS_MAX = 256, ASKER_PATIENCE_S = 60 };

static void on_answered(void *clients, const siginfo_t *info)
{
    (void)info;
    ((struct clients *)clients)->answerers--;
}

/* For an answer that walks the folders. True in the worker, which keeps `other_fd` too. */
static bool fork_answerer(const struct connection *asker, int other_fd)
{
    struct clients *clients = asker->clients;
    int result = clients->answerers == ANSWERERS_MAX
                     ? -EBUSY
                     : workers_fork(clients->workers, (int[]){asker->fd, other_fd, -1}, on_answered,
                                    clients);
    clients->answerers += result > 0;
    if (result < 0)
        reply_send(asker->fd, true, -1, "the daemon cannot answer: %s", strerror(-result));
    if (result == 0) {
        const struct timeval patience = {ASKER_PATIENCE_S};
        fcntl(asker->fd, F_SETFL, 0);
        setsockopt(asker->fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    }
    return result == 0;
}

static void send_status(const struct connection *asker, bool as_json)
{
    if (!fork_answerer(asker, -1))
        return;
    AUTO_CLOSE int fd = memfd_create("status", MFD_CLOEXEC);
    FILE *out = fd < 0 ? NULL : fdopen(dup(fd), "w");
    if (out)
        status_write(out, asker, as_json);
    if (out && fclose(out) == 0)
        reply_send(asker->fd, false, fd, "status");
    else
        reply_send(asker->fd, true, -1, "the daemon cannot answer: %s", strerror(errno));
    _exit(0);
}

/* One that is someone else's is not there. What it has published so far is taken first. After an
 * exec, the later one is meant. */
static struct session *session_of(const struct connection *asker, uint64_t pid)
{
    struct session *found = NULL;
    for (struct connection *other = asker->clients->all; other; other = other->next)
        if (other->session.memory && other->session.process.pid == pid &&
            control_may_see(asker, other->session.process.uid))
            found = session_drain(&other->session) < 0 ? NULL : &other->session;
    return found;
}

static void send_files(const struct connection *asker, uint64_t pid, const struct session *session)
{
    uint64_t uid = asker->session.process.uid;
    struct recording *live = session ? session->recording : NULL;
    if (live)
        recording_flush(live, 0);
    AUTO_CLOSE int live_fd =
        live && live->capture ? open(live->capture, O_RDONLY | O_CLOEXEC | O_NOFOLLOW) : -1;
    if (!fork_answerer(asker, live_fd))
        return;
    sending_run(&(struct sending){.asker_fd = asker->fd,
                                  .output = asker->clients->options->output,
                                  .uid = uid ? uid : ABSENT,
                                  .pid = pid,
                                  .live = live,
                                  .live_fd = live_fd});
    _exit(0);
}

static struct capture_order order_of_request(const struct record_request *request)
{
    uint64_t now_ns = monotonic_ns();
    if (request->verb == VERB_STOP)
        return (struct capture_order){STEERING_STOPPED, ABSENT, ABSENT};
    return (struct capture_order){STEERING_STARTED, request->runs,
                                  request->time_ns > ABSENT - now_ns ? ABSENT
                                                                     : now_ns + request->time_ns};
}

/* A process attaches only in a hooked call, so an idle one has not met a restarted daemon. */
static void keep_order(const struct connection *asker, const struct record_request *request)
{
    __auto_type orders = &asker->clients->kept_orders;
    if (orders->count == KEPT_ORDERS_MAX)
        memmove(orders->items, orders->items + 1, --orders->count * sizeof *orders->items);
    LIST_APPEND(*orders, (struct kept_order){.pid = request->pid,
                                             .asker_uid = asker->session.process.uid,
                                             .given_ns = monotonic_ns(),
                                             .order = order_of_request(request)});
    reply_send(asker->fd, false, -1,
               "process %" PRIu64 " is not attached; the %s takes effect when it next computes",
               request->pid, verb_names[request->verb]);
}

static void pass_to_follower(const struct connection *asker, enum verb verb,
                             const struct session *session)
{
    int result =
        session->recording ? recording_pass_request(session->recording, verb, asker->fd) : -ENODATA;
    if (result == -ENODATA)
        reply_send(asker->fd, false, -1, "nothing is captured");
    else if (result < 0)
        reply_send(asker->fd, true, -1,
                   "the worker that follows %s (%" PRIu64 ") cannot answer: %s",
                   session->process.program, session->process.pid, strerror(-result));
}

static void steer(const struct connection *asker, const struct record_request *request,
                  struct session *session)
{
    const struct process *process = &session->process;
    if (request->verb == VERB_START) {
        session_steer(session, order_of_request(request));
        reply_send(asker->fd, false, -1, "capturing %s (%" PRIu64 ")", process->program,
                   process->pid);
    } else if (request->verb == VERB_STOP) {
        bool was_armed = session->state == SESSION_ARMED;
        session_steer(session, order_of_request(request));
        reply_send(asker->fd, false, -1, "%s (%" PRIu64 ") %s", process->program, process->pid,
                   was_armed ? "was not being captured" : "is no longer captured");
    } else if (!recording_is_flight(session->recording)) {
        reply_send(asker->fd, true, -1,
                   "%s (%" PRIu64
                   ") has no flight recorder running; its profile needs capture.keep_runs",
                   process->program, process->pid);
    } else {
        pass_to_follower(asker, VERB_SNAPSHOT, session);
    }
}

static void send_busiest(const struct connection *asker)
{
    const struct session *busiest = NULL;
    for (const struct connection *other = asker->clients->all; other; other = other->next)
        if (connection_is_live(other) && other->session.recording &&
            control_may_see(asker, other->session.process.uid) &&
            (!busiest || other->session.work > busiest->work))
            busiest = &other->session;
    if (busiest)
        reply_send(asker->fd, false, -1, "%" PRIu64, busiest->process.pid);
    else
        reply_send(asker->fd, true, -1, "no process of yours is being captured");
}

void control_serve(struct connection *asker, const struct record_request *request)
{
    for (struct connection *other = asker->clients->all; other; other = other->next)
        if (other->state == ATTACHED)
            session_check_host(&other->session);
    struct session *session = session_of(asker, request->pid);
    if (request->verb == VERB_STATUS || request->verb == VERB_STATUS_AS_JSON)
        send_status(asker, request->verb == VERB_STATUS_AS_JSON);
    else if (request->verb == VERB_GET)
        send_files(asker, request->pid, session);
    else if (request->verb == VERB_BUSIEST)
        send_busiest(asker);
    else if (request->verb == VERB_UNKNOWN)
        reply_send(asker->fd, true, -1, "the daemon (" GRAPHTAP_VERSION ") is too old for this");
    else if (!session && request->is_for_later &&
             (request->verb == VERB_START || request->verb == VERB_STOP))
        keep_order(asker, request);
    else if (!session || session->is_gone)
        reply_send(asker->fd, true, -1,
                   "no process %" PRIu64
                   " of yours is attached; `graphtap status` lists those that are",
                   request->pid);
    else if (request->verb == VERB_TOP)
        pass_to_follower(asker, VERB_TOP, session);
    else
        steer(asker, request, session);
}
