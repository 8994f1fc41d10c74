/* graphtap: finds the verb. */
#include "cli/verbs.h"
#include "engine/base/heap.h"
#include "engine/base/log.h"
#include "engine/base/options.h"
#include "engine/base/scope.h"
#include "engine/profile/spelling.h"

#include <fcntl.h>
#include <string.h>

static const struct verb {
    const char *name;
    int (*run)(int argc, char **argv);
} verbs[] = {
    {"run", verb_run},       {"report", verb_report},     {"diff", verb_diff},
    {"dump", verb_dump},     {"check", verb_check},       {"doctor", verb_doctor},
    {"status", verb_status}, {"top", verb_top},           {"start", verb_start},
    {"stop", verb_stop},     {"snapshot", verb_snapshot}, {"get", verb_get},
};

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        fputs(command_graphtap.help, stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
        strcmp(argv[1], "help") == 0) {
        fputs(command_graphtap.help, stdout);
        return 0;
    }
    if (strcmp(argv[1], "--version") == 0)
        return puts("graphtap " GRAPHTAP_VERSION) < 0;

    const char *names[COUNT_OF(verbs) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        names[i] = verbs[i].name;
        if (strcmp(argv[1], verbs[i].name) == 0)
            return verbs[i].run(argc - 1, argv + 1);
    }
    AUTO_FREE char *advice = spelling_advice(argv[1], names);
    log_line("unknown verb \"%s\"; %s", argv[1], advice);
    return EXIT_USAGE;
}

/* So that no file of ours takes the place of a closed stream. A command finds it closed again. */
static void fill_closed_streams(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    scope_close(&fd);
}

int main(int argc, char **argv)
{
    fill_closed_streams();
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        log_line("cannot write to standard output: %s", strerror(errno));
        return 1;
    }
    return status;
}
