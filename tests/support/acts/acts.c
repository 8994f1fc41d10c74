/* Does one unusual thing to itself between two stretches of work, and prints what came of it.
 * It must print the same and end the same with the preload as without.
 *
 *     act=NAME size=N   which, and its number
 *     early=1           does it before any call of the runtime
 *     pause=N           as in scenario.h; the second stretch starts at round ROUNDS
 */
#include "tests/support/acts/work.h"
#include "tests/support/scenario.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <pthread.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 10, NOBODY = 65534, PAINTED_BYTES = 1 << 18, PAINT = 0xa5 };

static void *work_a_stretch(void *unused)
{
    static long round;
    if (!round)
        work_prepare();
    for (int i = 0; i < ROUNDS; i++) {
        scenario_before_round(round++);
        work_once();
    }
    return unused;
}

static void report(const char *call, long result)
{
    printf("%s: %s\n", call, result < 0 ? strerror(errno) : "done");
}

static long set_capabilities(unsigned mask)
{
    struct __user_cap_data_struct sets[2] = {{.effective = mask, .permitted = mask}};
    return syscall(SYS_capset, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0},
                   sets);
}

static void set_limit(int resource, long amount)
{
    report("setrlimit", setrlimit(resource, &(struct rlimit){(rlim_t)amount, (rlim_t)amount}));
}

static void list(const char *folder)
{
    struct dirent **entries;
    printf("%s: %d\n", folder, scandir(folder, &entries, NULL, NULL));
}

static void look_at_itself(void)
{
    list("/proc/self/task");
    list("/proc/self/fd");
}

static void leave_namespace(void)
{
    report("unshare", unshare(CLONE_NEWUSER));
}

static void enter_namespace(void)
{
    report("setns", setns(open("/proc/self/ns/mnt", O_RDONLY), CLONE_NEWNS));
}

/* The C library repeats these calls on every thread, and aborts if one of them fails there. */
static void drop_privileges(void)
{
    report("prctl", prctl(PR_SET_KEEPCAPS, 1));
    report("setuid", setuid(NOBODY));
    report("capset", set_capabilities(1U << CAP_SETGID));
    report("setgid", setgid(NOBODY));
    report("capset", set_capabilities(0));
    look_at_itself();
}

static void *work_for_ever(void *unused)
{
    for (;;)
        work_once();
    return unused;
}

static void fork_while_working(void)
{
    pthread_t thread;
    int failures = 0;
    pthread_create(&thread, NULL, work_for_ever, NULL);
    for (long i = 0; i < scenario_number("size", 0); i++) {
        usleep(1000);
        if (fork() == 0) {
            alarm(20);
            work_once();
            _exit(0);
        }
    }
    for (int status; wait(&status) > 0;)
        failures += status != 0;
    printf("children that failed: %d\n", failures);
    _exit(0);
}

static void work_on_stack(void *stack, size_t bytes)
{
    pthread_attr_t attributes;
    pthread_t thread = {0};
    pthread_attr_init(&attributes);
    errno = stack ? pthread_attr_setstack(&attributes, stack, bytes)
                  : pthread_attr_setstacksize(&attributes, bytes);
    errno = errno ? errno : pthread_create(&thread, &attributes, work_a_stretch, NULL);
    report("thread", errno || pthread_join(thread, NULL) ? -1 : 0);
}

static void use_small_stack(void)
{
    work_on_stack(NULL, (size_t)PTHREAD_STACK_MIN);
}

static void measure_stack(void)
{
    static _Alignas(4096) unsigned char stack[PAINTED_BYTES];
    size_t untouched = 0;
    work_on_stack(memset(stack, PAINT, sizeof stack), sizeof stack);
    while (stack[untouched] == PAINT)
        untouched++;
    fprintf(stderr, "%zu\n", sizeof stack - untouched);
}

static void *work_when_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    work_a_stretch(unused);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    return unused;
}

/* No hook may be a cancellation point. */
static void cancel_a_worker(void)
{
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, work_when_cancelled, NULL);
    pthread_join(thread, &result);
    puts(result == PTHREAD_CANCELED ? "cancelled" : "not cancelled");
}

static void *work_later(void *unused)
{
    usleep(200000);
    return work_a_stretch(unused);
}

static void end_main_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work_later, NULL);
    pthread_exit(NULL);
}

/* The library tries to connect once a second, so the pause gives it the chance to. */
static void load_filter(scmp_filter_ctx filter)
{
    seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1);
    report("seccomp", seccomp_load(filter));
    usleep(1100000);
}

/* call=NAME is the call, and size=ERRNO what it gets in place of death. */
static void forbid_one_call(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    uint32_t error = (uint32_t)scenario_number("size", 0);
    seccomp_rule_add(filter, error ? SCMP_ACT_ERRNO(error) : SCMP_ACT_KILL_PROCESS,
                     seccomp_syscall_resolve_name(scenario_text("call")), 0);
    load_filter(filter);
}

/* As a server does once it has loaded its model. */
static void allow_only_computing(void)
{
    static const char *const names[] = {"read",       "newfstatat",    "write",
                                        "brk",        "munmap",        "mremap",
                                        "exit_group", "clock_gettime", "clock_nanosleep"};
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(names[i]), 0);
    seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(mmap), 1,
                     SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0));
    load_filter(filter);
}

/* As a service manager does: the filter is there before the program is. */
static void inherit_filter(void)
{
    forbid_one_call();
    execl("/proc/self/exe", "acts", "act=nothing", NULL);
}

static void limit_address_space(void)
{
    char text[64] = "";
    report("read", read(open("/proc/self/statm", O_RDONLY), text, sizeof text - 1));
    set_limit(RLIMIT_AS, strtol(text, NULL, 10) * getpagesize() + scenario_number("size", 0));
}

static void allocate_what_is_left(void)
{
    limit_address_space();
    work_a_stretch(NULL);
    static void *volatile kept;
    kept = malloc((size_t)scenario_number("size", 0) * 3 / 4);
    report("malloc", kept ? 0 : -1);
}

static void limit_file_size(void)
{
    set_limit(RLIMIT_FSIZE, scenario_number("size", 0));
}

static void limit_open_files(void)
{
    set_limit(RLIMIT_NOFILE, scenario_number("size", 0));
}

static void lock_memory(void)
{
    set_limit(RLIMIT_MEMLOCK, scenario_number("size", 0));
    set_capabilities(0);
    report("mlockall", mlockall(MCL_CURRENT | MCL_FUTURE));
}

static void clear_environment(void)
{
    report("clearenv", clearenv());
}

static void do_nothing(void)
{
}

static const struct {
    const char *name;
    void (*run)(void);
} acts[] = {{"nothing", do_nothing},
            {"look", look_at_itself},
            {"unshare", leave_namespace},
            {"setns", enter_namespace},
            {"privileges", drop_privileges},
            {"fork", fork_while_working},
            {"small-stack", use_small_stack},
            {"measure-stack", measure_stack},
            {"cancel", cancel_a_worker},
            {"pthread_exit", end_main_thread},
            {"forbid", forbid_one_call},
            {"sandbox", allow_only_computing},
            {"inherit", inherit_filter},
            {"address-space", limit_address_space},
            {"allocate", allocate_what_is_left},
            {"file-size", limit_file_size},
            {"open-files", limit_open_files},
            {"mlockall", lock_memory},
            {"clearenv", clear_environment}};

int main(int argc, char **argv)
{
    scenario_init(argc, argv);
    setvbuf(stdout, NULL, _IONBF, 0);
    if (!scenario_number("early", 0))
        work_a_stretch(NULL);
    for (size_t i = 0; i < sizeof acts / sizeof *acts; i++) {
        if (!scenario_is("act", acts[i].name))
            continue;
        acts[i].run();
        work_a_stretch(NULL);
        puts("finished");
        return 0;
    }
    scenario_fail("finding the act", 0);
}
