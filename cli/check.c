/* graphtap check */
#include "cli/verbs.h"
#include "engine/base/escape.h"
#include "engine/base/options.h"
#include "engine/base/scope.h"
#include "engine/profile/profile.h"

#include <string.h>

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
    bool prints = false, valid = true;
    for (int option; (option = options_next(argc, argv, &command_check)) != -1;) {
        if (option == OPTION_LIST)
            list_builtins();
        if (option == OPTION_SCHEMA)
            profile_write_schema(stdout);
        if (option == OPTION_LIST || option == OPTION_SCHEMA)
            return 0;
        if (option != OPTION_PRINT)
            return options_stop(&command_check, option);
        prints = true;
    }
    if (optind == argc)
        return options_misuse("graphtap check", "no profile was given");
    for (int i = optind; i < argc; i++)
        valid &= check(argv[i], prints);
    return !valid;
}
