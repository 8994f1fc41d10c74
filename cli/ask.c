#include "cli/ask.h"

#include "engine/base/heap.h"
#include "engine/base/log.h"
#include "engine/base/options.h"
#include "engine/base/scope.h"
#include "schemas/message.h"
#include "schemas/socket_path.h"

#include <sys/resource.h>
#include <sys/time.h>

enum { PATIENCE_S = 30 };

struct asking {
    struct sockaddr_un address;
    int fd, error;
};

void answer_fini(struct answer *answer)
{
    free(answer->text);
    if (answer->text)
        scope_close(&answer->fd);
}

static int send_request(struct asking *asking, const struct record_request *request)
{
    const struct timeval patience = {PATIENCE_S};
    uint8_t bytes[sizeof *request * 2];
    int fd = asking->fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) < 0 ||
        connect(fd, (const struct sockaddr *)&asking->address, sizeof asking->address) < 0)
        return -errno;
    return message_send(fd, span_between(bytes, record_request_put(bytes, request)), -1);
}

static struct asking ask_begin(struct record_request request)
{
    struct socket_choice choice = socket_choice_from_environment();
    struct asking asking = {.address = socket_choice_now(&choice)};
    asking.error = send_request(&asking, &request);
    return asking;
}

static void asking_fini(struct asking *asking)
{
    scope_close(&asking->fd);
}

static int ask_next(struct asking *asking, struct answer *answer)
{
    uint8_t bytes[WIRE_RECORD_MAX] = {0};
    AUTO_CLOSE int passed_fd = -1;
    ssize_t size = asking->error ? asking->error
                                 : message_receive(asking->fd, bytes, sizeof bytes, &passed_fd);
    struct span message = {bytes, size > 0 ? (size_t)size : 0}, body;
    struct record_reply reply;
    unsigned type;
    if (!wire_next_record(&message, &type, &body) || type != RECORD_REPLY ||
        !record_reply_get(body, &reply)) {
        *answer = (struct answer){heap_format("no answer from a daemon at %s: %s",
                                              asking->address.sun_path,
                                              size == -EAGAIN ? "it is stopped or stuck"
                                              : size < 0      ? strerror((int)-size)
                                                              : "it hung up"),
                                  -1};
        return -ECONNREFUSED;
    }
    *answer =
        (struct answer){heap_format("%.*s", (int)reply.text.size, (const char *)reply.text.data),
                        take_fd(&passed_fd)};
    return reply.failed ? -EPERM : 0;
}

int ask_quietly(struct record_request request, struct answer *answer)
{
    AUTO(asking_fini) struct asking asking = ask_begin(request);
    return ask_next(&asking, answer);
}

int ask_daemon(struct record_request request, struct answer *answer)
{
    int result = ask_quietly(request, answer);
    if (result < 0)
        log_line("%s", answer->text);
    return result;
}

void file_answers_fini(struct file_answers *files)
{
    EACH_ITEM (file, *files)
        answer_fini(file);
    free(files->items);
    free(files->failure);
    *files = (struct file_answers){0};
}

int ask_files(uint64_t pid, struct file_answers *files)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    AUTO(asking_fini)
    struct asking asking = ask_begin((struct record_request){.verb = VERB_GET, .pid = pid});
    struct answer answer;
    int result;
    while ((result = ask_next(&asking, &answer)) == 0 && answer.fd >= 0)
        LIST_APPEND(*files, answer);
    files->failure = result < 0 ? heap_text(answer.text) : NULL;
    answer_fini(&answer);
    return result;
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

uint64_t ask_parse_pid(const char *text)
{
    return *text && !text[strspn(text, "0123456789")] ? strtoull(text, NULL, 10) : ABSENT;
}

bool ask_pid(int argc, char **argv, const char *command, uint64_t *pid)
{
    *pid = optind + 1 == argc ? ask_parse_pid(argv[optind]) : ABSENT;
    if (*pid == ABSENT)
        options_misuse(command, "give one process id");
    return *pid != ABSENT;
}
