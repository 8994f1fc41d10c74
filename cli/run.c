/* graphtap run */
#include "cli/run/child.h"
#include "cli/run/launch.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "engine/base/escape.h"
#include "engine/base/options.h"
#include "engine/base/scope.h"
#include "engine/output/report/report_text.h"

/* All that it prints at the end, with the blank line before. docs/commands.md repeats it. */
enum { LINES_MAX = 12 };

/* So that a shell takes it as one word. */
static void write_path(FILE *out, const char *path)
{
    AUTO_FREE char *text = escape_plain(path);
    bool is_plain = !text[strspn(
        text, "+,-./0123456789:@ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz")];
    fputs(is_plain ? "" : "'", out);
    for (const char *at = text; *at; at++)
        fprintf(out, "%s%c", *at == '\'' ? "'\\'" : "", *at);
    fputs(is_plain ? "" : "'", out);
}

static void describe(FILE *out, const char *folder, const struct analysis *analysis,
                     const char *names)
{
    struct text_style style = terminal_style(stderr, false);
    style.out = out;
    style.height = LINES_MAX - 2;
    report_write_brief(style, analysis);
    fputs(strstr(names, ".gtap\n") ? "Next: graphtap report " : "The dumps are in ", out);
    write_path(out, folder);
    fputc('\n', out);
}

int verb_run(int argc, char **argv)
{
    struct launch launch = {"default", "graphtap-out", .describe = describe, .report = stderr,
                            .lines_max = LINES_MAX};
    for (int option; (option = options_next(argc, argv, &command_run)) != -1;) {
        if (option == OPTION_PROFILE)
            launch.profile = optarg;
        else if (option == OPTION_OUTPUT)
            launch.output = optarg;
        else
            return options_stop(&command_run, option);
    }
    if (optind == argc)
        return options_misuse("graphtap run", "no command was given");
    launch.argv = argv + optind;
    terminal_prepare_progress();
    int failure = launch_run(&launch);
    return failure ? failure : child_mimic(launch.wait_status);
}
