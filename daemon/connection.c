#include "daemon/connection.h"

#include "daemon/control.h"
#include "daemon/greeting.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"
#include "schemas/message.h"

#include <inttypes.h>
#include <utlist.h>

enum { MESSAGE_MAX = 2048, SILENT_TICKS_MAX = 300 /* half a minute */ };

struct connection *connection_new(struct clients *clients, int fd)
{
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0 ||
        !greeting_admits_connection(clients, peer.uid)) {
        close(fd);
        return NULL;
    }
    struct connection *connection = heap_new(1, sizeof *connection);
    connection->clients = clients;
    connection->fd = fd;
    connection->session = (struct session){.options = clients->options,
                                           .workers = clients->workers,
                                           .process = {.pid = (uint64_t)peer.pid, .uid = peer.uid}};
    DL_APPEND(clients->all, connection);
    return connection;
}

static void close_socket(struct connection *connection)
{
    connection->source = sd_event_source_disable_unref(connection->source);
    scope_close(&connection->fd);
    connection->fd = -1;
}

void connection_end(struct connection *connection, enum ending cause)
{
    struct session *session = &connection->session;
    if (session->memory)
        session_end(session, cause);
    else if (cause == ENDING_BAD_DATA)
        log_line("%s (%" PRIu64 ") sent invalid data; its connection is closed",
                 session->process.program ? session->process.program : "a client",
                 session->process.pid);
    DL_DELETE(connection->clients->all, connection);
    close_socket(connection);
    free(session->process.program);
    free(connection);
}

static int refuse_unattached(struct connection *connection, const char *why)
{
    struct session *session = &connection->session;
    session->is_early = true;
    session->options->observer->noticed(session->process.program, session->process.pid, why);
    return -ECONNRESET;
}

static int attach(struct connection *connection, const struct record_attach *record)
{
    if (record->error) {
        AUTO_FREE char *why = heap_format(
            "it is not captured, since it cannot map the shared memory: %s",
            record->error == ENOMEM
                ? "it has reached its limit on address space or locked memory (ulimit -v or -l)"
                : strerror((int)record->error));
        return refuse_unattached(connection, why);
    }
    connection->state = ATTACHED;
    close_socket(connection);
    return 0;
}

static int take_message(struct connection *connection, struct span message)
{
    struct record record;
    struct span body;
    unsigned type;
    if (!wire_next_record(&message, &type, &body) || !record_decode(type, body, &record))
        return -EBADMSG;
    if (connection->state == AWAITS_ATTACH)
        return type == RECORD_ATTACH ? attach(connection, &record.attach) : -EBADMSG;
    if (type == RECORD_REQUEST) {
        control_serve(connection, &record.request);
        return -ECONNRESET;
    }
    connection->state = AWAITS_ATTACH;
    return type == RECORD_HELLO ? greeting_answer(connection, &record.hello) : -EBADMSG;
}

static enum ending ending_of(int result)
{
    if (result >= 0 || result == -EAGAIN)
        return ENDING_UNKNOWN;
    return result == -EBADMSG ? ENDING_BAD_DATA : ENDING_EXITED;
}

enum ending connection_receive(struct connection *connection)
{
    uint8_t bytes[MESSAGE_MAX];
    AUTO_CLOSE int unwanted = -1;
    if (connection->fd < 0)
        return ENDING_UNKNOWN;
    ssize_t size = message_receive(connection->fd, bytes, sizeof bytes, &unwanted);
    if (size > 0)
        return ending_of(take_message(connection, (struct span){bytes, (size_t)size}));
    if (size != -EAGAIN && connection->state == AWAITS_ATTACH)
        refuse_unattached(connection, "it is not captured: it ended before it took the daemon's "
                                      "late answer, or it has no file descriptor left");
    return size == -EAGAIN ? ENDING_UNKNOWN : ENDING_EXITED;
}

/* A host that got a late answer takes it at its next hooked call, which can be hours away. */
enum ending connection_tick(struct connection *connection)
{
    if (connection->state == ATTACHED) {
        session_check_host(&connection->session);
        session_want_drain(&connection->session);
    }
    return connection->state == AWAITS_HELLO && ++connection->silent_ticks > SILENT_TICKS_MAX
               ? ENDING_EXITED
               : ENDING_UNKNOWN;
}

enum ending connection_drain(struct connection *connection, size_t bytes)
{
    struct session *session = &connection->session;
    enum ending cause = ending_of(session_drain_some(session, bytes));
    return cause == ENDING_UNKNOWN && session->is_gone && !session->owed_drains ? ENDING_EXITED
                                                                                : cause;
}
