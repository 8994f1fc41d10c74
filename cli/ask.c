#include "cli/ask.h"

#include "engine/base/heap.h"
#include "engine/base/log.h"
#include "engine/base/options.h"
#include "engine/base/scope.h"
#include "schemas/message.h"
#include "schemas/socket_path.h"

#include <ctype.h>
#include <sys/time.h>

enum { PATIENCE_S = 30 };

void answer_fini(struct answer *answer)
{
    free(answer->text);
    if (answer->text)
        scope_close(&answer->fd);
}

static ssize_t exchange(const struct sockaddr_un *address, const struct record_request *request,
                        uint8_t bytes[WIRE_RECORD_MAX], int *passed_fd)
{
    const struct timeval patience = {PATIENCE_S};
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) < 0 ||
        connect(fd, (const struct sockaddr *)address, sizeof *address) < 0)
        return -errno;
    int result = message_send(fd, span_between(bytes, record_request_put(bytes, request)), -1);
    return result < 0 ? result : message_receive(fd, bytes, WIRE_RECORD_MAX, passed_fd);
}

int ask_daemon(struct record_request request, struct answer *answer)
{
    struct socket_choice choice = socket_choice_from_environment();
    struct sockaddr_un address = socket_choice_now(&choice);
    uint8_t bytes[WIRE_RECORD_MAX] = {0};
    AUTO_CLOSE int passed_fd = -1;
    ssize_t size = exchange(&address, &request, bytes, &passed_fd);
    struct span message = {bytes, size > 0 ? (size_t)size : 0}, body;
    struct record_reply reply;
    unsigned type;
    if (!wire_next_record(&message, &type, &body) || type != RECORD_REPLY ||
        !record_reply_get(body, &reply)) {
        log_line("no answer from a daemon at %s: %s", address.sun_path,
                 size == -EAGAIN ? "it is stopped or stuck"
                 : size < 0      ? strerror((int)-size)
                                 : "it hung up");
        return -ECONNREFUSED;
    }
    *answer =
        (struct answer){heap_format("%.*s", (int)reply.text.size, (const char *)reply.text.data),
                        take_fd(&passed_fd)};
    if (reply.failed)
        log_line("%s", answer->text);
    return reply.failed ? -EPERM : 0;
}

int ask_copy(int from_fd, int to_fd)
{
    char bytes[1 << 16];
    ssize_t size;
    for (off_t at = 0; (size = pread(from_fd, bytes, sizeof bytes, at)) > 0; at += size)
        if ((size = write(to_fd, bytes, (size_t)size)) < 0)
            return -errno;
    return size < 0 ? -errno : 0;
}

bool ask_pid(int argc, char **argv, const char *command, uint64_t *pid)
{
    char *end = NULL;
    if (optind + 1 == argc && isdigit((unsigned char)*argv[optind]))
        *pid = strtoull(argv[optind], &end, 10);
    if (!end || *end || *pid == ABSENT)
        options_misuse(command, "give one process id");
    return end && !*end && *pid != ABSENT;
}
