/* graphtapd: the daemon on its own, in the foreground. */
#include "daemon/folder.h"
#include "daemon/log.h"
#include "daemon/options.h"
#include "daemon/scope.h"
#include "daemon/service/listener.h"
#include "daemon/service/service.h"
#include "schemas/socket_path.h"

#include <inttypes.h>

static const char help[] =
    "usage: graphtapd [--config FILE] [--socket PATH] [--output DIR]\n"
    "\n"
    "Captures every process that has libgraphtap.so preloaded, and writes its dumps when it ends.\n"
    "\n"
    "  -c, --config FILE  a profile, a folder of profiles or a built-in name; can be repeated\n"
    "  -s, --socket PATH  default: $GRAPHTAP_SOCKET, else $XDG_RUNTIME_DIR/graphtap/socket for\n"
    "                     users other than root, else " SOCKET_SYSTEM_PATH "\n"
    "  -o, --output DIR   default: graphtap-out\n"
    "      --version\n"
    "\n"
    "example:\n"
    "  graphtapd --socket /tmp/graphtap.sock --output out &\n"
    "  LD_PRELOAD=libgraphtap.so GRAPHTAP_SOCKET=/tmp/graphtap.sock llama-bench -m model.gguf\n";

static void on_opened(const char *folder, const char *capture)
{
    (void)capture;
    log_line("capturing into %s", folder);
}

static void on_dumped(const char *folder, const struct model *model, const char *names)
{
    (void)names;
    log_line("finished %s; graphs: %zu, lost: %" PRIu64, folder, model->graphs.count,
             model_lost(model));
}

static void on_noticed(const char *program, uint64_t pid, const char *message)
{
    log_line("%s (%" PRIu64 "): %s", program, pid, message);
}

static int choose_address(const char *path, struct sockaddr_un *address)
{
    int result = path ? socket_address_set(address, path, "") : socket_address_chosen(address);
    if (result == -ENOENT && geteuid() != 0)
        result = socket_address_of_user(address);
    return result == -ENOENT ? socket_address_set(address, SOCKET_SYSTEM_PATH, "") : result;
}

static int serve(struct catalog *catalog, const char *socket_path, const char *output)
{
    static const struct observer observer = {on_opened, on_dumped, on_noticed};
    if (folder_prepare(output) < 0)
        return 1;
    catalog_complete(catalog);
    struct sockaddr_un address;
    service_block_signals();
    int result = choose_address(socket_path, &address);
    int fd = result < 0 ? result : listener_open(&address);
    if (fd < 0) {
        log_line("cannot listen on %s: %s", address.sun_path,
                 fd == -EADDRINUSE ? "another daemon is there" : strerror(-fd));
        return 1;
    }
    log_line("listening on %s", address.sun_path);

    result = service_run(&(struct service_options){fd, output, catalog, false, &observer, -1, -1});
    unlink(address.sun_path);
    return result < 0;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"config", required_argument, NULL, 'c'}, {"socket", required_argument, NULL, 's'},
        {"output", required_argument, NULL, 'o'}, {"version", no_argument, NULL, 'V'},
        {"help", no_argument, NULL, 'h'},         {0}};
    AUTO(catalog_fini) struct catalog catalog = {0};
    const char *socket_path = NULL, *output = "graphtap-out";
    bool profiles_valid = true;
    for (int option; (option = options_next(argc, argv, ":c:s:o:h", options, "graphtapd")) != -1;) {
        if (option == 'c')
            profiles_valid &= catalog_add(&catalog, optarg) == 0;
        else if (option == 's')
            socket_path = optarg;
        else if (option == 'o')
            output = optarg;
        else if (option == 'V')
            return puts("graphtapd " GRAPHTAP_VERSION) < 0;
        else
            return option == 'h' ? fputs(help, stdout) < 0 : EXIT_USAGE;
    }
    if (optind < argc)
        return options_misuse("graphtapd", "unexpected argument \"%s\"", argv[optind]);
    return profiles_valid ? serve(&catalog, socket_path, output) : 1;
}
