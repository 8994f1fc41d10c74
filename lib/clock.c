#include "lib/clock.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

atomic_bool clock_has_counter;

void clock_init(void)
{
    char name[8] = "";
    int fd = open("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                  O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    if (read(fd, name, sizeof name - 1) > 0 && strcmp(name, "tsc\n") == 0)
        atomic_store(&clock_has_counter, true);
    close(fd);
}
