#include "lib/cpus.h"

#include "lib/host.h"
#include "lib/system_file.h"
#include "schemas/wire.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MASK_WORDS = 64, GROUPS_BYTES = 4096 };

static _Atomic uint64_t masks[2][MASK_WORDS], allowed, quota = ABSENT;
static atomic_uint period; /* 0 before the first. */
static atomic_bool has_seen_worker, pins_threads, is_period_used = true;
static THREAD_LOCAL unsigned noted_period;

static __attribute__((noinline)) void add_own_affinity(void)
{
    uint64_t own[MASK_WORDS] = {0};
    noted_period = atomic_load(&period);
    atomic_store(&is_period_used, true);
    if (!sandbox_allows(SANDBOX_AFFINITY) || sched_getaffinity(0, sizeof own, (cpu_set_t *)own) < 0)
        return;
    for (size_t i = 0; i < MASK_WORDS; i++)
        if (own[i])
            atomic_fetch_or(&masks[noted_period % 2][i], own[i]);
    atomic_store(&allowed, 0);
}

static bool is_noted(void)
{
    return noted_period == atomic_load_explicit(&period, memory_order_relaxed);
}

static bool asks_for_pinning(void)
{
    static const char *const names[] = {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY",
                                        "KMP_AFFINITY"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (getenv(names[i]))
            return true;
    return false;
}

void cpus_note_caller(void)
{
    if (LIKELY(is_noted()))
        return;
    KEEPING_ERRNO(add_own_affinity());
    atomic_store(&pins_threads, asks_for_pinning());
}

void cpus_note_worker(void)
{
    if (LIKELY(is_noted()))
        return;
    KEEPING_ERRNO(add_own_affinity());
    atomic_store(&has_seen_worker, true);
}

/* In a build whose workers pass no hook, a pinned caller says nothing of the others. */
uint64_t cpus_allowed(void)
{
    uint64_t count = atomic_load_explicit(&allowed, memory_order_relaxed);
    if (!count) {
        for (size_t i = 0; i < MASK_WORDS; i++)
            count += (uint64_t)__builtin_popcountll(masks[0][i] | masks[1][i]);
        atomic_store(&allowed, count);
    }
    return !count || (atomic_load(&pins_threads) && !atomic_load(&has_seen_worker)) ? ABSENT
                                                                                    : count;
}

uint64_t cpus_quota(void)
{
    return atomic_load_explicit(&quota, memory_order_relaxed);
}

static void read_setting(const char *root, const char *group, const char *name, char *text,
                         size_t room)
{
    static char path[GROUPS_BYTES + 64];
    stpcpy(stpcpy(stpcpy(stpcpy(path, root), group), "/"), name);
    system_file_read(path, text, room);
}

/* Version 2 keeps the time and its period in one file, and version 1 in two. */
static uint64_t quota_of(const char *group, bool is_unified)
{
    const char *root = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
    char text[64], *rest;
    read_setting(root, group, is_unified ? "cpu.max" : "cpu.cfs_quota_us", text, sizeof text);
    long long time_us = strtoll(text, &rest, 10);
    if (!is_unified && time_us > 0)
        read_setting(root, group, "cpu.cfs_period_us", rest = text, sizeof text);
    long long period_us = strtoll(rest, NULL, 10);
    return time_us > 0 && period_us > 0 ? (uint64_t)time_us * 1000 / (uint64_t)period_us : ABSENT;
}

/* Each group above the process's own limits it too. */
static uint64_t least_quota(char *group, bool is_unified)
{
    uint64_t least = ABSENT;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        uint64_t own = quota_of(group, is_unified);
        least = own < least ? own : least;
    }
    return least;
}

static bool names_cpu(char *controllers)
{
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

static void read_quota(void)
{
    static char text[GROUPS_BYTES];
    uint64_t least = ABSENT;
    system_file_read("/proc/self/cgroup", text, sizeof text);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (!line)
            continue;
        bool is_unified = !*controllers;
        uint64_t own =
            is_unified || names_cpu(controllers) ? least_quota(line, is_unified) : ABSENT;
        least = own < least ? own : least;
    }
    atomic_store(&quota, least);
}

void cpus_refresh(void)
{
    if (!atomic_exchange(&is_period_used, false))
        return;
    read_quota();
    for (size_t i = 0; i < MASK_WORDS; i++)
        atomic_store(&masks[(atomic_load(&period) + 1) % 2][i], 0);
    period++;
}
