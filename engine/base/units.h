/* Numbers for people. The results are values, so they can stand in a call: show_bytes(n).text */
#pragma once

#include <stdint.h>

struct shown {
    char text[48];
};

struct shown show_bytes(uint64_t bytes);
struct shown show_time(uint64_t time_ns);
/* "1 run", "2 runs" */
struct shown show_count(uint64_t count, const char *noun);
