/* graphtap diff */
#include "cli/locate.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "engine/base/log.h"
#include "engine/base/options.h"
#include "engine/base/scope.h"
#include "engine/capture/reader.h"
#include "engine/output/report/report_formats.h"

#include <math.h>

enum { EXIT_SLOWER = 3, CHANGE_DEPTH = 2 };

static const char command[] = "graphtap diff";

static const char help[] =
    "usage: graphtap diff BEFORE AFTER [--all | --json] [--fail-above PERCENT]\n"
    "\n"
    "Matches the nodes of two captures, and lists what was added, removed, moved, resized, "
    "retyped,\n"
    "slower or faster, the greatest effect first. Changes within the noise are left out.\n"
    "\n"
    "  -a, --all                 every change, not only the first 20\n"
    "      --json                everything, for programs\n"
    "      --fail-above PERCENT  exit with 3 if the runs are slower by more than this\n"
    "\n"
    "example:\n"
    "  graphtap diff main/llama-bench-4711 branch/llama-bench-4802 --fail-above 10\n";

struct request {
    bool in_full, as_json;
    double limit_percent; /* NaN for none */
};

static bool percent_option(double *percent)
{
    char *end;
    *percent = strtod(optarg, &end);
    if (end != optarg && (!*end || strcmp(end, "%") == 0) && isfinite(*percent) && *percent >= 0)
        return true;
    options_misuse(command, "--fail-above needs a percentage, such as 10, not \"%s\"", optarg);
    return false;
}

/* A gate that has nothing to compare must not pass. */
static int gate(const struct diff *diff, double limit_percent)
{
    if (isnan(limit_percent) || (diff->has_pairs && diff->slower_percent <= limit_percent))
        return 0;
    fflush(stdout);
    if (diff->has_pairs)
        log_line("slower by %.1f%%, which is above the limit of %g%%", diff->slower_percent,
                 limit_percent);
    else
        log_line("nothing to hold against the limit: the captures have no timed graph in common");
    return diff->has_pairs ? EXIT_SLOWER : 1;
}

static int compare(char *const *arguments, const struct request *request)
{
    AUTO(model_release) struct model *before = locate_and_load(arguments[BEFORE], NULL);
    AUTO(model_release)
    struct model *after = before ? locate_and_load(arguments[AFTER], NULL) : NULL;
    if (!after)
        return 1;
    AUTO(diff_fini) struct diff diff = {0};
    int result = diff_make(before, after, &diff);
    if (result < 0) {
        log_line("cannot replay the captures: %s", capture_error_text(result));
        return 1;
    }
    if (request->as_json) {
        struct json json = {stdout, .broken_depth = CHANGE_DEPTH};
        json_open(&json, NULL, '{');
        diff_write_json(&json, &diff);
        json_close(&json, '}');
    } else {
        diff_write_text((struct page){stdout, terminal_has_colour(stdout), request->in_full},
                        &diff);
    }
    return gate(&diff, request->limit_percent);
}

int verb_diff(int argc, char **argv)
{
    static const struct option options[] = {{"all", no_argument, NULL, 'a'},
                                            {"json", no_argument, NULL, 'J'},
                                            {"fail-above", required_argument, NULL, 'F'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct request request = {.limit_percent = NAN};
    for (int option; (option = options_next(argc, argv, ":ah", options, command)) != -1;) {
        if (option == 'a')
            request.in_full = true;
        else if (option == 'J')
            request.as_json = true;
        else if (option != 'F' || !percent_option(&request.limit_percent))
            return option == 'h' ? fputs(help, stdout) < 0 : EXIT_USAGE;
    }
    if (argc - optind != SIDES)
        return options_misuse(command, "it takes two captures, not %d", argc - optind);
    return compare(argv + optind, &request);
}
