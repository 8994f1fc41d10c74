/* graphtap diff */
#include "cli/answer_options.h"
#include "cli/filter_options.h"
#include "cli/locate.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "engine/base/log.h"
#include "engine/output/report/report_text.h"

#include <math.h>

enum { EXIT_SLOWER = 3, CHANGE_DEPTH = 2 };

static const char command[] = "graphtap diff";

static const char help[] =
    "usage: graphtap diff BEFORE AFTER [--all | --json | --csv TABLE] [--fail-above PERCENT] "
    "[FILTER...]\n"
    "\n"
    "Matches the nodes of two captures, and lists what was added, removed, moved, resized, "
    "retyped,\n"
    "slower or faster, the greatest effect first. Changes within the noise are left out.\n"
    "\n"
    "  -a, --all                 every change, not only the first 20\n"
    "      --json                everything, for programs\n"
    "      --csv TABLE           changes or comparisons\n"
    "      --fail-above PERCENT  exit with 3 if the runs are slower by more than this\n"
    "\n" FILTER_HELP "\n"
    "example:\n"
    "  graphtap diff main/llama-bench-4711 branch/llama-bench-4802 --fail-above 10\n";

struct request {
    struct answer_options options;
    struct filter filter; /* It applies to both captures. */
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
    AUTO(analysis_release)
    struct analysis *before = locate_and_open(arguments[BEFORE], &request->filter),
                    *after = before ? locate_and_open(arguments[AFTER], &request->filter) : NULL;
    if (!after)
        return 1;
    analysis_need(before, NEEDS_SAMPLES);
    analysis_need(after, NEEDS_SAMPLES);
    if (analysis_run(before, request->filter, NULL) < 0 ||
        analysis_run(after, request->filter, NULL) < 0)
        return 1;
    AUTO(diff_fini) struct diff diff = diff_of(before, after);
    AUTO(row_fini) struct row answer = diff_answer_of(&diff);
    if (answer_is_for_people(&request->options))
        diff_write_text(terminal_style(stdout, request->options.in_full), &diff, &answer);
    else if (answer_write_data(&answer, &request->options, CHANGE_DEPTH))
        return EXIT_USAGE;
    return gate(&diff, request->limit_percent);
}

int verb_diff(int argc, char **argv)
{
    static const struct option known[] = {ANSWER_OPTIONS,
                                          FILTER_OPTIONS,
                                          {"fail-above", required_argument, NULL, 'F'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    struct request request = {.filter = FILTER_NONE, .limit_percent = NAN};
    for (int option; (option = options_next(argc, argv, ":ah", known, command)) != -1;) {
        if (option == 'F' ? !percent_option(&request.limit_percent)
                          : !answer_option_take(option, &request.options) &&
                                !filter_option_take(command, option, &request.filter))
            return option == 'h' ? fputs(help, stdout) < 0 : EXIT_USAGE;
    }
    if (argc - optind != SIDES)
        return options_misuse(command, "it takes two captures, not %d", argc - optind);
    return compare(argv + optind, &request);
}
