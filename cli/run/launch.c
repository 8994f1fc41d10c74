#include "cli/run/launch.h"

#include "cli/run/child.h"
#include "cli/run/diagnosis.h"
#include "cli/run/outcome.h"
#include "cli/run/private_daemon.h"
#include "cli/run/unseen.h"
#include "engine/base/folder.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"

#include <libgen.h>
#include <signal.h>

enum { EXIT_NOT_RUNNABLE = 126, EXIT_NOT_FOUND = 127 };

char *launch_find_library(void)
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

/* Who runs a command has agreed to what its profile asks for, and gets the files alone. */
static char *allow_setting(const struct profile *profile)
{
    bool contents = profile_contents_bytes(profile) || profile->capture.check_values ||
                    profile->capture.experts;
    return heap_format("GRAPHTAP_ALLOW=arguments,logs%s%s", profile->capture.argv ? ",argv" : "",
                       contents ? ",contents" : "");
}

static int cannot_run(const char *name, int error)
{
    bool not_in_path = error == ENOENT && !strchr(name, '/');
    log_line("cannot run %s: %s", name, not_in_path ? "command not found" : strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE;
}

static int profile_command(struct launch *launch, struct catalog *catalog, const char *library,
                           const char *path)
{
    struct private_daemon daemon;
    int result = outcome_open(launch->describe);
    result = result < 0 ? result : private_daemon_start(&daemon, catalog, launch->output, result);
    if (result < 0) {
        log_line("cannot start the daemon: %s", strerror(-result));
        return 1;
    }
    AUTO_FREE char *preload = preload_setting(library, &daemon);
    AUTO_FREE char *socket = heap_format("GRAPHTAP_SOCKET=%s", daemon.address.sun_path);
    AUTO_FREE char *allow = allow_setting(catalog->items->profile);
    launch->wait_status =
        child_run(path, launch->argv, (char *const[]){preload, socket, allow, NULL},
                  launch->report == stdout);
    signal(SIGPIPE, SIG_IGN); /* the exit status must be the command's even if nobody listens */
    AUTO_FREE char *straggler = unseen_find_straggler(daemon.address.sun_path);
    bool survived = private_daemon_stop(&daemon);
    if (launch->wait_status < 0)
        return cannot_run(launch->argv[0], -launch->wait_status);
    if (!survived) {
        log_line("the daemon died while the command ran, so what came after that is missing");
        outcome_recover();
    }
    struct told told = outcome_print(launch->report, launch->lines_max);
    launch->captured = told.captures;
    bool has_cause = unseen_print(daemon.unseen, told.captures ? NULL : straggler, told.captures);
    if (!told.captures && !told.notices && !has_cause && survived)
        diagnosis_print(launch->argv[0], path);
    return 0;
}

/* Everything that can be wrong is found before the command starts. */
int launch_run(struct launch *launch)
{
    AUTO(catalog_fini) struct catalog catalog = {0};
    if (catalog_add_profile(&catalog, launch->profile) < 0)
        return 1;
    AUTO_FREE char *path = child_find(launch->argv[0]);
    if (!path)
        return cannot_run(launch->argv[0], errno);
    AUTO_FREE char *library = launch_find_library();
    if (!library)
        return 1;
    bool is_new = access(launch->output, F_OK) < 0;
    if (folder_prepare(launch->output) < 0)
        return 1;
    int result = profile_command(launch, &catalog, library, path);
    if (is_new)
        rmdir(launch->output); /* if it is empty */
    return result;
}
