#include "cli/doctor/process.h"

#include "cli/ask.h"
#include "cli/doctor/findings.h"
#include "cli/preload.h"
#include "cli/run/diagnosis.h"
#include "cli/served.h"
#include "engine/base/escape.h"
#include "schemas/socket_path.h"

#include <inttypes.h>
#include <linux/seccomp.h>

/* Prints the head of `graphtap status` and the process's row, if it has one. */
static bool print_status(uint64_t pid)
{
    AUTO(answer_fini) struct answer answer = {0};
    if (ask_quietly((struct record_request){.verb = VERB_STATUS}, &answer) < 0 || answer.fd < 0)
        return false;
    AUTO_FCLOSE FILE *in = fdopen(dup(answer.fd), "r");
    AUTO_FREE char *head = NULL, *line = NULL;
    if (!in || fseek(in, 0, SEEK_SET) < 0 || getline(&head, &(size_t){0}, in) < 0)
        return false;
    for (size_t room = 0; getline(&line, &room, in) > 0;)
        if (strtoull(line, NULL, 10) == pid)
            return printf("\n%s%s", head, line) > 0;
    return false;
}

static bool exists_for(uint64_t pid, const char *path)
{
    AUTO_FREE char *seen =
        heap_format("/proc/%" PRIu64 "/%s/%s", pid, *path == '/' ? "root" : "cwd", path);
    return access(seen, F_OK) == 0;
}

/* As the library chooses it. */
static char *socket_of(uint64_t pid)
{
    AUTO_FREE char *chosen = proc_variable(pid, "GRAPHTAP_SOCKET"),
                   *folder = proc_variable(pid, "XDG_RUNTIME_DIR");
    AUTO_FREE char *own = heap_format("%s/graphtap/socket", folder ? folder : "");
    return heap_text(chosen && *chosen                ? chosen
                     : folder && exists_for(pid, own) ? own
                                                      : SOCKET_SYSTEM_PATH);
}

static char *why_not_loaded(uint64_t pid)
{
    AUTO_FREE char *program = heap_format("/proc/%" PRIu64 "/exe", pid),
                   *preload = proc_variable(pid, "LD_PRELOAD");
    if (!preload || !strstr(preload, "libgraphtap"))
        return heap_text(
            "it has not loaded the library, since its LD_PRELOAD does not name it; set "
            "that, and restart it");
    const char *reason = diagnosis_of(program);
    return heap_format("it has not loaded the library, although its LD_PRELOAD is %s: %s", preload,
                       reason && strncmp(reason, "it is ", strlen("it is ")) == 0
                           ? reason
                           : "it cannot read that file, or it has gained privileges");
}

static char *why_not_attached(uint64_t pid)
{
    AUTO_FREE char *maps = proc_read(pid, "maps", NULL), *name = proc_read(pid, "comm", NULL);
    if (!*maps)
        return heap_text(*name ? "it is another user's, or it cannot be inspected"
                               : "it is not running");
    if (!preload_is_in(pid))
        return why_not_loaded(pid);
    AUTO_FREE char *path = socket_of(pid);
    struct socket_choice choice = socket_choice_from_environment();
    struct sockaddr_un ours = socket_choice_now(&choice);
    if (!exists_for(pid, path))
        return heap_format(
            "it has the library, but finds no socket at %s; start the daemon, or mount "
            "that folder into its sandbox",
            path);
    if (strcmp(path, ours.sun_path) != 0)
        return heap_format("it uses the daemon at %s; ask with GRAPHTAP_SOCKET set to that", path);
    return heap_format(
        "it has the library, but has run no graph or command since the daemon started, or was "
        "refused "
        "by a limit that the daemon's log names%s",
        proc_number(pid, "status", "Seccomp:") == SECCOMP_MODE_FILTER
            ? "; it also has a system call filter, which may refuse socket() or connect()"
            : "");
}

int process_check(uint64_t pid)
{
    AUTO_FREE char *failure = NULL;
    bool is_attached = print_status(pid);
    if (!is_attached) {
        AUTO_FREE char *why = why_not_attached(pid);
        printf("\nprocess %" PRIu64 " is not attached: ", pid);
        escape_write(stdout, why, ESCAPE_PLAIN);
        putchar('\n');
    }
    AUTO(analysis_release) struct analysis *analysis = served_open(pid, &FILTER_NONE, &failure);
    if (!analysis || analysis_run(analysis, FILTER_NONE, NULL) < 0) {
        if (is_attached)
            puts("\nit is attached, but no run of it has been recorded yet");
        return !is_attached;
    }
    putchar('\n');
    findings_write(stdout, NULL, analysis, NULL);
    return 0;
}
