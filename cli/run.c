/* graphtap run */
#include "cli/run/child.h"
#include "cli/run/launch.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "engine/base/escape.h"
#include "engine/base/options.h"
#include "engine/base/scope.h"
#include "engine/output/formats.h"

enum { LINE_WIDTH = 100 };

static const char help[] = "usage: graphtap run [-p PROFILE] [-o DIR] -- COMMAND...\n"
                           "\n"
                           "Profiles the command and its children, with a daemon of its own. Each "
                           "process that ran a graph\n"
                           "gets DIR/PROGRAM-PID/. The exit status is the command's.\n"
                           "\n"
                           "  -p, --profile PROFILE  a file or a built-in name; default: default\n"
                           "  -o, --output DIR       default: graphtap-out\n"
                           "\n"
                           "example:\n"
                           "  graphtap run -o out -- llama-bench -m model.gguf -p 64 -n 16\n";

static void write_paths(FILE *out, const char *folder, const char *names)
{
    AUTO_FREE char *list = heap_text(names);
    size_t width = LINE_WIDTH;
    fputs("\n  dumps in ", out);
    escape_write(out, folder, ESCAPE_PLAIN);
    fputs("/:", out);
    for (char *rest = list, *name; *(name = strsep(&rest, "\n"));) {
        bool wraps = width + 1 + strlen(name) > LINE_WIDTH;
        fputs(wraps ? "\n    " : " ", out);
        escape_write(out, name, ESCAPE_PLAIN);
        width = (wraps ? 4 : width + 1) + strlen(name);
    }
    fputc('\n', out);
}

static void describe(FILE *out, const char *folder, const struct analysis *analysis,
                     const char *names)
{
    summary_write_brief(out, analysis, terminal_style(stderr, false).in_colour);
    if (strstr(names, ".gtap\n"))
        fputs("\n  `graphtap report` says more, and `graphtap dump -f html` makes one page of it.",
              out);
    write_paths(out, folder, names);
}

int verb_run(int argc, char **argv)
{
    static const struct option options[] = {{"profile", required_argument, NULL, 'p'},
                                            {"output", required_argument, NULL, 'o'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct launch launch = {"default", "graphtap-out", .describe = describe, .report = stderr};
    for (int option;
         (option = options_next(argc, argv, "+:p:o:h", options, "graphtap run")) != -1;) {
        if (option == 'p')
            launch.profile = optarg;
        else if (option == 'o')
            launch.output = optarg;
        else
            return option == 'h' ? fputs(help, stdout) < 0 : EXIT_USAGE;
    }
    if (optind == argc)
        return options_misuse("graphtap run", "no command was given");
    launch.argv = argv + optind;
    terminal_prepare_progress();
    int failure = launch_run(&launch);
    return failure ? failure : child_mimic(launch.wait_status);
}
