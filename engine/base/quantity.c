#include "engine/base/quantity.h"

#include "engine/base/heap.h"
#include "engine/base/scope.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define KIB 1024.0

static const struct {
    const char *suffix;
    enum unit unit;
    double factor;
} suffixes[] = {
    {"B", UNIT_BYTES, 1},
    {"KiB", UNIT_BYTES, KIB},
    {"MiB", UNIT_BYTES, KIB *KIB},
    {"GiB", UNIT_BYTES, KIB *KIB *KIB},
    {"K", UNIT_BYTES, KIB},
    {"M", UNIT_BYTES, KIB *KIB},
    {"G", UNIT_BYTES, KIB *KIB *KIB},
    {"kB", UNIT_BYTES, 1e3},
    {"MB", UNIT_BYTES, 1e6},
    {"GB", UNIT_BYTES, 1e9},
    {"ns", UNIT_NS, 1},
    {"us", UNIT_NS, 1e3},
    {"µs", UNIT_NS, 1e3},
    {"ms", UNIT_NS, 1e6},
    {"s", UNIT_NS, 1e9},
    {"m", UNIT_NS, 60e9},
    {"min", UNIT_NS, 60e9},
    {"h", UNIT_NS, 3600e9},
    {"d", UNIT_NS, 86400e9},
    {"%", UNIT_PERCENT, 1},
};

bool quantity_parse(const char *text, enum unit unit, double *value)
{
    char digits[32];
    size_t count = 0;
    bool fraction = false;
    text += strspn(text, " ");
    text += *text == '+';
    if (!isdigit((unsigned char)*text))
        return false;
    for (; isdigit((unsigned char)*text) || *text == '_' || (*text == '.' && !fraction); text++) {
        if (count == sizeof digits - 1)
            return false;
        fraction |= *text == '.';
        if (*text != '_')
            digits[count++] = *text;
    }
    digits[count] = '\0';
    *value = strtod(digits, NULL);

    text += strspn(text, " ");
    size_t length = strcspn(text, " ");
    if (text[length + strspn(text + length, " ")])
        return false;
    for (size_t i = 0; length && i < COUNT_OF(suffixes); i++) {
        if (suffixes[i].unit == unit && strlen(suffixes[i].suffix) == length &&
            strncasecmp(suffixes[i].suffix, text, length) == 0) {
            *value *= suffixes[i].factor;
            return true;
        }
    }
    return !length;
}

bool bounds_parse(const char *text, enum unit unit, struct bounds *bounds)
{
    *bounds = (struct bounds){.low = -INFINITY, .high = INFINITY};
    if (*text == '>' || *text == '<') {
        bool included = text[1] == '=', above = *text == '>';
        *(above ? &bounds->low_excluded : &bounds->high_excluded) = !included;
        return quantity_parse(text + 1 + included, unit, above ? &bounds->low : &bounds->high);
    }
    AUTO_FREE char *low = heap_text(text);
    char *dots = strstr(low, "..");
    if (dots)
        *dots = '\0';
    return quantity_parse(low, unit, &bounds->low) &&
           quantity_parse(dots ? dots + 2 : low, unit, &bounds->high) &&
           bounds->low <= bounds->high;
}

bool bounds_contain(const struct bounds *bounds, double value)
{
    return (bounds->low_excluded ? value > bounds->low : value >= bounds->low) &&
           (bounds->high_excluded ? value < bounds->high : value <= bounds->high);
}
