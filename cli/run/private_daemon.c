#include "cli/run/private_daemon.h"

#include "cli/terminal.h"

#include "cli/run/outcome.h"
#include "daemon/listener.h"
#include "daemon/service.h"
#include "engine/base/scope.h"
#include "schemas/socket_path.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

static void remove_socket(const struct private_daemon *daemon)
{
    static const char *const names[] = {"socket", ("socket" UNSEEN_LOG_SUFFIX),
                                        PRIVATE_LIBRARY_LINK};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_FREE char *path = heap_format("%s/%s", daemon->folder, names[i]);
        unlink(path);
    }
    rmdir(daemon->folder);
    rmdir(daemon->outer_folder);
}

static void make_unseen_log(struct private_daemon *daemon)
{
    static const struct unseen_log blank;
    AUTO_FREE char *path = heap_format("%s/socket" UNSEEN_LOG_SUFFIX, daemon->folder);
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    void *memory = fd >= 0 && write(fd, &blank, sizeof blank) == sizeof blank
                       ? mmap(NULL, sizeof blank, PROT_READ, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    daemon->unseen = memory == MAP_FAILED ? NULL : memory;
    chmod(path, 0666);
}

/* Root's command can change its user before it computes, so the folder is kept private by a secret
 * name. /proc/net/unix shows the name that a socket was bound to, so it gets that one later. */
static int listen_in_secret(struct private_daemon *daemon)
{
    uint64_t secret[2];
    struct sockaddr_un first;
    if (getentropy(secret, sizeof secret) < 0)
        return -errno;
    AUTO_FREE char *open_folder = heap_format("%s/new", daemon->outer_folder);
    free(daemon->folder);
    daemon->folder =
        heap_format("%s/%016" PRIx64 "%04x", daemon->outer_folder, secret[0], (uint16_t)secret[1]);
    int result = socket_address_set(&daemon->address, daemon->folder, "/socket");
    result = result < 0 ? result : socket_address_set(&first, open_folder, "/socket");
    AUTO_CLOSE int fd = result < 0 ? result : listener_open(&first);
    if (fd < 0 || rename(open_folder, daemon->folder) < 0) {
        rmdir(open_folder);
        return fd < 0 ? take_fd(&fd) : -EIO;
    }
    chmod(daemon->address.sun_path, 0666);
    chmod(daemon->folder, 0711);
    chmod(daemon->outer_folder, geteuid() == 0 ? 0711 : 0700);
    make_unseen_log(daemon);
    return take_fd(&fd);
}

/* A socket's path is short, so a long or unusable TMPDIR gives way to /tmp. */
static int make_socket(struct private_daemon *daemon)
{
    const char *const parents[] = {getenv("TMPDIR"), "/tmp", getenv("XDG_RUNTIME_DIR"), "/dev/shm"};
    int result = -ENOENT;
    for (size_t i = 0; i < COUNT_OF(parents) && result < 0; i++) {
        if (!parents[i] || parents[i][0] != '/')
            continue;
        free(daemon->outer_folder);
        daemon->outer_folder = heap_format("%s/graphtap-XXXXXX", parents[i]);
        result = mkdtemp(daemon->outer_folder) ? listen_in_secret(daemon) : -errno;
        if (result < 0)
            rmdir(daemon->outer_folder);
    }
    return result;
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
            serve(daemon, &(struct service_options){
                              .listen_fd = listen_fd,
                              .output = output,
                              .catalog = catalog,
                              .is_private = true,
                              .observer = &outcome_observer,
                              .observer_fd = outcome_fd,
                              .stop_fd = lifeline[0],
                              .limits = {.connections = UINT32_MAX, .memory_bytes = ABSENT}});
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
        free(daemon->outer_folder);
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
    free(daemon->outer_folder);
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}
