/* graphtap check */
#include "cli/verbs.h"
#include "engine/base/escape.h"
#include "engine/base/options.h"
#include "engine/base/scope.h"
#include "engine/profile/profile.h"

#include <string.h>

static const char help[] =
    "usage: graphtap check [--print] PROFILE...\n"
    "       graphtap check --list | --schema\n"
    "\n"
    "Reports each mistake in a profile as file:line:column and its cause.\n"
    "PROFILE is a file or a built-in name.\n"
    "\n"
    "      --print   show a valid profile with what it extends and every default filled in\n"
    "      --list    list the built-in profiles\n"
    "      --schema  print a JSON Schema of profiles, for editors\n"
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

/* Each begins with a comment that says what it is for. */
static void list_builtins(void)
{
    for (const struct builtin_profile *builtin = builtin_profiles; builtin->name; builtin++) {
        const char *purpose = builtin->text + strlen("# ");
        printf("%-12s%.*s\n", builtin->name, (int)strcspn(purpose, "\n"), purpose);
    }
}

int verb_check(int argc, char **argv)
{
    static const struct option options[] = {{"print", no_argument, NULL, 'P'},
                                            {"list", no_argument, NULL, 'L'},
                                            {"schema", no_argument, NULL, 'S'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    bool prints = false, valid = true;
    for (int option; (option = options_next(argc, argv, ":h", options, "graphtap check")) != -1;) {
        if (option == 'L')
            list_builtins();
        if (option == 'S')
            profile_write_schema(stdout);
        if (option == 'L' || option == 'S')
            return 0;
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
