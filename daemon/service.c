#include "daemon/service.h"

#include "daemon/connection.h"
#include "daemon/metrics.h"
#include "daemon/recovery.h"
#include "engine/base/clocks.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"

#include <malloc.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>
#include <utlist.h>

/* Polling costs the hosts less than waking would; a host wakes us only when a ring has filled. With
 * no client there is no tick. The hosts that are behind share one turn's bytes, so that the loop
 * gets back to its other work within milliseconds. */
enum {
    TICK_US = 100000,
    TICK_ACCURACY_US = 10000,
    TICKS_PER_FLUSH = 5,
    TICKS_PER_METRICS = 20,
    TURN_BYTES = 512 << 10,
    ACCEPT_EVERY_NS = 5000000,
    ACCEPTS_AT_ONCE = 16
};
#define AGE_SWEEP_US (3600 * 1000000ULL)
#define IDLE_METRICS_US (30 * 1000000ULL)

static const int handled_signals[] = {SIGTERM, SIGINT, SIGHUP};

struct service {
    struct clients clients; /* first */
    sd_event *loop;
    sd_event_source *listener, *timer;
    LIST_OF(struct catalog) retired; /* that processes still have their profiles from */
    uint64_t ticks, accepted_ns;
    bool has_lost_client; /* Memory may be free to give back. */
    bool stopping, out_of_descriptors;
};

static void keep_ticking(struct service *service)
{
    if (sd_event_source_get_enabled(service->timer, NULL) > 0)
        return;
    sd_event_source_set_time_relative(service->timer, TICK_US);
    sd_event_source_set_enabled(service->timer, SD_EVENT_ONESHOT);
}

static int on_message(sd_event_source *source, int fd, uint32_t events, void *connection)
{
    (void)source, (void)fd, (void)events;
    enum ending cause = connection_receive(connection);
    if (cause != ENDING_UNKNOWN)
        connection_end(connection, cause);
    return 0;
}

/* False when no more are waiting, or none can be taken now. */
static bool accept_one(struct service *service)
{
    int fd = accept4(service->clients.options->listen_fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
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
    struct connection *connection = connection_new(&service->clients, fd);
    if (!connection)
        return true;
    if (sd_event_add_io(service->loop, &connection->source, fd, EPOLLIN, on_message, connection) <
        0) {
        connection_end(connection, ENDING_EXITED);
        return true;
    }
    sd_event_source_set_priority(connection->source, SD_EVENT_PRIORITY_IMPORTANT);
    on_message(connection->source, fd, EPOLLIN, connection);
    return true;
}

static int on_connect(sd_event_source *source, int fd, uint32_t events, void *service)
{
    (void)source, (void)fd, (void)events;
    for (size_t i = 0; i < ACCEPTS_AT_ONCE && accept_one(service); i++)
        continue;
    return 0;
}

/* A host waits for its greeting, so a long round over the others is interrupted for new ones. */
static void accept_if_due(struct service *service)
{
    if (monotonic_ns() - service->accepted_ns < ACCEPT_EVERY_NS ||
        sd_event_source_get_enabled(service->listener, NULL) <= 0)
        return;
    on_connect(service->listener, -1, 0, service);
    service->accepted_ns = monotonic_ns();
}

static void end_if_over(struct service *service, struct connection *connection, enum ending cause)
{
    if (cause == ENDING_UNKNOWN)
        return;
    connection_end(connection, cause);
    service->has_lost_client = true;
}

static void drain_for_a_turn(struct service *service)
{
    struct connection *connection, *next;
    size_t behind = 0;
    DL_FOREACH (service->clients.all, connection) {
        if (connection->session.memory && host_memory_take_wake(connection->session.memory))
            session_want_drain(&connection->session);
        behind += connection->session.owed_drains != 0;
    }
    bool is_done = true;
    service->accepted_ns = monotonic_ns();
    DL_FOREACH_SAFE (service->clients.all, connection, next) {
        enum ending cause = connection_drain(connection, TURN_BYTES / greatest_of(behind, 1));
        is_done &= !connection->session.owed_drains;
        end_if_over(service, connection, cause);
        accept_if_due(service);
    }
    if (!is_done)
        eventfd_write(service->clients.wake_fd, 1);
}

static int on_wake(sd_event_source *source, int fd, uint32_t events, void *service)
{
    (void)source, (void)events;
    eventfd_read(fd, &(eventfd_t){0});
    drain_for_a_turn(service);
    return 0;
}

static int on_tick(sd_event_source *source, uint64_t time_us, void *data)
{
    (void)source;
    struct service *service = data;
    struct metrics *metrics = service->clients.options->metrics;
    struct connection *connection, *next;
    bool flushes = ++service->ticks % TICKS_PER_FLUSH == 0;
    DL_FOREACH_SAFE (service->clients.all, connection, next)
        end_if_over(service, connection, connection_tick(connection));
    drain_for_a_turn(service);
    DL_FOREACH (service->clients.all, connection)
        if (flushes && connection->session.memory) {
            session_flush(&connection->session, time_us * 1000);
            accept_if_due(service);
        }
    bool is_busy = service->clients.all || metrics_have_sources(metrics);
    if (metrics && (service->ticks % TICKS_PER_METRICS == 0 || !is_busy))
        metrics_write(metrics);
    if (service->has_lost_client && (flushes || !is_busy)) {
        malloc_trim(0);
        service->has_lost_client = false;
    }
    sd_event_source_set_enabled(service->listener, SD_EVENT_ON);
    if (is_busy)
        keep_ticking(service);
    return 0;
}

/* The file's time stamp tells an idle daemon from a dead one. */
static int on_idle_metrics(sd_event_source *source, uint64_t time_us, void *metrics)
{
    (void)time_us;
    metrics_write(metrics);
    sd_event_source_set_time_relative(source, IDLE_METRICS_US);
    return sd_event_source_set_enabled(source, SD_EVENT_ONESHOT);
}

static int on_hour(sd_event_source *source, uint64_t time_us, void *service)
{
    workers_sweep(((struct service *)service)->clients.workers);
    sd_event_source_set_time(source, time_us + AGE_SWEEP_US);
    return sd_event_source_set_enabled(source, SD_EVENT_ONESHOT);
}

static void free_unused_catalogs(struct service *service)
{
    size_t kept = 0;
    EACH_ITEM (catalog, service->retired) {
        bool is_used = false;
        for (const struct connection *other = service->clients.all; other; other = other->next)
            EACH_ITEM (entry, *catalog)
                is_used |= other->session.process.profile == entry;
        if (is_used)
            service->retired.items[kept++] = *catalog;
        else
            catalog_fini(catalog);
    }
    service->retired.count = kept;
}

/* Processes that are attached keep their profiles. */
static void reload(struct service *service)
{
    const struct service_options *options = service->clients.options;
    struct catalog fresh = {0};
    sd_notify(0, "RELOADING=1");
    bool loaded = options->load(&fresh) == 0;
    LIST_APPEND(service->retired, loaded ? *options->catalog : fresh);
    if (loaded)
        *options->catalog = fresh;
    free_unused_catalogs(service);
    const char *outcome =
        loaded ? "reloaded the profiles" : "a profile is broken, so the old ones stay";
    log_line("%s", outcome);
    sd_notifyf(0, "READY=1\nSTATUS=%s", outcome);
}

static int on_signal(sd_event_source *source, const struct signalfd_siginfo *info, void *data)
{
    (void)source;
    struct service *service = data;
    if (info->ssi_signo == SIGHUP && service->clients.options->load && !service->stopping)
        reload(service);
    else
        service->stopping = true;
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
    for (size_t i = 0; i < COUNT_OF(handled_signals); i++)
        sigaddset(&blocked, handled_signals[i]);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static int start(struct service *service)
{
    const struct service_options *options = service->clients.options;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    int result = sd_event_new(&service->loop);
    for (size_t i = 0; i < COUNT_OF(handled_signals) && result >= 0; i++)
        result = sd_event_add_signal(service->loop, NULL, handled_signals[i], on_signal, service);
    if (result >= 0)
        result = sd_event_add_io(service->loop, &service->listener, options->listen_fd, EPOLLIN,
                                 on_connect, service);
    if (result >= 0)
        result = sd_event_add_time_relative(service->loop, &service->timer, CLOCK_MONOTONIC,
                                            TICK_US, TICK_ACCURACY_US, on_tick, service);
    if (result >= 0 && (service->clients.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        result = -errno;
    if (result >= 0)
        result = sd_event_add_io(service->loop, NULL, service->clients.wake_fd, EPOLLIN, on_wake,
                                 service);
    if (result >= 0 && options->metrics)
        result = sd_event_add_time_relative(service->loop, NULL, CLOCK_MONOTONIC, IDLE_METRICS_US,
                                            0, on_idle_metrics, options->metrics);
    if (result >= 0 && options->stop_fd >= 0)
        result =
            sd_event_add_io(service->loop, NULL, options->stop_fd, EPOLLIN, on_owner_gone, service);
    if (result >= 0 && options->limits.age_ns)
        result = sd_event_add_time_relative(service->loop, NULL, CLOCK_MONOTONIC, AGE_SWEEP_US, 0,
                                            on_hour, service);
    /* Greetings come first. So do the ticks, so that a flood of connections cannot stop them. */
    if (result >= 0) {
        sd_event_source_set_priority(service->listener, SD_EVENT_PRIORITY_IMPORTANT);
        sd_event_source_set_priority(service->timer, SD_EVENT_PRIORITY_IMPORTANT);
    }
    service->clients.workers = workers_new(service->loop, options);
    if (result < 0 || options->is_private)
        return result;
    recovery_start(options->output, service->clients.workers);
    workers_sweep(service->clients.workers);
    sd_notify(0, "READY=1");
    return sd_event_set_watchdog(service->loop, true);
}

/* Hosts that have just ended may still have their messages waiting. */
static void stop(struct service *service)
{
    const struct service_options *options = service->clients.options;
    if (!options->is_private)
        sd_notify(0, "STOPPING=1");
    for (size_t i = 0; i < SOMAXCONN && accept_one(service); i++)
        continue;
    service->listener = sd_event_source_disable_unref(service->listener);
    service->timer = sd_event_source_disable_unref(service->timer);
    if (options->socket_path) /* a new daemon can take the path while this one makes its dumps */
        unlink(options->socket_path);
    close(options->listen_fd);
    /* A command's child that was killed together with it can take a moment longer to go. */
    uint64_t limit_ns = options->is_private ? monotonic_ns() + SECOND_NS : 0;
    for (struct connection *connection; (connection = service->clients.all);) {
        enum ending cause = connection_receive(connection);
        if (cause == ENDING_UNKNOWN && connection->session.memory)
            session_await_run(&connection->session, limit_ns);
        if (cause == ENDING_UNKNOWN)
            cause = connection->session.memory && session_check_host(&connection->session)
                        ? ENDING_EXITED
                        : ENDING_DAEMON_STOPPED;
        connection_end(connection, cause);
    }
}

static int serve(struct service *service)
{
    int result = 0;
    while (result >= 0 && !service->stopping)
        result = sd_event_run(service->loop, UINT64_MAX);
    stop(service);
    while (result >= 0 && !workers_are_idle(service->clients.workers))
        result = sd_event_run(service->loop, UINT64_MAX);
    if (service->clients.options->metrics)
        metrics_write(service->clients.options->metrics);
    return result;
}

int service_run(const struct service_options *options)
{
    struct service service = {{options, .wake_fd = -1, .last_refused_uid = ABSENT}};
    int result = start(&service);
    if (result >= 0)
        result = serve(&service);
    if (result < 0)
        log_line("the event loop failed: %s", strerror(-result));
    free_unused_catalogs(&service);
    free(service.retired.items);
    free(service.clients.kept_orders.items);
    sd_event_source_unref(service.listener);
    sd_event_source_unref(service.timer);
    workers_free(service.clients.workers);
    sd_event_unref(service.loop);
    return result < 0 ? result : 0;
}
