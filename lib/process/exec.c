/* Under `graphtap run`, notes the programs that are started without the preload. */
#include "lib/process/passage.h"
#include "lib/unseen.h"

#include <string.h>
#include <unistd.h>

#ifdef HAS_STUBS

static bool sets(char *const *environment, const char *start, const char *part)
{
    for (; environment && *environment; environment++)
        if (strncmp(*environment, start, strlen(start)) == 0 && strstr(*environment, part))
            return true;
    return false;
}

static void *note_start(struct gate *gate, const char *path, char *const *environment)
{
    if (unseen_is_logged() && path &&
        !(sets(environment, "LD_PRELOAD=", "libgraphtap") &&
          sets(environment, "GRAPHTAP_SOCKET=", "")))
        unseen_note(UNSEEN_ENVIRONMENT, basename(path), 0);
    return passage_next(gate);
}

static void *on_exec(struct gate *gate, const void *caller, void *const *arguments)
{
    (void)caller;
    return note_start(gate, arguments[0], environ);
}

static void *on_exec_with_environment(struct gate *gate, const void *caller, void *const *arguments)
{
    (void)caller;
    return note_start(gate, arguments[0], arguments[2]);
}

static void *on_spawn(struct gate *gate, const void *caller, void *const *arguments)
{
    (void)caller;
    return note_start(gate, arguments[1], arguments[5]);
}

PASSAGE(execv, on_exec)
PASSAGE(execvp, on_exec)
PASSAGE(execve, on_exec_with_environment)
PASSAGE(execvpe, on_exec_with_environment)
PASSAGE(posix_spawn, on_spawn)
PASSAGE(posix_spawnp, on_spawn)

#endif
