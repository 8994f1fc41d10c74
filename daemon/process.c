#include "daemon/process.h"

#include "engine/base/clocks.h"
#include "engine/base/numbers.h"
#include "engine/base/proc.h"
#include "engine/base/scope.h"

/* In /proc/PID/stat, counted from the field after the program's name. */
enum { START_TIME_FIELD = 20, SIZE_FIELD = 21 };

/* 0 if it cannot be read. */
static uint64_t stat_field(uint64_t pid, int number)
{
    AUTO_FREE char *line = proc_read(pid, "stat", NULL);
    const char *field = strrchr(line, ')');
    for (int i = 0; field && i < number; i++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}

uint64_t process_spare_address_space(uint64_t pid)
{
    uint64_t limit = proc_number(pid, "limits", "Max address space");
    return limit == ABSENT ? ABSENT : excess_of(limit, stat_field(pid, SIZE_FIELD));
}

uint64_t process_start_ns(uint64_t pid, uint64_t loaded_ns)
{
    uint64_t ticks = stat_field(pid, START_TIME_FIELD),
             tick_ns = SECOND_NS / (uint64_t)sysconf(_SC_CLK_TCK);
    uint64_t now_ns = monotonic_ns(), asleep_ns = excess_of(clock_read_ns(CLOCK_BOOTTIME), now_ns);
    if (!ticks)
        return loaded_ns <= now_ns ? loaded_ns : ABSENT;
    uint64_t earliest_ns = least_of(excess_of(ticks * tick_ns, asleep_ns), now_ns);
    return loaded_ns == ABSENT
               ? earliest_ns
               : least_of(greatest_of(loaded_ns, earliest_ns), earliest_ns + tick_ns);
}
