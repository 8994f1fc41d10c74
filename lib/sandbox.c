#include "lib/sandbox.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#if defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#else
#define ARCHITECTURE 0
#endif

#ifndef SYS_readlink
#define SYS_readlink SYS_readlinkat
#endif
#ifndef SYS_access
#define SYS_access SYS_faccessat
#endif

/* The first is the most steps that the kernel lets all of a thread's filters have. */
enum { STEPS_MAX = 1 << 15, OPEN_BRANCHES_MAX = 64 };

static const struct {
    enum sandbox_use use;
    uint32_t number;
} calls[] = {
    {SANDBOX_CONNECT, SYS_access},     {SANDBOX_CONNECT, SYS_socket},
    {SANDBOX_CONNECT, SYS_connect},    {SANDBOX_CONNECT, SYS_sendmsg},
    {SANDBOX_CONNECT, SYS_ppoll},      {SANDBOX_CONNECT, SYS_recvmsg},
    {SANDBOX_CONNECT, SYS_mmap},       {SANDBOX_CONNECT, SYS_munmap},
    {SANDBOX_CONNECT, SYS_fcntl},      {SANDBOX_CONNECT, SYS_fstat},
    {SANDBOX_CONNECT, SYS_close},      {SANDBOX_READ, SYS_openat},
    {SANDBOX_READ, SYS_read},          {SANDBOX_READ, SYS_close},
    {SANDBOX_WAKE, SYS_futex},         {SANDBOX_AFFINITY, SYS_sched_getaffinity},
    {SANDBOX_USAGE, SYS_getrusage},    {SANDBOX_USAGE, SYS_clock_gettime},
    {SANDBOX_FILE_NAMES, SYS_fstat},   {SANDBOX_FILE_NAMES, SYS_newfstatat},
    {SANDBOX_FILE_NAMES, SYS_pread64}, {SANDBOX_FILE_NAMES, SYS_readlink},
};

atomic_uint sandbox_forbidden;

/* A place in a filter. Only the call's number and the architecture are known values. */
struct path {
    uint16_t step;
    enum __attribute__((packed)) { HOLDS_UNKNOWN, HOLDS_NUMBER, HOLDS_ARCHITECTURE } accumulator;
};

static bool is_true(const struct sock_filter *step, uint32_t value)
{
    switch (BPF_OP(step->code)) {
    case BPF_JEQ:
        return value == step->k;
    case BPF_JGT:
        return value > step->k;
    case BPF_JGE:
        return value >= step->k;
    default:
        return value & step->k;
    }
}

static bool lets_pass(const struct sock_filter *step)
{
    uint32_t action = step->k & SECCOMP_RET_ACTION_FULL;
    return BPF_RVAL(step->code) == BPF_K &&
           (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG);
}

/* Takes a step that does not return. True if it can also go on at `other`. */
static bool take_step(const struct sock_filter *step, uint32_t number, struct path *path,
                      struct path *other)
{
    bool loads = step->code == (BPF_LD | BPF_W | BPF_ABS);
    path->step++;
    if (BPF_CLASS(step->code) != BPF_JMP) {
        path->accumulator = loads && step->k == offsetof(struct seccomp_data, nr) ? HOLDS_NUMBER
                            : loads && step->k == offsetof(struct seccomp_data, arch)
                                ? HOLDS_ARCHITECTURE
                                : HOLDS_UNKNOWN;
    } else if (BPF_OP(step->code) == BPF_JA) {
        path->step += step->k;
    } else if (path->accumulator != HOLDS_UNKNOWN && BPF_SRC(step->code) == BPF_K) {
        uint32_t value = path->accumulator == HOLDS_NUMBER ? number : ARCHITECTURE;
        path->step += is_true(step, value) ? step->jt : step->jf;
    } else {
        *other = (struct path){.step = path->step + step->jf, .accumulator = path->accumulator};
        path->step += step->jt;
        return true;
    }
    return false;
}

/* Follows both ways of each jump that depends on an argument. */
static bool always_allows(const struct sock_fprog *filter, uint32_t number)
{
    struct path open[OPEN_BRANCHES_MAX] = {{0}};
    size_t count = 1;
    for (size_t steps = 0; count && count < OPEN_BRANCHES_MAX && steps < STEPS_MAX; steps++) {
        struct path *path = &open[count - 1];
        if (path->step >= filter->len)
            return false;
        const struct sock_filter *step = &filter->filter[path->step];
        if (BPF_CLASS(step->code) != BPF_RET)
            count += take_step(step, number, path, &open[count]);
        else if (lets_pass(step))
            count--;
        else
            return false;
    }
    return !count;
}

unsigned sandbox_uses_forbidden_by(const struct sock_fprog *filter)
{
    unsigned uses = 0;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        uses |= always_allows(filter, calls[i].number) ? 0 : calls[i].use;
    return uses;
}
