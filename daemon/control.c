#include "daemon/control.h"

#include "daemon/reply.h"
#include "daemon/store.h"
#include "engine/base/clocks.h"
#include "engine/base/scope.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>

static void send_status(const struct connection *asker, bool as_json)
{
    AUTO_CLOSE int fd = memfd_create("status", MFD_CLOEXEC);
    FILE *out = fd < 0 ? NULL : fdopen(dup(fd), "w");
    if (out)
        status_write(out, asker, as_json);
    if (out && fclose(out) == 0)
        reply_send(asker->session.fd, false, fd, "status");
    else
        reply_send(asker->session.fd, true, -1, "the daemon cannot answer: %s", strerror(errno));
}

/* One that is someone else's is not there. What it has published so far is taken first. */
static struct session *session_of(const struct connection *asker, uint64_t pid)
{
    for (struct connection *other = asker->clients->all; other; other = other->next)
        if (other->state == ATTACHED && other->session.process.pid == pid &&
            control_may_see(asker, other->session.process.uid))
            return session_drain(&other->session) < 0 ? NULL : &other->session;
    return NULL;
}

static void send_file(const struct connection *asker, const struct record_request *request,
                      struct session *session)
{
    uint64_t uid = asker->session.process.uid;
    if (session && session->recording && !request->index)
        recording_flush(session->recording, 0);
    AUTO(globfree)
    glob_t folders =
        store_folders(asker->clients->options->output, uid ? uid : ABSENT, request->pid);
    AUTO(stored_files_fini) struct stored_files files = {0};
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        store_list(folders.gl_pathv[i], &files);
        if (request->index >= files.count)
            continue;
        const char *path = files.items[request->index].path;
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        if (fd < 0)
            reply_send(asker->session.fd, true, -1, "cannot read %s: %s", basename(path),
                       strerror(errno));
        else
            reply_send(asker->session.fd, false, fd, "%s",
                       path + (basename(folders.gl_pathv[i]) - folders.gl_pathv[i]));
        return;
    }
    reply_send(asker->session.fd, !files.count, -1,
               "there is no capture of a process %" PRIu64 " of yours%s", request->pid,
               session && recording_is_flight(session->recording)
                   ? " yet; `graphtap snapshot` makes one"
                   : "");
}

static void pass_to_follower(const struct connection *asker, enum verb verb,
                             const struct session *session)
{
    int result = session->recording
                     ? recording_pass_request(session->recording, verb, asker->session.fd)
                     : -ENODATA;
    if (result == -ENODATA)
        reply_send(asker->session.fd, false, -1, "nothing is captured");
    else if (result < 0)
        reply_send(asker->session.fd, true, -1,
                   "the worker that follows %s (%" PRIu64 ") cannot answer: %s",
                   session->process.program, session->process.pid, strerror(-result));
}

static void steer(const struct connection *asker, const struct record_request *request,
                  struct session *session)
{
    const struct process *process = &session->process;
    if (request->verb == VERB_START) {
        uint64_t now_ns = monotonic_ns();
        session_start(session, request->runs,
                      request->time_ns > ABSENT - now_ns ? ABSENT : now_ns + request->time_ns);
        reply_send(asker->session.fd, false, -1, "capturing %s (%" PRIu64 ")", process->program,
                   process->pid);
    } else if (request->verb == VERB_STOP) {
        bool was_armed = session->state == SESSION_ARMED;
        session_stop(session);
        reply_send(asker->session.fd, false, -1, "%s (%" PRIu64 ") %s", process->program,
                   process->pid, was_armed ? "was not being captured" : "is no longer captured");
    } else if (!recording_is_flight(session->recording)) {
        reply_send(asker->session.fd, true, -1,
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
        if (other->session.recording && control_may_see(asker, other->session.process.uid) &&
            (!busiest || other->session.work > busiest->work))
            busiest = &other->session;
    if (busiest)
        reply_send(asker->session.fd, false, -1, "%" PRIu64, busiest->process.pid);
    else
        reply_send(asker->session.fd, true, -1, "no process of yours is being captured");
}

void control_serve(struct connection *asker, const struct record_request *request)
{
    struct session *session = session_of(asker, request->pid);
    if (request->verb == VERB_STATUS || request->verb == VERB_STATUS_AS_JSON)
        send_status(asker, request->verb == VERB_STATUS_AS_JSON);
    else if (request->verb == VERB_GET)
        send_file(asker, request, session);
    else if (request->verb == VERB_BUSIEST)
        send_busiest(asker);
    else if (request->verb == VERB_UNKNOWN)
        reply_send(asker->session.fd, true, -1,
                   "the daemon (" GRAPHTAP_VERSION ") is too old for this");
    else if (!session)
        reply_send(asker->session.fd, true, -1,
                   "no process %" PRIu64
                   " of yours is attached; `graphtap status` lists those that are",
                   request->pid);
    else if (request->verb == VERB_TOP)
        pass_to_follower(asker, VERB_TOP, session);
    else
        steer(asker, request, session);
}
