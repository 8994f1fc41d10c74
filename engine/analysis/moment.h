/* A moment of a capture as a user names it: a span from the start of the process, a time of day, or
 * a date with a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum moment_kind { MOMENT_NONE, MOMENT_SPAN, MOMENT_TIME_OF_DAY, MOMENT_DATE };

struct moment {
    enum moment_kind kind;
    uint64_t ns; /* It counts from the start of the process, from midnight, or from 1970. */
    const char *text;
};

/* Reads "90s", "1.5m", "03:00", "03:00:15" and "2026-12-28T03:00". Times are local unless a date's
 * ends in Z. */
bool moment_parse(const char *text, struct moment *moment);

/* Both make a date of a time of day. The first takes the last such time between the two wall-clock
 * times, or else the one that is nearest to them. The second takes the first after its time. */
void moment_choose_within(struct moment *moment, uint64_t first_ns, uint64_t last_ns);
void moment_choose_after(struct moment *moment, uint64_t earlier_ns);
