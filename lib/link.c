#include "lib/link.h"

#include "lib/clock.h"
#include "schemas/message.h"
#include "schemas/ring_layout.h"
#include "schemas/socket_path.h"

#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

enum { CLOSE_RANGE_OWN_TABLE = 2, NAME_MAX_BYTES = 255, MESSAGE_MAX = 1024 };

static int socket_fd = -1;
static ino_t socket_inode;
static bool isolated;
static struct socket_choice choice;
static char profile[NAME_MAX_BYTES + 1];

static uint64_t loaded_ns = ABSENT;

__attribute__((constructor)) static void note_loading(void)
{
    loaded_ns = clock_now_ns();
}

void link_isolate(void)
{
    isolated = syscall(SYS_close_range, 0U, ~0U, CLOSE_RANGE_OWN_TABLE) == 0;
}

void link_configure(void)
{
    choice = socket_choice_from_environment();
    const char *name = secure_getenv("GRAPHTAP_PROFILE");
    snprintf(profile, sizeof profile, "%s", name ? name : "");
}

static bool is_ours(void)
{
    struct stat status;
    return socket_fd >= 0 &&
           (isolated || (fstat(socket_fd, &status) == 0 && S_ISSOCK(status.st_mode) &&
                         status.st_ino == socket_inode));
}

/* `passed_fd` is sent along unless it is negative. */
static int send_message(uint8_t *begin, const uint8_t *end, int passed_fd)
{
    return is_ours() ? message_send(socket_fd, span_between(begin, end), passed_fd) : -EBADF;
}

static int connect_to_daemon(void)
{
    struct sockaddr_un address = socket_choice_now(&choice);
    if (access(address.sun_path, F_OK) < 0)
        return -ENOENT;

    struct stat status;
    socket_fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (socket_fd < 0 || fstat(socket_fd, &status) < 0)
        return -errno;
    socket_inode = status.st_ino;
    return connect(socket_fd, (struct sockaddr *)&address, sizeof address) < 0 ? -errno : 0;
}

int link_open(bool resumed)
{
    uint8_t message[MESSAGE_MAX];
    struct record_hello hello = {RING_PROTOCOL,
                                 span_of_text(program_invocation_short_name, NAME_MAX_BYTES),
                                 span_of_text(profile, NAME_MAX_BYTES), resumed, loaded_ns};
    int result = connect_to_daemon();
    return result < 0 ? result : send_message(message, record_hello_put(message, &hello), -1);
}

int link_receive_settings(int limit_ms, struct record_settings *settings)
{
    uint8_t message[MESSAGE_MAX];
    poll(&(struct pollfd){.fd = socket_fd, .events = POLLIN}, 1, limit_ms);
    if (!is_ours())
        return -EBADF;
    ssize_t size = recv(socket_fd, message, sizeof message, 0);
    if (size < 0)
        return -errno;

    struct span stream = {message, (size_t)size}, body;
    unsigned type;
    if (!wire_next_record(&stream, &type, &body) || type != RECORD_SETTINGS ||
        !record_settings_get(body, settings) || settings->protocol != RING_PROTOCOL)
        return -EPROTO;
    return 0;
}

int link_attach(int memfd, uint64_t buffer_bytes)
{
    uint8_t message[MESSAGE_MAX];
    return send_message(message, record_attach_put(message, &(struct record_attach){buffer_bytes}),
                        memfd);
}

void link_wake(uint64_t sequence)
{
    uint8_t message[MESSAGE_MAX];
    send_message(message, record_wake_put(message, &(struct record_wake){sequence}), -1);
}

bool link_receive_control(struct record_control *control)
{
    uint8_t message[MESSAGE_MAX];
    for (ssize_t size; is_ours() && (size = recv(socket_fd, message, sizeof message, 0)) > 0;) {
        struct span stream = {message, (size_t)size}, body;
        unsigned type;
        if (wire_next_record(&stream, &type, &body) && type == RECORD_CONTROL &&
            record_control_get(body, control))
            return true;
    }
    return false;
}

bool link_is_alive(void)
{
    struct pollfd hangup = {.fd = socket_fd, .events = POLLRDHUP};
    return is_ours() && poll(&hangup, 1, 0) <= 0;
}

void link_close(void)
{
    if (is_ours())
        close(socket_fd);
    socket_fd = -1;
}

void link_forget(void)
{
    if (isolated)
        socket_fd = -1; /* the child's table never held it */
    link_close();
}
