#include "daemon/service/service.h"

#include "daemon/log.h"
#include "daemon/scope.h"
#include "daemon/service/connection.h"
#include "daemon/service/workers.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <utlist.h>

/* Polling costs the hosts less than waking would; a host wakes us only when a ring has filled. */
enum { TICK_US = 100000, TICK_ACCURACY_US = 10000, TICKS_PER_FLUSH = 5 };

static const int stop_signals[] = {SIGTERM, SIGINT, SIGHUP};

struct service {
    const struct service_options *options;
    sd_event *loop;
    sd_event_source *listener, *timer;
    struct workers *workers;
    struct connection *connections;
    uint64_t ticks;
    bool stopping, out_of_descriptors;
};

static void end_connection(struct service *service, struct connection *connection,
                           enum ending cause)
{
    connection_end(connection, cause);
    if (connection->recording.capture)
        workers_submit(service->workers, connection->recording.folder,
                       connection->recording.capture, &(struct occasion){.is_final = true});
    DL_DELETE(service->connections, connection);
    connection_free(connection);
}

static void keep_ticking(struct service *service)
{
    if (sd_event_source_get_enabled(service->timer, NULL) > 0)
        return;
    sd_event_source_set_time_relative(service->timer, TICK_US);
    sd_event_source_set_enabled(service->timer, SD_EVENT_ONESHOT);
}

static int on_message(sd_event_source *source, int fd, uint32_t events, void *data)
{
    (void)source, (void)fd, (void)events;
    struct connection *connection = data;
    enum ending cause = connection_receive(connection);
    if (cause != ENDING_UNKNOWN)
        end_connection(connection->owner, connection, cause);
    return 0;
}

/* False when no more are waiting, or none can be taken now. */
static bool accept_one(struct service *service)
{
    int fd = accept4(service->options->listen_fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    keep_ticking(service);
    if (fd < 0) {
        if (errno == EAGAIN || errno == ECONNABORTED)
            return false;
        if (!service->out_of_descriptors)
            log_line("cannot take more processes for now: %s", strerror(errno));
        service->out_of_descriptors = true;
        sd_event_source_set_enabled(service->listener, SD_EVENT_OFF); /* until the next tick */
        return false;
    }
    struct connection *connection = connection_new(service->options, fd);
    connection->owner = service;
    if (sd_event_add_io(service->loop, &connection->source, fd, EPOLLIN, on_message, connection) <
        0)
        connection_free(connection);
    else
        DL_APPEND(service->connections, connection);
    return true;
}

static int on_connect(sd_event_source *source, int fd, uint32_t events, void *service)
{
    (void)source, (void)fd, (void)events;
    accept_one(service);
    return 0;
}

static void flush(struct service *service, struct recording *recording, uint64_t now_ns)
{
    struct occasion occasion;
    recording_flush(recording);
    if (recording->capture && !recording->failed &&
        schedule_take_due(&recording->schedule, recording->profile->profile, now_ns, &occasion))
        workers_submit(service->workers, recording->folder, recording->capture, &occasion);
}

static int on_tick(sd_event_source *source, uint64_t time_us, void *data)
{
    (void)source;
    struct service *service = data;
    struct connection *connection, *next;
    bool flushes = ++service->ticks % TICKS_PER_FLUSH == 0;
    DL_FOREACH_SAFE (service->connections, connection, next) {
        enum ending cause = connection_drain(connection);
        if (cause != ENDING_UNKNOWN)
            end_connection(service, connection, cause);
        else if (flushes)
            flush(service, &connection->recording, time_us * 1000);
    }
    sd_event_source_set_enabled(service->listener, SD_EVENT_ON);
    if (service->connections)
        keep_ticking(service);
    return 0;
}

static int on_stop_signal(sd_event_source *source, const struct signalfd_siginfo *info,
                          void *service)
{
    (void)source, (void)info;
    ((struct service *)service)->stopping = true;
    return 0;
}

static int on_owner_gone(sd_event_source *source, int fd, uint32_t events, void *service)
{
    (void)fd, (void)events;
    ((struct service *)service)->stopping = true;
    return sd_event_source_set_enabled(source, SD_EVENT_OFF);
}

void service_block_signals(void)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        sigaddset(&blocked, stop_signals[i]);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static int start(struct service *service)
{
    const struct service_options *options = service->options;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    int result = sd_event_new(&service->loop);
    for (size_t i = 0; i < COUNT_OF(stop_signals) && result >= 0; i++)
        result = sd_event_add_signal(service->loop, NULL, stop_signals[i], on_stop_signal, service);
    if (result >= 0)
        result = sd_event_add_io(service->loop, &service->listener, options->listen_fd, EPOLLIN,
                                 on_connect, service);
    if (result >= 0)
        result = sd_event_add_time_relative(service->loop, &service->timer, CLOCK_MONOTONIC,
                                            TICK_US, TICK_ACCURACY_US, on_tick, service);
    if (result >= 0 && options->stop_fd >= 0)
        result =
            sd_event_add_io(service->loop, NULL, options->stop_fd, EPOLLIN, on_owner_gone, service);
    service->workers = workers_new(service->loop, options->observer, options->observer_fd);
    return result;
}

/* Hosts that have just ended may still have their messages waiting. */
static void stop(struct service *service)
{
    for (size_t i = 0; i < SOMAXCONN && accept_one(service); i++)
        continue;
    service->listener = sd_event_source_disable_unref(service->listener);
    service->timer = sd_event_source_disable_unref(service->timer);
    close(service->options->listen_fd);
    while (service->connections) {
        enum ending cause = connection_receive(service->connections);
        end_connection(service, service->connections,
                       cause == ENDING_UNKNOWN ? ENDING_DAEMON_STOPPED : cause);
    }
}

static int serve(struct service *service)
{
    int result = 0;
    while (result >= 0 && !service->stopping)
        result = sd_event_run(service->loop, UINT64_MAX);
    stop(service);
    while (result >= 0 && !workers_are_idle(service->workers))
        result = sd_event_run(service->loop, UINT64_MAX);
    return result;
}

int service_run(const struct service_options *options)
{
    struct service service = {options};
    int result = start(&service);
    if (result >= 0)
        result = serve(&service);
    if (result < 0)
        log_line("the event loop failed: %s", strerror(-result));
    sd_event_source_unref(service.listener);
    sd_event_source_unref(service.timer);
    workers_free(service.workers);
    sd_event_unref(service.loop);
    return result < 0 ? result : 0;
}
