#include "daemon/service/connection.h"

#include "daemon/log.h"
#include "daemon/scope.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/socket.h>

enum { MESSAGE_MAX = 2048, MESSAGES_AT_ONCE = 16 /* so that a flood cannot starve the others */ };

struct connection *connection_new(const struct service_options *options, int fd)
{
    struct connection *connection = heap_new(1, sizeof *connection);
    connection->options = options;
    connection->fd = fd;
    return connection;
}

void connection_free(struct connection *connection)
{
    sd_event_source_disable_unref(connection->source);
    close(connection->fd);
    ring_reader_fini(&connection->rings);
    recording_fini(&connection->recording);
    free(connection);
}

static char *name_from(struct span text)
{
    return heap_format("%.*s", (int)(text.size < NAME_MAX ? text.size : NAME_MAX),
                       (const char *)text.data);
}

/* A ggml file is published all at once, so the rings grow by its limit and what framing takes. */
static struct record_settings settings_for(const struct profile *profile, const char *program)
{
    const struct profile_capture *capture = &profile->capture;
    uint64_t contents_bytes = profile_contents_bytes(profile),
             buffer_bytes = capture->buffer + contents_bytes + contents_bytes / 4;
    unsigned wanted = patterns_match(&capture->programs, program) ? capture->runtimes : 0;
    return (struct record_settings){RING_PROTOCOL,
                                    buffer_bytes < RING_BUFFER_MAX ? buffer_bytes : RING_BUFFER_MAX,
                                    capture->skip_runs,
                                    capture->every,
                                    capture->serialize,
                                    capture->thread_times,
                                    ~wanted & (RUNTIME_GGML | RUNTIME_OPENCL | RUNTIME_OTHER),
                                    capture->argv,
                                    contents_bytes};
}

static int greet(struct connection *connection, const struct record_hello *hello)
{
    const struct service_options *options = connection->options;
    struct ucred peer;
    if (getsockopt(connection->fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0)
        return -errno;
    AUTO_FREE char *wanted = name_from(hello->profile);
    struct recording *recording = &connection->recording;
    *recording = (struct recording){options->output, NULL, options->observer,
                                    name_from(hello->program), (uint64_t)peer.pid};
    if (hello->protocol != RING_PROTOCOL) {
        log_line("%s (%d) has a libgraphtap.so of protocol %" PRIu64
                 ", but this daemon speaks %d; use both from one release",
                 recording->program, peer.pid, hello->protocol, RING_PROTOCOL);
        return -EPROTONOSUPPORT;
    }
    recording->profile = options->one_profile
                             ? options->catalog->items
                             : catalog_choose(options->catalog, wanted, recording->program, &peer);
    recording_start(recording, peer.uid, hello->resumed);

    struct record_settings settings = settings_for(recording->profile->profile, recording->program);
    uint8_t message[MESSAGE_MAX];
    size_t size = (size_t)(record_settings_put(message, &settings) - message);
    if (send(connection->fd, message, size, MSG_NOSIGNAL) < 0) {
        options->observer->noticed(
            recording->program, recording->pid,
            "it ended before the daemon could answer, so nothing was recorded");
        return -errno;
    }
    connection->state = AWAITS_RINGS;
    return 0;
}

static int attach(struct connection *connection, const struct record_attach *record, int memfd)
{
    uint64_t buffer_bytes = settings_for(connection->recording.profile->profile, "").buffer_bytes;
    int result = record->buffer_bytes == buffer_bytes
                     ? ring_reader_init(&connection->rings, memfd, buffer_bytes)
                     : -EBADMSG;
    if (result == 0)
        connection->state = ATTACHED;
    else if (result != -EBADMSG)
        log_line("cannot map the memory of %s: %s", connection->recording.program,
                 strerror(-result));
    return result;
}

static int take_message(struct connection *connection, struct span message, int passed_fd)
{
    struct record record;
    struct span body;
    unsigned type;
    if (!wire_next_record(&message, &type, &body) || !record_decode(type, body, &record))
        return -EBADMSG;
    if (connection->state == AWAITS_HELLO)
        return type == RECORD_HELLO ? greet(connection, &record.hello) : -EBADMSG;
    if (connection->state == AWAITS_RINGS)
        return type == RECORD_ATTACH ? attach(connection, &record.attach, passed_fd) : -EBADMSG;
    return type == RECORD_WAKE ? recording_drain(&connection->recording, &connection->rings) : 0;
}

/* Keeps the first descriptor that came with a message, and closes the others. */
static int first_passed_fd(struct msghdr *message)
{
    int first = -1;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part; part = CMSG_NXTHDR(message, part)) {
        bool rights = part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_RIGHTS;
        for (size_t at = 0; rights && CMSG_LEN(at + sizeof(int)) <= part->cmsg_len;
             at += sizeof(int)) {
            int fd;
            memcpy(&fd, CMSG_DATA(part) + at, sizeof fd);
            if (first < 0)
                first = fd;
            else
                close(fd);
        }
    }
    return first;
}

static int receive_one(struct connection *connection)
{
    uint8_t bytes[MESSAGE_MAX];
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct iovec part = {bytes, sizeof bytes};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(connection->fd, &message, MSG_CMSG_CLOEXEC);
    if (size < 0)
        return -errno;
    AUTO_CLOSE int passed_fd = first_passed_fd(&message);
    return size ? take_message(connection, (struct span){bytes, (size_t)size}, passed_fd)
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
    return ending_of(connection->state == ATTACHED
                         ? recording_drain(&connection->recording, &connection->rings)
                         : 0);
}

void connection_end(struct connection *connection, enum ending cause)
{
    struct recording *recording = &connection->recording;
    if (cause == ENDING_BAD_DATA || connection_drain(connection) == ENDING_BAD_DATA) {
        cause = ENDING_BAD_DATA;
        log_line("%s (%" PRIu64 ") sent invalid data; its connection is closed",
                 recording->program ? recording->program : "a client", recording->pid);
    }
    recording_end(recording, cause);
}
