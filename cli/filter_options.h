/* The options by which report, diff and dump select runs. */
#pragma once

#include "engine/analysis/filter.h"
#include "engine/base/options.h"

/* False if the option is no filter, or after saying what is wrong with its value. */
bool filter_option_take(const char *command, int option, struct filter *filter);
