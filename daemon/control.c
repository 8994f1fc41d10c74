#include "daemon/control.h"

#include "daemon/snapshot.h"
#include "daemon/store.h"
#include "engine/base/monotonic.h"
#include "engine/base/scope.h"
#include "schemas/message.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <time.h>

__attribute__((format(printf, 4, 5))) static void reply(const struct connection *asker, bool failed,
                                                        int fd, const char *format, ...)
{
    char text[PATH_MAX] = "";
    uint8_t message[PATH_MAX + 64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct record_reply record = {failed, span_of_text(text, sizeof text)};
    message_send(asker->session.fd, span_between(message, record_reply_put(message, &record)), fd);
}

static void send_status(const struct connection *asker, bool as_json)
{
    AUTO_CLOSE int fd = memfd_create("status", MFD_CLOEXEC);
    FILE *out = fd < 0 ? NULL : fdopen(dup(fd), "w");
    if (out)
        status_write(out, asker, as_json);
    if (out && fclose(out) == 0)
        reply(asker, false, fd, "status");
    else
        reply(asker, true, -1, "the daemon cannot answer: %s", strerror(errno));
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
            reply(asker, true, -1, "cannot read %s: %s", basename(path), strerror(errno));
        else
            reply(asker, false, fd, "%s",
                  path + (basename(folders.gl_pathv[i]) - folders.gl_pathv[i]));
        return;
    }
    reply(asker, !files.count, -1, "there is no capture of a process %" PRIu64 " of yours%s",
          request->pid,
          session && session->recording && session->recording->flight
              ? " yet; `graphtap snapshot` makes one"
              : "");
}

static void send_current(const struct connection *asker, struct recording *recording)
{
    if (recording && !recording->flight)
        recording_flush(recording, 0);
    AUTO_CLOSE int fd = !recording           ? -1
                        : recording->flight  ? memfd_create("capture", MFD_CLOEXEC)
                        : recording->capture ? open(recording->capture, O_RDONLY | O_CLOEXEC)
                                             : -1;
    bool has_it =
        fd >= 0 && (!recording->flight || snapshot_write(recording, "a look at it", fd) == 0);
    reply(asker, false, has_it ? fd : -1, "current");
}

static void steer(const struct connection *asker, const struct record_request *request,
                  struct session *session)
{
    const struct process *process = &session->process;
    if (request->verb == VERB_START) {
        uint64_t now_ns = monotonic_ns();
        session_start(session, request->runs,
                      request->time_ns > ABSENT - now_ns ? ABSENT : now_ns + request->time_ns);
        reply(asker, false, -1, "capturing %s (%" PRIu64 ")", process->program, process->pid);
    } else if (request->verb == VERB_STOP) {
        bool was_armed = session->state == SESSION_ARMED;
        session_stop(session);
        reply(asker, false, -1, "%s (%" PRIu64 ") %s", process->program, process->pid,
              was_armed ? "was not being captured" : "is no longer captured");
    } else if (!session->recording || !session->recording->flight) {
        reply(asker, true, -1,
              "%s (%" PRIu64
              ") has no flight recorder running; its profile needs capture.keep_runs",
              process->program, process->pid);
    } else {
        int number = snapshot_take(session->recording, "a snapshot was asked for");
        if (number < 0)
            reply(asker, true, -1, "cannot write the snapshot: %s", strerror(-number));
        else
            reply(asker, false, -1, "wrote snapshot-%d.gtap; `graphtap get %" PRIu64 "` fetches it",
                  number, process->pid);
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
        reply(asker, false, -1, "%" PRIu64, busiest->process.pid);
    else
        reply(asker, true, -1, "no process of yours is being captured");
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
        reply(asker, true, -1, "the daemon (" GRAPHTAP_VERSION ") is too old for this");
    else if (!session)
        reply(asker, true, -1,
              "no process %" PRIu64 " of yours is attached; `graphtap status` lists those that are",
              request->pid);
    else if (request->verb == VERB_CURRENT)
        send_current(asker, session->recording);
    else
        steer(asker, request, session);
}
