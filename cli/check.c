/* graphtap check */
#include "cli/verbs.h"
#include "daemon/escape.h"
#include "daemon/options.h"
#include "daemon/profile/profile.h"
#include "daemon/scope.h"

static const char help[] = "usage: graphtap check [--print] PROFILE...\n"
                           "\n"
                           "Reports each mistake in a profile as file:line:column and its cause.\n"
                           "PROFILE is a file or a built-in name.\n"
                           "\n"
                           "      --print  show a valid profile with every default filled in\n"
                           "\n"
                           "example:\n"
                           "  graphtap check --print default > mine.yaml\n";

static bool check(const char *name_or_path, bool prints)
{
    AUTO(profile_release) struct profile *profile = NULL;
    if (profile_load(name_or_path, stderr, &profile) < 0)
        return false;
    if (prints) {
        AUTO_FREE char *text = profile_print(profile);
        fputs(text, stdout);
    } else {
        escape_write(stdout, name_or_path, ESCAPE_PLAIN);
        puts(": ok");
    }
    return true;
}

int verb_check(int argc, char **argv)
{
    static const struct option options[] = {
        {"print", no_argument, NULL, 'P'}, {"help", no_argument, NULL, 'h'}, {0}};
    bool prints = false, valid = true;
    for (int option; (option = options_next(argc, argv, ":h", options, "graphtap check")) != -1;) {
        if (option != 'P')
            return option == 'h' ? fputs(help, stdout) < 0 : EXIT_USAGE;
        prints = true;
    }
    if (optind == argc)
        return options_misuse("graphtap check", "no profile was given");
    for (int i = optind; i < argc; i++)
        valid &= check(argv[i], prints);
    return !valid;
}
