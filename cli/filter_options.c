#include "cli/filter_options.h"

#include <ctype.h>

static bool take_number(const char *command, const char *option, const char *what, uint64_t *number)
{
    char *end;
    *number = strtoull(optarg, &end, 10);
    if (isdigit((unsigned char)*optarg) && !*end && *number != ABSENT)
        return true;
    options_misuse(command, "%s needs %s, not \"%s\"", option, what, optarg);
    return false;
}

/* Of two times of day, the earlier one can be on the next day. */
static bool take_moment(const char *command, const char *option, const struct filter *filter,
                        struct moment *moment)
{
    const struct moment *from = &filter->from, *to = &filter->to;
    if (!moment_parse(optarg, moment))
        options_misuse(command,
                       "%s needs a span such as 90s or 1.5m, or a time such as 03:00 or "
                       "2026-12-28T03:00, not \"%s\"",
                       option, optarg);
    else if (from->kind == to->kind && from->kind != MOMENT_TIME_OF_DAY && from->ns >= to->ns)
        options_misuse(command, "--from %s is not before --to %s", from->text, to->text);
    else
        return true;
    return false;
}

bool filter_option_take(const char *command, int option, struct filter *filter)
{
    switch (option) {
    case OPTION_FROM:
        return take_moment(command, "--from", filter, &filter->from);
    case OPTION_TO:
        return take_moment(command, "--to", filter, &filter->to);
    case OPTION_PHASE:
        filter->phase = optarg;
        return true;
    case OPTION_GRAPH:
        return take_number(command, "--graph", "a graph's number", &filter->graph);
    case OPTION_SKIP_RUNS:
        return take_number(command, "--skip-runs", "a number of runs", &filter->skip_runs);
    default:
        return false;
    }
}
