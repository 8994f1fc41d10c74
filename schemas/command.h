/* A program or a verb of schemas/commands.yaml. */
#pragma once

#include <getopt.h>

struct command_line {
    const char *name; /* "graphtap run" */
    const char *help;
    const char *letters; /* These two are for getopt_long(). */
    const struct option *options;
};
