#include "daemon/connection.h"

#include "daemon/control.h"
#include "daemon/worker/recent_records.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"
#include "schemas/message.h"

#include <inttypes.h>
#include <limits.h>
#include <utlist.h>

enum {
    MESSAGE_MAX = 2048,
    MESSAGES_AT_ONCE = 16,     /* so that a flood cannot starve the others */
    SILENT_TICKS_MAX = 300,    /* half a minute */
    REQUESTS_BEYOND_LIMIT = 4, /* so that a user at the limit can still ask for `status` */
};

struct usage {
    uint64_t connections, memory_bytes;
};

static struct usage usage_of(const struct clients *clients, uint64_t uid)
{
    struct usage usage = {0};
    for (const struct connection *other = clients->all; other; other = other->next) {
        usage.connections += other->session.process.uid == uid;
        usage.memory_bytes += other->session.process.uid == uid ? other->memory_bytes : 0;
    }
    return usage;
}

static int refuse(struct clients *clients, uint64_t uid, const char *what, const char *option)
{
    if (clients->last_refused_uid != uid)
        log_line("user %" PRIu64
                 " has reached the limit on %s, so further processes are not captured; see --%s",
                 uid, what, option);
    clients->last_refused_uid = uid;
    return -EUSERS;
}

struct connection *connection_new(struct clients *clients, int fd)
{
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0 ||
        (usage_of(clients, peer.uid).connections >=
             clients->options->limits.connections + REQUESTS_BEYOND_LIMIT &&
         refuse(clients, peer.uid, "connections", "user-connections"))) {
        close(fd);
        return NULL;
    }
    struct connection *connection = heap_new(1, sizeof *connection);
    connection->clients = clients;
    connection->session = (struct session){.options = clients->options,
                                           .workers = clients->workers,
                                           .process = {.pid = (uint64_t)peer.pid, .uid = peer.uid},
                                           .fd = fd};
    DL_APPEND(clients->all, connection);
    return connection;
}

void connection_end(struct connection *connection, enum ending cause)
{
    struct session *session = &connection->session;
    if (connection->state == ATTACHED)
        session_end(session, cause);
    else if (cause == ENDING_BAD_DATA)
        log_line("%s (%" PRIu64 ") sent invalid data; its connection is closed",
                 session->process.program ? session->process.program : "a client",
                 session->process.pid);
    DL_DELETE(connection->clients->all, connection);
    sd_event_source_disable_unref(connection->source);
    close(session->fd);
    ring_reader_fini(&session->rings);
    free(session->process.program);
    free(connection);
}

static char *name_from(struct span text)
{
    return heap_format("%.*s", (int)(text.size < NAME_MAX ? text.size : NAME_MAX),
                       (const char *)text.data);
}

/* A ggml file is published all at once, so the rings grow by its limit and what framing takes. */
static struct record_settings settings_for(const struct process *process)
{
    const struct profile *profile = process->profile->profile;
    const struct profile_capture *capture = &profile->capture;
    uint64_t contents_bytes = profile_contents_bytes(profile),
             buffer_bytes = capture->buffer + contents_bytes + contents_bytes / 4;
    unsigned wanted = patterns_match(&capture->programs, process->program) ? capture->runtimes : 0;
    return (struct record_settings){RING_PROTOCOL,
                                    buffer_bytes < RING_BUFFER_MAX ? buffer_bytes : RING_BUFFER_MAX,
                                    capture->skip_runs,
                                    capture->every,
                                    capture->serialize,
                                    capture->thread_times,
                                    ~wanted & (RUNTIME_GGML | RUNTIME_OPENCL | RUNTIME_OTHER),
                                    capture->argv,
                                    contents_bytes,
                                    capture->start != START_AT_ONCE,
                                    capture->check_values};
}

static int admit(struct connection *connection, uint64_t buffer_bytes)
{
    const struct process *process = &connection->session.process;
    struct clients *clients = connection->clients;
    struct usage usage = usage_of(clients, process->uid);
    connection->memory_bytes =
        buffer_bytes + (process->profile->profile->capture.keep_runs ? FLIGHT_BYTES_MAX : 0);
    if (usage.connections > clients->options->limits.connections)
        return refuse(clients, process->uid, "connections", "user-connections");
    if (usage.memory_bytes + connection->memory_bytes > clients->options->limits.memory_bytes)
        return refuse(clients, process->uid, "memory", "user-memory");
    return 0;
}

static int greet(struct connection *connection, const struct record_hello *hello)
{
    const struct service_options *options = connection->clients->options;
    struct process *process = &connection->session.process;
    AUTO_FREE char *wanted = name_from(hello->profile);
    process->program = name_from(hello->program);
    if (hello->protocol != RING_PROTOCOL) {
        log_line("%s (%" PRIu64 ") has a libgraphtap.so of protocol %" PRIu64
                 ", but this daemon speaks %d; restart the program, so that it loads the library "
                 "of this release",
                 process->program, process->pid, hello->protocol, RING_PROTOCOL);
        return -EPROTONOSUPPORT;
    }
    const struct ucred peer = {(pid_t)process->pid, (uid_t)process->uid};
    process->profile = options->is_private
                           ? options->catalog->items
                           : catalog_choose(options->catalog, wanted, process->program, &peer);
    process->start_ns = process_start_ns(process->pid, hello->loaded_ns);
    connection->session.resumed = hello->resumed;

    uint8_t message[MESSAGE_MAX];
    struct record_settings settings = settings_for(process);
    int result = admit(connection, settings.buffer_bytes);
    if (result < 0)
        return result;
    result = message_send(connection->session.fd,
                          span_between(message, record_settings_put(message, &settings)), -1);
    if (result < 0)
        options->observer->noticed(
            process->program, process->pid,
            "it ended before the daemon could answer, so nothing was recorded");
    connection->state = AWAITS_RINGS;
    return result;
}

static int attach(struct connection *connection, const struct record_attach *record, int memfd)
{
    struct session *session = &connection->session;
    uint64_t buffer_bytes = settings_for(&session->process).buffer_bytes;
    int result = record->buffer_bytes == buffer_bytes
                     ? ring_reader_init(&session->rings, memfd, buffer_bytes)
                     : -EBADMSG;
    if (result == 0) {
        connection->state = ATTACHED;
        session_begin(session);
    } else if (result != -EBADMSG) {
        log_line("cannot map the memory of %s: %s", session->process.program, strerror(-result));
    }
    return result;
}

static int take_message(struct connection *connection, struct span message, int passed_fd)
{
    struct record record;
    struct span body;
    unsigned type;
    if (!wire_next_record(&message, &type, &body) || !record_decode(type, body, &record))
        return -EBADMSG;
    if (connection->state == AWAITS_HELLO && type == RECORD_REQUEST) {
        control_serve(connection, &record.request);
        return -ECONNRESET;
    }
    if (connection->state == AWAITS_HELLO)
        return type == RECORD_HELLO ? greet(connection, &record.hello) : -EBADMSG;
    if (connection->state == AWAITS_RINGS)
        return type == RECORD_ATTACH ? attach(connection, &record.attach, passed_fd) : -EBADMSG;
    return type == RECORD_WAKE ? session_drain(&connection->session) : 0;
}

static int receive_one(struct connection *connection)
{
    uint8_t bytes[MESSAGE_MAX];
    AUTO_CLOSE int passed_fd = -1;
    ssize_t size = message_receive(connection->session.fd, bytes, sizeof bytes, &passed_fd);
    return size > 0 ? take_message(connection, (struct span){bytes, (size_t)size}, passed_fd)
           : size   ? (int)size
                    : -ECONNRESET;
}

static enum ending ending_of(int result)
{
    if (result >= 0 || result == -EAGAIN)
        return ENDING_UNKNOWN;
    return result == -EBADMSG ? ENDING_BAD_DATA : ENDING_EXITED;
}

enum ending connection_receive(struct connection *connection)
{
    int result = 0;
    for (size_t i = 0; i < MESSAGES_AT_ONCE && result >= 0; i++)
        result = receive_one(connection);
    return ending_of(result);
}

enum ending connection_drain(struct connection *connection)
{
    if (connection->state == ATTACHED)
        return ending_of(session_drain(&connection->session));
    return ++connection->silent_ticks > SILENT_TICKS_MAX ? ENDING_EXITED : ENDING_UNKNOWN;
}
