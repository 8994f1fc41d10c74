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
    const char *name, *purpose;
    int (*run)(int argc, char **argv);
} verbs[] = {
    {"run", "profile a command", verb_run},
    {"report", "say why a captured program is slow", verb_report},
    {"diff", "say what changed between two captures", verb_diff},
    {"dump", "make a dump from a capture", verb_dump},
    {"check", "check a profile", verb_check},
    {"doctor", "say what can be seen here, or in a command", verb_doctor},
    {"status", "list the processes that the daemon knows", verb_status},
    {"top", "show a running process's heaviest nodes", verb_top},
    {"start", "begin a capture of a running process", verb_start},
    {"stop", "end it", verb_stop},
    {"snapshot", "write what a flight recorder holds", verb_snapshot},
    {"get", "fetch a process's captures from the daemon", verb_get},
};

static void write_help(FILE *out)
{
    fputs("usage: graphtap VERB [ARGUMENT...]\n\n"
          "Profiles the graphs that unmodified ggml and OpenCL programs run.\n\n",
          out);
    for (const struct verb *verb = verbs; verb < verbs + COUNT_OF(verbs); verb++)
        fprintf(out, "  %-9s %s\n", verb->name, verb->purpose);
    fputs(
        "\nEach verb has --help.\n\nexample:\n  graphtap run -o out -- llama-bench -m model.gguf\n",
        out);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        write_help(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
        strcmp(argv[1], "help") == 0) {
        write_help(stdout);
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
