/* Sees the seccomp filters that the program installs, through prctl() or syscall() as libseccomp
 * does, just before they take effect. */
#include "lib/process/passage.h"
#include "lib/sandbox.h"
#include "lib/session.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#ifdef HAS_STUBS

/* Programs pass no filter to learn whether the kernel has seccomp. */
static void note_filter(const struct sock_fprog *filter)
{
    if (filter && filter->filter && filter->len)
        session_enter_sandbox(sandbox_uses_forbidden_by(filter));
}

static EARLY void note_prctl(void *const *arguments)
{
    if ((int)(intptr_t)arguments[0] != PR_SET_SECCOMP)
        return;
    if ((uintptr_t)arguments[1] == SECCOMP_MODE_FILTER)
        note_filter(arguments[2]);
    else if ((uintptr_t)arguments[1] == SECCOMP_MODE_STRICT)
        session_turn_off();
}

static EARLY void *on_prctl(struct gate *gate, const void *caller, void *const *arguments)
{
    (void)caller;
    note_prctl(arguments);
    return passage_next(gate);
}

static EARLY void *on_syscall(struct gate *gate, const void *caller, void *const *arguments)
{
    (void)caller;
    int number = (int)(intptr_t)arguments[0];
    unsigned operation = (unsigned)(uintptr_t)arguments[1],
             flags = (unsigned)(uintptr_t)arguments[2];
    if (number == SYS_prctl)
        note_prctl(arguments + 1);
    else if (number == SYS_seccomp && operation == SECCOMP_SET_MODE_FILTER)
        note_filter(arguments[3]);
    else if (number == SYS_seccomp && operation == SECCOMP_SET_MODE_STRICT && !flags)
        session_turn_off();
    return passage_next(gate);
}

PASSAGE(prctl, on_prctl)
PASSAGE(syscall, on_syscall)

#endif
