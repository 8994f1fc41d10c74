#include "engine/base/units.h"

#include "engine/base/clocks.h"

#include <inttypes.h>
#include <stdio.h>

/* `units` ends with NULL. The first has no fractions. */
static struct shown scaled(uint64_t amount, double step, const char *const *units)
{
    struct shown shown;
    double value = (double)amount;
    const char *const *unit = units;
    for (; value >= step - 0.05 && unit[1]; unit++)
        value /= step;
    snprintf(shown.text, sizeof shown.text, "%.*f %s", unit != units, value, *unit);
    return shown;
}

struct shown show_bytes(uint64_t bytes)
{
    return scaled(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", NULL});
}

struct shown show_time(uint64_t time_ns)
{
    return scaled(time_ns, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

struct shown show_share(double percent)
{
    struct shown shown = {"under 0.01%"};
    int digits = percent >= 9.95 || percent == 0 ? 0 : percent >= 0.095 ? 1 : 2;
    if (percent <= 0 || percent >= 0.01)
        snprintf(shown.text, sizeof shown.text, "%.*f%%", digits, percent);
    return shown;
}

struct shown show_utc(uint64_t realtime_ns)
{
    struct shown shown;
    struct tm parts;
    gmtime_r(&(time_t){(time_t)(realtime_ns / SECOND_NS)}, &parts);
    strftime(shown.text, sizeof shown.text, "%FT%TZ", &parts);
    return shown;
}

struct shown show_local_time(uint64_t realtime_ns)
{
    struct shown shown;
    struct tm parts;
    tzset();
    localtime_r(&(time_t){(time_t)(realtime_ns / SECOND_NS)}, &parts);
    strftime(shown.text, sizeof shown.text, "%FT%T", &parts);
    return shown;
}

struct shown show_count(uint64_t count, const char *noun)
{
    struct shown shown;
    snprintf(shown.text, sizeof shown.text, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
    return shown;
}
