/* graphtap report */
#include "cli/locate.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "engine/base/log.h"
#include "engine/base/options.h"
#include "engine/base/scope.h"
#include "engine/capture/reader.h"
#include "engine/output/report/report_formats.h"

enum { ROW_DEPTH = 4 };

static const char command[] = "graphtap report";

static const char help[] =
    "usage: graphtap report CAPTURE [--all | --json]\n"
    "\n"
    "Says why a program is slow: the findings first, then where its time and memory go, what its\n"
    "threads and devices do, and how far the capture can be trusted. CAPTURE is a .gtap file, or\n"
    "the folder that holds one.\n"
    "\n"
    "  -a, --all   also the tables by shape, layer and block, and longer lists\n"
    "      --json  everything, for programs\n"
    "\n"
    "example:\n"
    "  graphtap report out/llama-bench-4711\n";

static int report_on(const char *argument, bool in_full, bool as_json)
{
    AUTO(model_release) struct model *model = locate_and_load(argument, NULL);
    if (!model)
        return 1;
    AUTO(report_fini) struct report report = report_new(model);
    int result = report_add_times(&report);
    if (result < 0) {
        log_line("%s: %s", model->path, capture_error_text(result));
        return 1;
    }
    if (!as_json) {
        report_write_text((struct page){stdout, terminal_has_colour(stdout), in_full}, &report);
        return 0;
    }
    struct json json = {stdout, .broken_depth = ROW_DEPTH};
    json_open(&json, NULL, '{');
    report_write_json(&json, &report);
    report_write_json_times(&json, &report, SIZE_MAX);
    json_close(&json, '}');
    return 0;
}

int verb_report(int argc, char **argv)
{
    static const struct option options[] = {{"all", no_argument, NULL, 'a'},
                                            {"json", no_argument, NULL, 'J'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    bool in_full = false, as_json = false;
    for (int option; (option = options_next(argc, argv, ":ah", options, command)) != -1;) {
        if (option == 'a')
            in_full = true;
        else if (option == 'J')
            as_json = true;
        else
            return option == 'h' ? fputs(help, stdout) < 0 : EXIT_USAGE;
    }
    if (optind == argc)
        return options_misuse(command, "no capture was given");
    if (optind + 1 < argc)
        return options_misuse(command, "one capture at a time, but \"%s\" is a second",
                              argv[optind + 1]);
    return report_on(argv[optind], in_full, as_json);
}
