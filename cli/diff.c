/* graphtap diff */
#include "cli/answer_options.h"
#include "cli/filter_options.h"
#include "cli/locate.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "engine/base/log.h"
#include "engine/output/report/report_text.h"

#include <math.h>

enum { EXIT_SLOWER = 3, EXIT_CANNOT_TELL = 4, CHANGE_DEPTH = 2, CAPTURES_MAX = 16 };

static const char command[] = "graphtap diff";

static const char help[] =
    "usage: graphtap diff BEFORE AFTER [MORE...] [--all | --json | --csv TABLE] [--fail-above "
    "PERCENT] [FILTER...]\n"
    "\n"
    "Says for each phase whether it is slower or faster, and what differs between the set-ups. "
    "Then it\n"
    "lists the nodes that were added, removed, moved, resized, retyped, slower or faster, the "
    "greatest\n"
    "effect first. Changes within the noise are left out. Several captures are each held against "
    "the\n"
    "first, in one table.\n"
    "\n"
    "  -a, --all                 every change, not only the first 20\n"
    "      --json                everything, for programs\n"
    "      --csv TABLE           phases, differences, changes or comparisons\n"
    "      --fail-above PERCENT  exit with 3 if a phase is slower by more than this, and with 4 "
    "if\n"
    "                            one reads so but cannot be told from noise\n"
    "\n" FILTER_HELP "\n"
    "example:\n"
    "  graphtap diff main/llama-bench-4711 branch/llama-bench-4802 --fail-above 10\n";

struct request {
    struct answer_options options;
    struct filter filter; /* It applies to all captures. */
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

/* The one with that verdict that is furthest above the limit; or NULL. */
static const struct phase_change *worst_of(struct diffs diffs, bool is_certain,
                                           double limit_percent)
{
    const struct phase_change *worst = NULL;
    EACH_ITEM (diff, diffs)
        EACH_ITEM (phase, diff->phases)
            if ((phase->verdict == VERDICT_SLOWER) == is_certain &&
                100 * phase->change > limit_percent && (!worst || phase->change > worst->change))
                worst = phase;
    return worst;
}

/* A gate that has nothing to compare must not pass. */
static int gate(struct diffs diffs, double limit_percent)
{
    const struct phase_change *slower = worst_of(diffs, true, limit_percent),
                              *doubtful = worst_of(diffs, false, limit_percent);
    fflush(stdout);
    if (slower) {
        log_line("%s is slower by %.1f%%, which is above the limit of %g%%", slower->phase,
                 100 * slower->change, limit_percent);
        return EXIT_SLOWER;
    }
    EACH_ITEM (diff, diffs) {
        if (!diff->phases.count) {
            log_line(
                "nothing to hold against the limit: the captures have no timed graph in common");
            return 1;
        }
    }
    if (doubtful)
        log_line("%s reads %.1f%% slower, which is above the limit of %g%% but cannot be told from "
                 "noise; capture more runs of it "
                 "(llama-bench: -r), use a quieter machine, or choose another phase with --phase",
                 doubtful->phase, 100 * doubtful->change, limit_percent);
    return doubtful ? EXIT_CANNOT_TELL : 0;
}

static int answer(struct diffs diffs, const struct request *request)
{
    AUTO(row_fini) struct row data = diff_answer_of(&diffs);
    if (answer_is_for_people(&request->options))
        diff_write_text(terminal_style(stdout, request->options.in_full), diffs, &data);
    else if (answer_write_data(&data, &request->options, CHANGE_DEPTH))
        return EXIT_USAGE;
    return isnan(request->limit_percent) ? 0 : gate(diffs, request->limit_percent);
}

static int compare(char *const *arguments, size_t count, const struct request *request)
{
    struct analysis *analyses[CAPTURES_MAX] = {0};
    struct diff each[CAPTURES_MAX];
    struct diffs diffs = {.items = each};
    size_t opened = 0, read = 0;
    while (opened < count &&
           (analyses[opened] = locate_and_open(arguments[opened], &request->filter)))
        analysis_need(analyses[opened++], NEEDS_SAMPLES | NEEDS_COURSES);
    while (opened == count && read < count &&
           analysis_run(analyses[read], request->filter, NULL) == 0)
        read++;
    for (; read == count && diffs.count + 1 < count; diffs.count++)
        each[diffs.count] = diff_of(analyses[0], analyses[diffs.count + 1]);
    int status = diffs.count ? answer(diffs, request) : 1;
    EACH_ITEM (diff, diffs)
        diff_fini(diff);
    while (opened)
        analysis_free(analyses[--opened]);
    return status;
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
    if (argc - optind < SIDES || argc - optind > CAPTURES_MAX)
        return options_misuse(command, "it takes two captures, or up to %d, not %d", CAPTURES_MAX,
                              argc - optind);
    return compare(argv + optind, (size_t)(argc - optind), &request);
}
