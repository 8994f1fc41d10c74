#include "daemon/greeting.h"

#include "daemon/worker/recent_records.h"
#include "engine/base/clocks.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"
#include "schemas/message.h"

#include <inttypes.h>
#include <limits.h>

enum {
    SETTINGS_BYTES_MAX = 256,
    REQUESTS_BEYOND_LIMIT = 4, /* so that a user at the limit can still ask for `status` */
    SPARE_SPACE_DIVISOR = 16,  /* The rings take at most this part of a limited address space. */
};
#define MISMATCH_PAUSE_NS (600 * SECOND_NS)

static bool is_within_limits(const struct clients *clients, uint64_t uid, uint64_t connections,
                             const char **exceeded)
{
    const struct limits *limits = &clients->options->limits;
    uint64_t memory_bytes = 0, count = 0;
    for (const struct connection *other = clients->all; other; other = other->next) {
        bool counts = other->session.process.uid == uid && !other->session.is_gone;
        count += counts;
        memory_bytes += counts ? other->memory_bytes : 0;
    }
    *exceeded = count > connections ? "connections" : "memory";
    return count <= connections && memory_bytes <= limits->memory_bytes;
}

/* Hosts that have ended since the last tick do not count. */
static bool admits(struct clients *clients, uint64_t uid, uint64_t connections)
{
    const char *exceeded;
    if (is_within_limits(clients, uid, connections, &exceeded))
        return true;
    for (struct connection *other = clients->all; other; other = other->next)
        if (other->state == ATTACHED)
            session_check_host(&other->session);
    if (is_within_limits(clients, uid, connections, &exceeded))
        return true;
    if (clients->last_refused_uid != uid)
        log_line(
            "user %" PRIu64
            " has reached the limit on %s, so further processes are not captured; see --user-%s",
            uid, exceeded, exceeded);
    clients->last_refused_uid = uid;
    return false;
}

bool greeting_admits_connection(struct clients *clients, uint64_t uid)
{
    return admits(clients, uid, clients->options->limits.connections + REQUESTS_BEYOND_LIMIT - 1);
}

static char *name_from(struct span text)
{
    return heap_format("%.*s", (int)(text.size < NAME_MAX ? text.size : NAME_MAX),
                       (const char *)text.data);
}

/* A ggml file is published all at once, so the rings grow by its limit and what framing takes. */
static uint64_t buffer_bytes_for(const struct process *process, uint64_t contents_bytes)
{
    uint64_t bytes =
        process->profile->profile->capture.buffer + contents_bytes + contents_bytes / 4;
    bytes = least_of(bytes, process_spare_address_space(process->pid) / SPARE_SPACE_DIVISOR);
    return least_of(greatest_of(bytes, RING_BUFFER_MIN), RING_BUFFER_MAX);
}

static struct record_settings settings_for(const struct process *process)
{
    const struct profile *profile = process->profile->profile;
    const struct profile_capture *capture = &profile->capture;
    uint64_t contents_bytes = profile_contents_bytes(profile);
    unsigned wanted = patterns_match(&capture->programs, process->program) ? capture->runtimes : 0;
    return (struct record_settings){.protocol = RING_PROTOCOL,
                                    .buffer_bytes = buffer_bytes_for(process, contents_bytes),
                                    .skip_runs = capture->skip_runs,
                                    .every = capture->every,
                                    .serialize = capture->serialize,
                                    .thread_times = capture->thread_times,
                                    .left_out = ~wanted & RUNTIME_ALL,
                                    .argv = capture->argv,
                                    .contents_bytes = contents_bytes,
                                    .check_values = capture->check_values,
                                    .experts = capture->experts,
                                    .stacks = capture->stacks};
}

/* Such a library tries again every second. */
static int refuse_protocol(struct clients *clients, const struct process *process,
                           uint64_t protocol)
{
    uint64_t now_ns = monotonic_ns();
    if (clients->last_mismatch_ns && now_ns - clients->last_mismatch_ns < MISMATCH_PAUSE_NS)
        return -EPROTONOSUPPORT;
    clients->last_mismatch_ns = now_ns;
    AUTO_FREE char *text = heap_format(
        "it has a library of protocol %" PRIu64 ", but this daemon speaks %d; restart the program, "
        "so that it loads the libgraphtap.so of this release, or link it again with graphtap-wrap",
        protocol, RING_PROTOCOL);
    clients->options->observer->noticed(process->program, process->pid, text);
    return -EPROTONOSUPPORT;
}

static struct capture_order order_for(struct clients *clients, const struct process *process,
                                      const struct record_hello *hello)
{
    struct capture_order order = {hello->steering, hello->work_left, hello->stop_at_ns};
    EACH_ITEM (kept, clients->kept_orders) {
        if (kept->pid != process->pid || (kept->asker_uid && kept->asker_uid != process->uid))
            continue;
        if (process->start_ns <= kept->given_ns) /* else its id has been used again */
            order = kept->order;
        kept->pid = ABSENT;
    }
    return order;
}

static int give_memory(struct connection *connection, const struct record_settings *settings,
                       struct capture_order order)
{
    struct session *session = &connection->session;
    struct host_memory *memory;
    uint8_t message[SETTINGS_BYTES_MAX];
    AUTO_CLOSE int fd =
        host_memory_new(settings->buffer_bytes, connection->clients->wake_fd, &memory);
    if (fd < 0) {
        AUTO_FREE char *text = heap_format(
            "it is not captured, since the daemon cannot make its shared memory: %s",
            fd == -EUSERS  ? "too many processes are attached"
            : fd == -EFBIG ? "the limit on the size of files (ulimit -f) is below capture.buffer"
                           : strerror(-fd));
        session->options->observer->noticed(session->process.program, session->process.pid, text);
        return fd;
    }
    session_begin(session, memory, settings->buffer_bytes, order);
    int result = message_send(connection->fd,
                              span_between(message, record_settings_put(message, settings)), fd);
    if (result < 0) {
        session->is_early = true; /* it did not die in a graph that could be seen */
        session->options->observer->noticed(
            session->process.program, session->process.pid,
            "it ended before the daemon could answer, so nothing was recorded");
    }
    return result;
}

int greeting_answer(struct connection *connection, const struct record_hello *hello)
{
    struct clients *clients = connection->clients;
    const struct service_options *options = clients->options;
    struct process *process = &connection->session.process;
    AUTO_FREE char *wanted = name_from(hello->profile);
    process->program = name_from(hello->program);
    if (hello->protocol != RING_PROTOCOL)
        return refuse_protocol(clients, process, hello->protocol);
    const struct ucred peer = {(pid_t)process->pid, (uid_t)process->uid};
    process->profile = options->is_private
                           ? options->catalog->items
                           : catalog_choose(options->catalog, wanted, process->program, &peer);
    process->start_ns = process_start_ns(process->pid, hello->loaded_ns);
    connection->session.resumed = hello->resumed;
    connection->session.is_early = hello->is_early;

    struct record_settings settings = settings_for(process);
    connection->memory_bytes =
        settings.buffer_bytes +
        (process->profile->profile->capture.keep_runs ? FLIGHT_BYTES_MAX : 0);
    if (!admits(clients, process->uid, options->limits.connections))
        return -EUSERS;
    return give_memory(connection, &settings, order_for(clients, process, hello));
}
