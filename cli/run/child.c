#include "cli/run/child.h"

#include "engine/base/heap.h"
#include "engine/base/scope.h"

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

static const int passed_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                     SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};

static int runnable(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return -errno;
    if (S_ISDIR(status.st_mode))
        return -EISDIR;
    return access(path, X_OK) < 0 ? -errno : 0;
}

char *child_find(const char *name)
{
    if (strchr(name, '/')) {
        errno = -runnable(name);
        return errno ? NULL : heap_text(name);
    }
    const char *search = getenv("PATH");
    AUTO_FREE char *folders = heap_text(search ? search : "/bin:/usr/bin");
    int error = ENOENT;
    for (char *rest = folders, *folder; *name && (folder = strsep(&rest, ":"));) {
        char *path = heap_format("%s/%s", *folder ? folder : ".", name);
        int result = runnable(path);
        if (result == 0)
            return path;
        error = result == -EACCES && access(path, F_OK) == 0 ? EACCES : error;
        free(path);
    }
    errno = error;
    return NULL;
}

static _Noreturn void become(const char *path, char **argv, char *const *environment,
                             int failure_fd)
{
    for (; *environment; environment++)
        putenv(*environment);
    execvp(path, argv); /* this form also runs a script that has no #! line */
    int error = errno;
    _exit(write(failure_fd, &error, sizeof error) < 0 ? 126 : 127);
}

/* The terminal signals the whole process group, so the command has had those already; but it tells
 * only the session's leader of a hang-up. */
static bool is_news_to(pid_t child, const siginfo_t *info)
{
    if (info->si_code == SI_KERNEL)
        return info->si_signo == SIGHUP && getsid(0) == getpid();
    return info->si_signo != SIGCHLD && info->si_pid != child;
}

/* The other end of a pipe should see it closed when the command closes it. */
static void let_go(int fd)
{
    AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(null, fd);
}

static int follow(pid_t child, const sigset_t *awaited)
{
    for (int status;;) {
        siginfo_t info;
        if (waitpid(child, &status, WNOHANG) == child)
            return status;
        if (sigwaitinfo(awaited, &info) > 0 && is_news_to(child, &info))
            kill(child, info.si_signo);
    }
}

int child_run(const char *path, char **argv, char *const *environment, bool keeps_output)
{
    sigset_t awaited, previous;
    struct sigaction on_child;
    int failure[2];
    if (pipe2(failure, O_CLOEXEC) < 0)
        return -errno;
    AUTO_CLOSE int failure_in = failure[0];
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(passed_signals); i++)
        sigaddset(&awaited, passed_signals[i]);
    sigprocmask(SIG_BLOCK, &awaited, &previous);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);

    pid_t child = fork();
    if (child == 0) {
        sigaction(SIGCHLD, &on_child, NULL);
        sigprocmask(SIG_SETMASK, &previous, NULL);
        become(path, argv, environment, failure[1]);
    }
    int error = errno;
    close(failure[1]);
    let_go(STDIN_FILENO);
    if (!keeps_output)
        let_go(STDOUT_FILENO);
    bool started = child > 0 && read(failure_in, &error, sizeof error) <= 0;
    int status = child > 0 ? follow(child, &awaited) : 0;

    /* Signals that came with the command's end were meant for it. A later one is for us. */
    while (sigtimedwait(&awaited, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &previous, NULL);
    return started ? status : -error;
}

int child_mimic(int wait_status)
{
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);
    int number = WTERMSIG(wait_status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* ours would replace the command's */
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return 128 + number;
}
