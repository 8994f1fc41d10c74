#include "daemon/options.h"

#include "daemon/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int options_next(int argc, char **argv, const char *letters, const struct option *options,
                 const char *command)
{
    int option = getopt_long(argc, argv, letters, options, NULL);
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
