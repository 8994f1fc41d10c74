#include "daemon/process.h"

#include "engine/base/clocks.h"
#include "engine/base/numbers.h"
#include "engine/base/scope.h"

#include <inttypes.h>

/* In /proc/PID/stat, counted from the field after the program's name. */
enum { START_TIME_FIELD = 20, STAT_BYTES_MAX = 1024 };

/* Clock ticks since the machine was booted; 0 if that cannot be read. */
static uint64_t start_ticks(uint64_t pid)
{
    AUTO_FREE char *path = heap_format("/proc/%" PRIu64 "/stat", pid);
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    char line[STAT_BYTES_MAX] = "";
    const char *field = file && fread(line, 1, sizeof line - 1, file) ? strrchr(line, ')') : NULL;
    for (int i = 0; field && i < START_TIME_FIELD; i++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}

uint64_t process_start_ns(uint64_t pid, uint64_t loaded_ns)
{
    uint64_t ticks = start_ticks(pid), tick_ns = SECOND_NS / (uint64_t)sysconf(_SC_CLK_TCK);
    uint64_t now_ns = monotonic_ns(), asleep_ns = excess_of(clock_read_ns(CLOCK_BOOTTIME), now_ns);
    if (!ticks)
        return loaded_ns <= now_ns ? loaded_ns : ABSENT;
    uint64_t earliest_ns = least_of(excess_of(ticks * tick_ns, asleep_ns), now_ns);
    return loaded_ns == ABSENT
               ? earliest_ns
               : least_of(greatest_of(loaded_ns, earliest_ns), earliest_ns + tick_ns);
}
