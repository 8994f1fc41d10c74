#include "cli/run/unseen.h"

#include "engine/base/heap.h"
#include "engine/base/log.h"
#include "engine/base/proc.h"
#include "engine/base/scope.h"

#include <glob.h>
#include <inttypes.h>

char *unseen_find_straggler(const char *socket_path)
{
    AUTO(globfree) glob_t found = {0};
    glob("/proc/[1-9]*", GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        uint64_t pid = strtoull(basename(found.gl_pathv[i]), NULL, 10);
        AUTO_FREE char *path = proc_variable(pid, "GRAPHTAP_SOCKET");
        if (!path || strcmp(path, socket_path) != 0)
            continue;
        AUTO_FREE char *name = proc_read(pid, "comm", NULL);
        return heap_format("%.*s (%" PRIu64 ")", (int)strcspn(name, "\n"), name, pid);
    }
    return NULL;
}

static const char *explain(int error)
{
    switch (error) {
    case EPERM:
    case ENOSYS:
    case EAFNOSUPPORT:
        return "; a system call filter refuses socket(), connect() or sendmsg() on a Unix socket";
    case EACCES:
        return "; it has changed its user, or a system call filter or a security module refuses it";
    case EMFILE:
        return "; it has reached its limit on open files (ulimit -n)";
    case ENOENT:
        return "; it has another root or /tmp of its own, so set TMPDIR to a folder that it shares";
    default:
        return "";
    }
}

static bool print_note(const struct unseen_note *note, enum unseen_cause cause)
{
    unsigned count = atomic_load(&note->count);
    AUTO_FREE char *who = heap_format("%.*s", (int)sizeof note->program, note->program);
    if (count > 1)
        heap_append(&who, ", like %u before it,", count - 1);
    if (count && cause == UNSEEN_UNREACHABLE)
        log_line("%s called a runtime, but could not reach the daemon: %s%s", who,
                 strerror(note->error), explain(note->error));
    else if (count && cause == UNSEEN_SANDBOXED)
        log_line("%s called a runtime, but could not reach the daemon: its parent had installed a "
                 "system call filter (seccomp) that forbids connecting",
                 who);
    else if (count)
        log_line("%s was started with an environment that had been cleared of LD_PRELOAD or "
                 "GRAPHTAP_SOCKET, so its work could not be seen; pass both on to it",
                 who);
    return count;
}

bool unseen_print(const struct unseen_log *log, const char *straggler, bool has_captures)
{
    bool has_said = straggler;
    for (enum unseen_cause cause = 0; log && cause < UNSEEN_CAUSE_COUNT; cause++)
        if (!has_captures || cause != UNSEEN_ENVIRONMENT)
            has_said |= print_note(&log->notes[cause], cause);
    if (straggler)
        log_line("the child %s was still running when the command ended, and its later work is not "
                 "captured; make the command wait for it, or use the service",
                 straggler);
    return has_said;
}
