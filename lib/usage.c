#include "lib/usage.h"

#include "lib/clock.h"
#include "lib/system_file.h"
#include "schemas/wire.h"

#include <stdlib.h>
#include <sys/resource.h>

enum { REUSED_MAX_NS = 50000 }; /* A thread can hardly sleep for less. */

static uint64_t ns_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

struct usage usage_now(void)
{
    struct rusage counts;
    struct timespec own;
    bool is_known;
    KEEPING_ERRNO(is_known = sandbox_allows(SANDBOX_USAGE) &&
                             clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own) == 0 &&
                             getrusage(RUSAGE_SELF, &counts) == 0);
    if (!is_known)
        return (struct usage){0};
    return (struct usage){.at_ns = clock_now_ns(),
                          .thread_cpu_ns =
                              (uint64_t)own.tv_sec * 1000000000 + (uint64_t)own.tv_nsec,
                          .cpu_ns = ns_of(counts.ru_utime) + ns_of(counts.ru_stime),
                          .system_ns = ns_of(counts.ru_stime),
                          .faults = (uint64_t)(counts.ru_minflt + counts.ru_majflt),
                          .major_faults = (uint64_t)counts.ru_majflt,
                          .sleeps = (uint64_t)counts.ru_nvcsw,
                          .preemptions = (uint64_t)counts.ru_nivcsw};
}

struct usage usage_since(const struct usage *last)
{
    struct usage usage = *last;
    usage.at_ns = clock_now_ns();
    return usage.at_ns - last->at_ns < REUSED_MAX_NS ? usage : usage_now();
}

uint64_t usage_thread_delay_ns(uint32_t thread)
{
    char path[48], text[64], *delay;
    stpcpy(system_file_put_number(stpcpy(path, "/proc/self/task/"), thread), "/schedstat");
    if (!system_file_read(path, text, sizeof text))
        return ABSENT;
    (void)strtoull(text, &delay, 10); /* its time on a CPU comes first */
    return strtoull(delay, NULL, 10);
}
