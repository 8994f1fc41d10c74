#include "lib/clock.h"

#include "lib/system_file.h"

#include <string.h>

atomic_bool clock_has_counter;

void clock_init(void)
{
    char name[8];
    system_file_read("/sys/devices/system/clocksource/clocksource0/current_clocksource", name,
                     sizeof name);
    atomic_store(&clock_has_counter, strcmp(name, "tsc\n") == 0);
}
