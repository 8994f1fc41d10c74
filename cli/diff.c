/* graphtap diff */
#include "cli/answer_options.h"
#include "cli/filter_options.h"
#include "cli/locate.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "engine/base/log.h"
#include "engine/output/files.h"
#include "engine/output/report/report_text.h"

#include <math.h>

enum { EXIT_SLOWER = 3, EXIT_CANNOT_TELL = 4, CHANGE_DEPTH = 2, CAPTURES_MAX = 16 };

static const char command[] = "graphtap diff";

struct request {
    struct answer_options options;
    struct filter filter; /* It applies to all captures. */
    double limit_percent; /* NaN for none */
    bool wants_page;
    const char *output;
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
            log_line("cannot apply --fail-above: the captures have no timed graph in common");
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

static int write_page(struct diff *diff, const struct analysis *after, const char *path)
{
    static const char text[] = "dumps: [{format: html}]";
    AUTO(profile_release) struct profile *profile = NULL;
    if (profile_load_text("the command line", text, strlen(text), stderr, &profile) < 0)
        return -EINVAL;
    struct dump_job job = {.analysis = after,
                           .totals = after->totals,
                           .dump = profile_dump_at(profile, 0),
                           .diff = diff};
    return path && strcmp(path, "-") != 0 ? dump_to_file(&job, path) : html_write(stdout, &job);
}

static int answer(struct diffs diffs, const struct analysis *after, const struct request *request)
{
    AUTO(row_fini) struct row data = diff_answer_of(&diffs);
    if (request->wants_page) {
        if (write_page(diffs.items, after, request->output) < 0)
            return 1;
    } else if (answer_is_for_people(&request->options)) {
        diff_write_text(terminal_style(stdout, request->options.in_full), diffs, &data);
    } else if (answer_write_data(&data, &request->options, CHANGE_DEPTH)) {
        return EXIT_USAGE;
    }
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
        analysis_need(analyses[opened++],
                      NEEDS_SAMPLES | (request->wants_page ? NEEDS_PAGE : NEEDS_COURSES));
    while (opened == count && read < count &&
           analysis_run(analyses[read], request->filter, NULL) == 0)
        read++;
    for (; read == count && diffs.count + 1 < count; diffs.count++)
        each[diffs.count] = diff_of(analyses[0], analyses[diffs.count + 1]);
    int status = diffs.count ? answer(diffs, analyses[1], request) : 1;
    EACH_ITEM (diff, diffs)
        diff_fini(diff);
    while (opened)
        analysis_free(analyses[--opened]);
    return status;
}

static bool take_option(int option, struct request *request)
{
    switch (option) {
    case OPTION_FAIL_ABOVE:
        return percent_option(&request->limit_percent);
    case OPTION_OUTPUT:
        return (request->output = optarg);
    case OPTION_FORMAT:
        if (!(request->wants_page = strcasecmp(optarg, "html") == 0))
            options_misuse(command, "the only format is html, not \"%s\"", optarg);
        return request->wants_page;
    default:
        return answer_option_take(option, &request->options) ||
               filter_option_take(command, option, &request->filter);
    }
}

int verb_diff(int argc, char **argv)
{
    struct request request = {.filter = FILTER_NONE, .limit_percent = NAN};
    for (int option; (option = options_next(argc, argv, &command_diff)) != -1;) {
        if (!take_option(option, &request))
            return options_stop(&command_diff, option);
    }
    if (argc - optind < SIDES || argc - optind > CAPTURES_MAX)
        return options_misuse(command, "it takes two captures, or up to %d, not %d", CAPTURES_MAX,
                              argc - optind);
    if (request.output && !request.wants_page)
        return options_misuse(command, "--output is for the page of -f html");
    if (request.wants_page && (argc - optind > SIDES || !answer_is_for_people(&request.options)))
        return options_misuse(command, "a page is for two captures, and not with --json or --csv");
    return compare(argv + optind, (size_t)(argc - optind), &request);
}
