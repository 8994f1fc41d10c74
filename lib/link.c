#include "lib/link.h"

#include "lib/clock.h"
#include "schemas/message.h"
#include "schemas/ring_layout.h"
#include "schemas/socket_path.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { NAME_MAX_BYTES = 255, MESSAGE_MAX = 1024 };
/* A socket that has to stay open moves up here, so that the program's files get their usual
 * numbers.
 */
enum { PARKED_FD_MIN = 512 };

static int socket_fd = -1;
static ino_t parked_inode; /* 0 until the socket has been left among the program's descriptors. */
static struct socket_choice choice;
static char profile[NAME_MAX_BYTES + 1];
static uint8_t message[MESSAGE_MAX];
static uint64_t loaded_ns = ABSENT;

void link_configure(void)
{
    struct socket_choice now = socket_choice_from_environment();
    const char *name = secure_getenv("GRAPHTAP_PROFILE");
    if (now.chosen || (!choice.chosen && *now.preferred.sun_path))
        choice = now;
    if (name)
        *(char *)mempcpy(profile, name, strnlen(name, NAME_MAX_BYTES)) = '\0';
}

__attribute__((constructor)) static void note_loading(void)
{
    loaded_ns = clock_now_ns();
    link_configure();
}

/* The C library's fstat() makes one of several system calls, and lib/sandbox.c must know which. */
static ino_t inode_of_socket(void)
{
    struct stat status;
    return syscall(SYS_fstat, socket_fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino
                                                                                   : 0;
}

static bool is_ours(void)
{
    return socket_fd >= 0 && (!parked_inode || inode_of_socket() == parked_inode);
}

static void park(void)
{
    int moved = parked_inode ? -1 : fcntl(socket_fd, F_DUPFD_CLOEXEC, PARKED_FD_MIN);
    if (moved >= 0) {
        close(socket_fd);
        socket_fd = moved;
    }
    if (!parked_inode && !(parked_inode = inode_of_socket()))
        link_close();
}

int link_open(struct record_hello hello)
{
    struct sockaddr_un address = socket_choice_now(&choice);
    if (access(address.sun_path, F_OK) < 0 ||
        (socket_fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) < 0 ||
        connect(socket_fd, (struct sockaddr *)&address, sizeof address) < 0)
        return -errno;
    hello.protocol = RING_PROTOCOL;
    hello.program = span_of_text(program_invocation_short_name, NAME_MAX_BYTES);
    hello.profile = span_of_text(profile, NAME_MAX_BYTES);
    hello.loaded_ns = loaded_ns;
    return message_send(socket_fd, span_between(message, record_hello_put(message, &hello)), -1);
}

bool link_is_open(void)
{
    return socket_fd >= 0;
}

/* The kernel counts the time down, so signals do not lengthen the wait. */
static void wait_for_answer(uint64_t limit_ns)
{
    struct timespec left = {(time_t)(limit_ns / 1000000000), (long)(limit_ns % 1000000000)};
    struct pollfd answer = {.fd = socket_fd, .events = POLLIN};
    while (syscall(SYS_ppoll, &answer, 1, &left, NULL, 0) < 0 && errno == EINTR)
        continue;
}

int link_receive_settings(uint64_t limit_ns, struct record_settings *settings)
{
    int memfd;
    if (!is_ours())
        return -EBADF;
    if (limit_ns)
        wait_for_answer(limit_ns);
    ssize_t size = message_receive(socket_fd, message, sizeof message, &memfd);
    if (size == -EAGAIN)
        park();
    if (size <= 0)
        return size ? (int)size : -ECONNRESET;

    struct span stream = {message, (size_t)size}, body;
    unsigned type;
    if (wire_next_record(&stream, &type, &body) && type == RECORD_SETTINGS &&
        record_settings_get(body, settings) && settings->protocol == RING_PROTOCOL)
        return memfd < 0 ? -EMFILE : memfd;
    if (memfd >= 0)
        close(memfd);
    return -EPROTO;
}

void link_attach(int error)
{
    struct record_attach record = {.error = (uint64_t)error};
    message_send(socket_fd, span_between(message, record_attach_put(message, &record)), -1);
}

void link_close(void)
{
    if (is_ours())
        close(socket_fd);
    socket_fd = -1;
    parked_inode = 0;
}
