#include "engine/base/options.h"

#include "engine/base/log.h"
#include "engine/base/quantity.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int options_stop(const struct command_line *command, int option)
{
    return option == OPTION_HELP ? fputs(command->help, stdout) < 0 : EXIT_USAGE;
}

int options_next(int argc, char **argv, const struct command_line *line)
{
    const char *command = line->name;
    int option = getopt_long(argc, argv, line->letters, line->options, NULL);
    if (option == ':')
        options_misuse(command, "%s needs a value", argv[optind - 1]);
    else if (option == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
        options_misuse(command, "unknown option -%c", optopt);
    else if (option == '?')
        options_misuse(command, "unknown option %s", argv[optind - 1]);
    else if (option != -1 && optarg && !*optarg)
        options_misuse(command, "an option has an empty value");
    else
        return option;
    return '?';
}

int options_misuse(const char *command, const char *format, ...)
{
    char message[1024] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log_line("%s; see `%s --help`", message, command);
    return EXIT_USAGE;
}

static bool read_amount(const char *command, const char *option, enum unit unit, double scale,
                        const char *expected, uint64_t *out)
{
    double value = 0;
    if (quantity_parse(optarg, unit, &value) && value * scale >= 1 && value * scale < 0x1p63) {
        *out = (uint64_t)(value * scale);
        return true;
    }
    options_misuse(command, "%s needs %s, not \"%s\"", option, expected, optarg);
    return false;
}

bool options_quantity(const char *command, const char *option, enum unit unit, uint64_t *out)
{
    if (unit == UNIT_NS &&
        quantity_parse(optarg, UNIT_NONE, &(double){0})) /* nobody means nanoseconds */
        return options_seconds(command, option, out);
    return read_amount(command, option, unit, 1,
                       unit == UNIT_BYTES ? "a size, such as 2GiB"
                       : unit == UNIT_NS  ? "a time, such as 30d"
                                          : "a number above 0",
                       out);
}

bool options_seconds(const char *command, const char *option, uint64_t *out_ns)
{
    return read_amount(command, option, UNIT_NONE, 1e9, "a number of seconds", out_ns);
}
