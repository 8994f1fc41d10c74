#include "cli/run/private_daemon.h"

#include "cli/terminal.h"

#include "cli/run/outcome.h"
#include "daemon/listener.h"
#include "daemon/service.h"
#include "engine/base/scope.h"
#include "schemas/socket_path.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* A socket's path is short, so a long or unusable TMPDIR gives way to /tmp. */
static int make_socket(struct private_daemon *daemon)
{
    const char *const parents[] = {getenv("TMPDIR"), "/tmp", getenv("XDG_RUNTIME_DIR"), "/dev/shm"};
    int result = -ENOENT;
    for (size_t i = 0; i < COUNT_OF(parents) && result < 0; i++) {
        if (!parents[i] || parents[i][0] != '/')
            continue;
        free(daemon->folder);
        daemon->folder = heap_format("%s/graphtap-XXXXXX", parents[i]);
        if (!mkdtemp(daemon->folder)) {
            result = -errno;
            continue;
        }
        result = socket_address_set(&daemon->address, daemon->folder, "/socket");
        result = result < 0 ? result : listener_open(&daemon->address);
        if (result < 0)
            rmdir(daemon->folder);
    }
    return result;
}

static void remove_socket(const struct private_daemon *daemon)
{
    unlink(daemon->address.sun_path);
    AUTO_FREE char *link = heap_format("%s/" PRIVATE_LIBRARY_LINK, daemon->folder);
    unlink(link);
    rmdir(daemon->folder);
}

static bool prints(const struct profile *profile)
{
    for (size_t i = 0; i < profile->dumps.count; i++)
        if (profile_dump_at(profile, i)->to == TO_STDOUT)
            return true;
    return false;
}

static _Noreturn void serve(const struct private_daemon *daemon,
                            const struct service_options *options)
{
    /* Holding the command's streams would keep their readers from seeing the end. */
    int null = open("/dev/null", O_RDWR);
    dup2(null, STDIN_FILENO);
    if (!prints(options->catalog->items->profile))
        dup2(null, STDOUT_FILENO);
    scope_close(&null);
    service_block_signals();
    setsid();
    prctl(PR_SET_NAME, "graphtapd");
    int result = service_run(options);
    remove_socket(daemon);
    _exit(result < 0);
}

int private_daemon_start(struct private_daemon *daemon, struct catalog *catalog, const char *output,
                         int outcome_fd)
{
    int lifeline[2];
    *daemon = (struct private_daemon){.lifeline = -1};
    AUTO_CLOSE int listen_fd = make_socket(daemon);
    int result = listen_fd < 0 ? listen_fd : pipe2(lifeline, O_CLOEXEC) < 0 ? -errno : 0;
    if (result == 0) {
        daemon->pid = fork();
        if (daemon->pid == 0) {
            close(lifeline[1]);
            serve(daemon, &(struct service_options){listen_fd,
                                                    output,
                                                    catalog,
                                                    true,
                                                    &outcome_observer,
                                                    outcome_fd,
                                                    lifeline[0],
                                                    {UINT32_MAX, ABSENT}});
        }
        result = daemon->pid < 0 ? -errno : 0;
        close(lifeline[0]);
        daemon->lifeline = lifeline[1];
    }
    if (result < 0) {
        scope_close(&daemon->lifeline);
        if (listen_fd >= 0)
            remove_socket(daemon);
        free(daemon->folder);
    }
    return result;
}

bool private_daemon_stop(struct private_daemon *daemon)
{
    int status = 0;
    terminal_allow_progress(); /* the terminal is no longer the command's */
    close(daemon->lifeline);
    /* Someone may have stopped it. */
    while (waitpid(daemon->pid, &status, WUNTRACED) == daemon->pid && WIFSTOPPED(status))
        kill(daemon->pid, SIGCONT);
    remove_socket(daemon);
    free(daemon->folder);
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}
