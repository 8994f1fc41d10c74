/* SVG: the dot of the same entry, laid out by Graphviz. That runs as a program, since its library
 * would bring cairo and X11 into the daemon. */
#include "engine/base/log.h"
#include "engine/base/scope.h"
#include "engine/output/formats.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { LAYOUT_LIMIT_S = 120, EXIT_NOT_FOUND = 127 };

static int lay_out(int dot_fd, int svg_fd)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        alarm(LAYOUT_LIMIT_S);
        if (dup2(dot_fd, STDIN_FILENO) >= 0 && dup2(svg_fd, STDOUT_FILENO) >= 0)
            execlp("dot", "dot", "-Tsvg", NULL);
        _exit(EXIT_NOT_FOUND);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return -errno;
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_NOT_FOUND)
        log_line("svg needs Graphviz's dot, which was not found");
    else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        log_line("Graphviz did not finish in %d seconds; fold the graph, or select a part",
                 LAYOUT_LIMIT_S);
    else if (status)
        log_line("Graphviz could not draw the graph");
    return status ? DUMP_REFUSED : 0;
}

int svg_write(FILE *out, const struct dump_job *job)
{
    AUTO_CLOSE int dot_fd = memfd_create("dot", MFD_CLOEXEC),
                   svg_fd = memfd_create("svg", MFD_CLOEXEC);
    FILE *dot = dot_fd < 0 || svg_fd < 0 ? NULL : fdopen(dup(dot_fd), "w");
    if (!dot)
        return -errno;
    (job->dump->style == STYLE_OPERANDS ? operands_write : placement_write)(dot, job);
    int result =
        fclose(dot) != 0 || lseek(dot_fd, 0, SEEK_SET) < 0 ? -errno : lay_out(dot_fd, svg_fd);
    char bytes[BUFSIZ];
    for (ssize_t size, at = 0; result == 0 && (size = pread(svg_fd, bytes, sizeof bytes, at)) > 0;
         at += size)
        fwrite(bytes, 1, (size_t)size, out);
    return result;
}
