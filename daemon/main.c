/* graphtapd: the daemon on its own, in the foreground or under systemd. */
#include "daemon/listener.h"
#include "daemon/metrics.h"
#include "daemon/service.h"
#include "engine/base/clocks.h"
#include "engine/base/folder.h"
#include "engine/base/log.h"
#include "engine/base/options.h"
#include "engine/base/quantity.h"
#include "engine/base/scope.h"
#include "schemas/socket_path.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

static struct {
    LIST_OF(const char *) configs;
    const char *socket_path, *metrics_path;
    bool is_shared;
} given;

static void on_opened(const char *folder, const char *capture)
{
    (void)capture;
    log_line("capturing into %s", folder);
}

static void on_dumped(const char *folder, const struct analysis *analysis, const char *names)
{
    (void)names;
    const struct totals *totals = analysis->totals;
    const struct model *model = totals->model;
    AUTO_FREE char *deleted = heap_text("");
    if (model->lacks_start && model->before_start.work != ABSENT)
        heap_append(&deleted,
                    "; its deleted files had %" PRIu64 " more runs or commands, and %" PRIu64
                    " lost",
                    model->before_start.work, zero_if_absent(model->before_start.lost));
    log_line("finished %s; graphs: %zu, runs: %" PRIu64 ", lost: %" PRIu64 "%s", folder,
             (size_t)(totals->graphs.count + totals->retired_graphs), totals->runs,
             totals_lost(totals), deleted);
}

static void on_noticed(const char *program, uint64_t pid, const char *message)
{
    log_line("%s (%" PRIu64 "): %s", program, pid, message);
}

static int load(struct catalog *catalog)
{
    int result = 0;
    EACH_ITEM (config, given.configs)
        result = catalog_add(catalog, *config) < 0 ? -EINVAL : result;
    catalog_complete(catalog);
    return result;
}

static int choose_address(const char *path, struct sockaddr_un *address)
{
    int result = path ? socket_address_set(address, path, "") : socket_address_chosen(address);
    if (result == -ENOENT && geteuid() != 0)
        result = socket_address_of_user(address);
    return result == -ENOENT ? socket_address_set(address, SOCKET_SYSTEM_PATH, "") : result;
}

/* The address stays empty for a socket that systemd has passed. */
static int listen_on(struct sockaddr_un *address)
{
    if (sd_listen_fds(true) > 0) {
        if (sd_is_socket_unix(SD_LISTEN_FDS_START, SOCK_SEQPACKET, true, NULL, 0) <= 0) {
            log_line("the socket that was passed must be a listening Unix seqpacket one "
                     "(ListenSequentialPacket=)");
            return -EPROTOTYPE;
        }
        fcntl(SD_LISTEN_FDS_START, F_SETFL, O_NONBLOCK);
        log_line("listening on the socket that was passed");
        return SD_LISTEN_FDS_START;
    }
    int result = choose_address(given.socket_path, address);
    int fd = result < 0 ? result : listener_open(address);
    if (fd >= 0 && given.is_shared)
        chmod(address->sun_path, 0666);
    if (fd < 0)
        log_line("cannot listen on %s: %s", address->sun_path,
                 fd == -EADDRINUSE ? "another daemon is there" : strerror(-fd));
    else
        log_line("listening on %s", address->sun_path);
    return fd;
}

static int serve(struct service_options *options)
{
    struct sockaddr_un address = {0};
    if (load(options->catalog) < 0 || folder_prepare(options->output) < 0)
        return 1;
    service_block_signals();
    options->listen_fd = listen_on(&address);
    if (options->listen_fd < 0)
        return 1;
    options->socket_path = *address.sun_path ? address.sun_path : NULL;
    options->metrics = given.metrics_path ? metrics_new(given.metrics_path) : NULL;
    int result = service_run(options);
    metrics_free(options->metrics);
    return result < 0;
}

static bool take_option(int option, struct service_options *options)
{
    struct limits *limits = &options->limits;
    switch (option) {
    case OPTION_CONFIG:
        LIST_APPEND(given.configs, optarg);
        return true;
    case OPTION_SOCKET:
        return (given.socket_path = optarg);
    case OPTION_OUTPUT:
        return (options->output = optarg);
    case OPTION_METRICS:
        return (given.metrics_path = optarg);
    case OPTION_SHARED:
        return (given.is_shared = true);
    case OPTION_USER_CONNECTIONS:
        return options_quantity("graphtapd", "--user-connections", UNIT_NONE, &limits->connections);
    case OPTION_USER_MEMORY:
        return options_quantity("graphtapd", "--user-memory", UNIT_BYTES, &limits->memory_bytes);
    case OPTION_USER_DISK:
        return options_quantity("graphtapd", "--user-disk", UNIT_BYTES, &limits->disk_bytes);
    case OPTION_MAX_AGE:
        return options_quantity("graphtapd", "--max-age", UNIT_NS, &limits->age_ns);
    default:
        return false;
    }
}

int main(int argc, char **argv)
{
    static const struct observer observer = {on_opened, on_dumped, on_noticed};
    AUTO(catalog_fini) struct catalog catalog = {0};
    struct service_options options = {.listen_fd = -1,
                                      .output = "graphtap-out",
                                      .catalog = &catalog,
                                      .observer = &observer,
                                      .observer_fd = -1,
                                      .stop_fd = -1,
                                      .limits = {.connections = 1024,
                                                 .memory_bytes = 8ULL << 30,
                                                 .disk_bytes = 2ULL << 30,
                                                 .age_ns = 30ULL * 24 * 3600 * SECOND_NS},
                                      .load = load};
    for (int option; (option = options_next(argc, argv, &command_graphtapd)) != -1;) {
        if (option == OPTION_VERSION)
            return puts("graphtapd " GRAPHTAP_VERSION) < 0;
        if (!take_option(option, &options))
            return options_stop(&command_graphtapd, option);
    }
    if (optind < argc)
        return options_misuse("graphtapd", "unexpected argument \"%s\"", argv[optind]);
    return serve(&options);
}
