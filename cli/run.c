/* graphtap run */
#include "cli/run/child.h"
#include "cli/run/diagnosis.h"
#include "cli/run/outcome.h"
#include "cli/run/private_daemon.h"
#include "cli/verbs.h"
#include "daemon/folder.h"
#include "daemon/log.h"
#include "daemon/options.h"
#include "daemon/scope.h"

#include <libgen.h>
#include <signal.h>
#include <sys/stat.h>

enum { EXIT_NOT_RUNNABLE = 126, EXIT_NOT_FOUND = 127 };

static const char help[] = "usage: graphtap run [-p PROFILE] [-o DIR] -- COMMAND...\n"
                           "\n"
                           "Profiles the command and its children, with a daemon of its own. Each "
                           "process that ran a graph\n"
                           "gets DIR/PROGRAM-PID/. The exit status is the command's.\n"
                           "\n"
                           "  -p, --profile PROFILE  a file or a built-in name; default: default\n"
                           "  -o, --output DIR       default: graphtap-out\n"
                           "\n"
                           "example:\n"
                           "  graphtap run -o out -- llama-bench -m model.gguf -p 64 -n 16\n";

/* Beside this program, in an installation or in a build tree. */
static char *find_library(void)
{
    static const char *const folders[] = {INSTALLED_LIBRARY_FOLDER, "../lib"};
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    const char *bin = self ? dirname(self) : ".";
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        AUTO_FREE char *path = heap_format("%s/%s/libgraphtap.so", bin, folders[i]);
        char *found = realpath(path, NULL);
        if (found)
            return found;
    }
    log_line("cannot find libgraphtap.so in %s/%s", bin, folders[0]);
    return NULL;
}

/* LD_PRELOAD cannot hold a path with a space or a colon, so such a library goes by a link. Ours is
 * last, since a sanitizer's runtime must be first. */
static char *preload_setting(const char *library, const struct private_daemon *daemon)
{
    const char *others = getenv("LD_PRELOAD");
    AUTO_FREE char *link = heap_format("%s/" PRIVATE_LIBRARY_LINK, daemon->folder);
    if (strpbrk(library, " :") && symlink(library, link) == 0)
        library = link;
    return heap_format("LD_PRELOAD=%s%s%s", others ? others : "", others && *others ? ":" : "",
                       library);
}

static int cannot_run(const char *name, int error)
{
    bool not_in_path = error == ENOENT && !strchr(name, '/');
    log_line("cannot run %s: %s", name, not_in_path ? "command not found" : strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE;
}

static int profile_command(const struct catalog *catalog, const char *output, const char *library,
                           const char *path, char **argv, int *wait_status)
{
    struct private_daemon daemon;
    int result = private_daemon_start(&daemon, catalog, output);
    if (result < 0) {
        log_line("cannot start the daemon: %s", strerror(-result));
        return 1;
    }
    AUTO_FREE char *preload = preload_setting(library, &daemon);
    AUTO_FREE char *socket = heap_format("GRAPHTAP_SOCKET=%s", daemon.address.sun_path);
    *wait_status = child_run(path, argv, (char *const[]){preload, socket, NULL});
    signal(SIGPIPE, SIG_IGN); /* the exit status must be the command's even if nobody listens */
    bool survived = private_daemon_stop(&daemon);
    if (*wait_status < 0)
        return cannot_run(argv[0], -*wait_status);
    if (!survived) {
        log_line("the daemon died while the command ran, so what came after that is missing");
        outcome_recover();
    }
    if (!outcome_print() && survived)
        diagnosis_print(argv[0], path);
    return 0;
}

/* Everything that can be wrong is found before the command starts. */
static int run(const char *profile, const char *output, char **argv, int *wait_status)
{
    AUTO(catalog_fini) struct catalog catalog = {0};
    if (catalog_add_profile(&catalog, profile) < 0)
        return 1;
    AUTO_FREE char *path = child_find(argv[0]);
    if (!path)
        return cannot_run(argv[0], errno);
    AUTO_FREE char *library = find_library();
    if (!library)
        return 1;
    bool is_new = access(output, F_OK) < 0;
    int result = folder_prepare(output);
    if (result < 0) {
        log_line("cannot write to the folder %s: %s", output, strerror(-result));
        return 1;
    }
    result = profile_command(&catalog, output, library, path, argv, wait_status);
    if (is_new)
        rmdir(output); /* if it is empty */
    return result;
}

int verb_run(int argc, char **argv)
{
    static const struct option options[] = {{"profile", required_argument, NULL, 'p'},
                                            {"output", required_argument, NULL, 'o'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    const char *profile = "default", *output = "graphtap-out";
    for (int option;
         (option = options_next(argc, argv, "+:p:o:h", options, "graphtap run")) != -1;) {
        if (option == 'p')
            profile = optarg;
        else if (option == 'o')
            output = optarg;
        else
            return option == 'h' ? fputs(help, stdout) < 0 : EXIT_USAGE;
    }
    if (optind == argc)
        return options_misuse("graphtap run", "no command was given");
    int wait_status = 0, failure = run(profile, output, argv + optind, &wait_status);
    return failure ? failure : child_mimic(wait_status);
}
