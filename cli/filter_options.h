/* The options by which report, diff and dump select runs. */
#pragma once

#include "engine/analysis/filter.h"
#include "engine/base/options.h"

enum { OPTION_FROM = 256, OPTION_TO, OPTION_PHASE, OPTION_GRAPH, OPTION_SKIP_RUNS };

/* For a verb's table of options, and for its help. */
// clang-format off
#define FILTER_OPTIONS \
    {"from", required_argument, NULL, OPTION_FROM}, {"to", required_argument, NULL, OPTION_TO}, \
    {"phase", required_argument, NULL, OPTION_PHASE}, {"graph", required_argument, NULL, OPTION_GRAPH}, \
    {"skip-runs", required_argument, NULL, OPTION_SKIP_RUNS}
// clang-format on
#define FILTER_HELP                                                                             \
    "filters:\n"                                                                                \
    "      --from TIME    only runs that start at or after this time: 90s or 1.5m from the "    \
    "start\n"                                                                                   \
    "                     of the process, or a local time, such as 03:00 or 2026-12-28T03:00\n" \
    "      --to TIME      only runs that start before this time\n"                              \
    "      --phase P      only runs of this phase, such as prefill or decode\n"                 \
    "      --graph N      only runs of this graph\n"                                            \
    "      --skip-runs N  leave out the first N runs of each graph\n"

/* False if the option is no filter, or after saying what is wrong with its value. */
bool filter_option_take(const char *command, int option, struct filter *filter);
