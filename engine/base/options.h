/* Command lines, for the daemon and the CLI. Wrong usage gets one line and EXIT_USAGE. */
#pragma once

#include "schemas/commands.h"
#include "schemas/fields.h"

#include <stdbool.h>
#include <stdint.h>

enum { EXIT_USAGE = 2 };

/* getopt_long() that explains a wrong option itself, and then returns '?'. */
int options_next(int argc, char **argv, const struct command_line *line);
/* For an option that the caller has not taken: prints the help if that was asked for, and returns
 * the exit status. */
int options_stop(const struct command_line *command, int option);

/* Here and below, `command` is what the user should ask for --help. */
__attribute__((format(printf, 2, 3))) int options_misuse(const char *command, const char *format,
                                                         ...);

/* Both read `optarg` as more than nothing, or explain what is wrong with it. */
bool options_quantity(const char *command, const char *option, enum unit unit, uint64_t *out);
bool options_seconds(const char *command, const char *option, uint64_t *out_ns);
