/* Numbers with units as people write them, and the tests that `select` makes of numbers. */
#pragma once

#include "schemas/fields.h"

#include <stdbool.h>

/* "64", "1_000", "8 MiB", "1.5ms", "5%". A suffix must belong to `unit`. */
bool quantity_parse(const char *text, enum unit unit, double *value);

struct bounds {
    double low, high;
    bool low_excluded, high_excluded;
};

/* "5", ">1ms", "<=4KiB" or "10..20". */
bool bounds_parse(const char *text, enum unit unit, struct bounds *bounds);
bool bounds_contain(const struct bounds *bounds, double value);
