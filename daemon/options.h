/* Command lines, for the daemon and the CLI. Wrong usage gets one line and EXIT_USAGE. */
#pragma once

#include <getopt.h>

enum { EXIT_USAGE = 2 };

/* getopt_long() that explains a wrong option itself, and then returns '?'. `letters` has a ':' at
 * its start. `command` is what the user should ask for --help. */
int options_next(int argc, char **argv, const char *letters, const struct option *options,
                 const char *command);

__attribute__((format(printf, 2, 3))) int options_misuse(const char *command, const char *format,
                                                         ...);
