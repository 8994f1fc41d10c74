/* Command lines, for the daemon and the CLI. Wrong usage gets one line and EXIT_USAGE. */
#pragma once

#include "schemas/fields.h"

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

enum { EXIT_USAGE = 2 };

/* getopt_long() that explains a wrong option itself, and then returns '?'. `letters` has a ':' at
 * its start. `command` is what the user should ask for --help. */
int options_next(int argc, char **argv, const char *letters, const struct option *options,
                 const char *command);

__attribute__((format(printf, 2, 3))) int options_misuse(const char *command, const char *format,
                                                         ...);

/* Both read `optarg` as more than nothing, or explain what is wrong with it. */
bool options_quantity(const char *command, const char *option, enum unit unit, uint64_t *out);
bool options_seconds(const char *command, const char *option, uint64_t *out_ns);
