#include "engine/analysis/moment.h"

#include "engine/base/clocks.h"
#include "engine/base/numbers.h"
#include "engine/base/quantity.h"

#include <ctype.h>

enum { MINUTE_S = 60, HOUR_S = 3600, LAST_YEAR = 2500 - 1900 };

/* strptime() would take "3:0" for a time, and "3:000" for one with something after it. */
static const char *parse_time_of_day(const char *text, struct tm *parts)
{
    const char *end = strptime(text, "%H:%M", parts);
    if (end && *end == ':')
        end = strptime(end, ":%S", parts);
    return end && isdigit((unsigned char)end[-2]) ? end : NULL;
}

static bool parse_date(const char *text, uint64_t *realtime_ns)
{
    struct tm parts = {.tm_isdst = -1};
    const char *end = strptime(text, "%Y-%m-%d", &parts);
    if (end && *end && strchr("Tt ", *end))
        end = parse_time_of_day(end + 1, &parts);
    bool is_utc = end && strcasecmp(end, "Z") == 0;
    if (!end || (*end && !is_utc) || parts.tm_year > LAST_YEAR)
        return false;
    int day = parts.tm_mday;
    time_t seconds = is_utc ? timegm(&parts) : mktime(&parts);
    *realtime_ns = (uint64_t)seconds * SECOND_NS;
    return seconds >= 0 && parts.tm_mday == day;
}

bool moment_parse(const char *text, struct moment *moment)
{
    struct tm parts = {0};
    double amount;
    *moment = (struct moment){.kind = MOMENT_SPAN, .text = text};
    bool is_bare = quantity_parse(text, UNIT_NONE, &amount);
    if (is_bare || quantity_parse(text, UNIT_NS, &amount)) {
        amount *= is_bare ? (double)SECOND_NS : 1;
        moment->ns = amount < 0x1p63 ? (uint64_t)(amount + 0.5) : ABSENT;
        return moment->ns != ABSENT;
    }
    const char *end = parse_time_of_day(text, &parts);
    moment->kind = end ? MOMENT_TIME_OF_DAY : MOMENT_DATE;
    moment->ns =
        (uint64_t)(parts.tm_hour * HOUR_S + parts.tm_min * MINUTE_S + parts.tm_sec) * SECOND_NS;
    return end ? !*end : parse_date(text, &moment->ns);
}

/* The time of day on the day that lies `days` after that of `realtime_ns`. */
static uint64_t on_day(const struct moment *moment, uint64_t realtime_ns, int days)
{
    struct tm parts;
    int seconds = (int)(moment->ns / SECOND_NS);
    tzset();
    localtime_r(&(time_t){(time_t)(realtime_ns / SECOND_NS)}, &parts);
    parts.tm_mday += days;
    parts.tm_hour = seconds / HOUR_S;
    parts.tm_min = seconds % HOUR_S / MINUTE_S;
    parts.tm_sec = seconds % MINUTE_S;
    parts.tm_isdst = -1;
    time_t found = mktime(&parts);
    return found < 0 ? 0 : (uint64_t)found * SECOND_NS;
}

void moment_choose_within(struct moment *moment, uint64_t first_ns, uint64_t last_ns)
{
    if (moment->kind != MOMENT_TIME_OF_DAY)
        return;
    int days = on_day(moment, last_ns, 0) > last_ns ? -1 : 0;
    uint64_t before_ns = on_day(moment, last_ns, days),
             after_ns = on_day(moment, last_ns, days + 1);
    moment->ns = excess_of(first_ns, before_ns) <= after_ns - last_ns ? before_ns : after_ns;
    moment->kind = MOMENT_DATE;
}

void moment_choose_after(struct moment *moment, uint64_t earlier_ns)
{
    if (moment->kind != MOMENT_TIME_OF_DAY)
        return;
    moment->ns = on_day(moment, earlier_ns, on_day(moment, earlier_ns, 0) <= earlier_ns);
    moment->kind = MOMENT_DATE;
}
