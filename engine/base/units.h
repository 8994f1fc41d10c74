/* Numbers for people. The results are values, so they can stand in a call: show_bytes(n).text */
#pragma once

#include <stdint.h>

struct shown {
    char text[48];
};

struct shown show_bytes(uint64_t bytes);
struct shown show_time(uint64_t time_ns);
/* "12%", "0.4%", "0.02%" */
struct shown show_share(double percent);
/* "2026-12-28T09:00:00Z", for a time of the wall clock. */
struct shown show_utc(uint64_t realtime_ns);
/* "2026-12-28T10:00:00", in the local time zone. */
struct shown show_local_time(uint64_t realtime_ns);
/* "1 run", "2 runs" */
struct shown show_count(uint64_t count, const char *noun);
