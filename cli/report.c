/* graphtap report */
#include "cli/answer_options.h"
#include "cli/filter_options.h"
#include "cli/locate.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "engine/output/report/report_text.h"

enum { ROW_DEPTH = 4 };

static const char command[] = "graphtap report";

static int report_on(const char *argument, struct filter filter,
                     const struct answer_options *options, unsigned keys)
{
    AUTO(analysis_release) struct analysis *analysis = locate_and_open(argument, &filter);
    if (!analysis)
        return 1;
    analysis_need(analysis, NEEDS_FINDINGS | NEEDS_MINUTES);
    if (keys)
        analysis_need_groups(analysis, keys);
    if (analysis_run(analysis, filter, NULL) < 0)
        return 1;
    AUTO(answers_release)
    struct answers *answers = answers_new(analysis, options->in_full);
    if (!answer_is_for_people(options))
        return answer_write_data(&answers->data, options, ROW_DEPTH);
    report_write_text(terminal_style(stdout, options->in_full), answers);
    return 0;
}

static bool take_keys(unsigned *keys)
{
    AUTO_FREE char *list = heap_text(optarg);
    for (char *rest = list, *word; (word = strsep(&rest, ","));) {
        enum group_key key = 0;
        word += strspn(word, " ");
        while (key < KEY_COUNT && strcasecmp(word, group_key_names[key]) != 0)
            key++;
        if (key == KEY_COUNT) {
            options_misuse(
                command,
                "--by takes threads, tokens, kv_length, layer, kernel and site, not \"%s\"", word);
            return false;
        }
        *keys |= 1U << key;
    }
    return true;
}

int verb_report(int argc, char **argv)
{
    struct answer_options options = {0};
    struct filter filter = FILTER_NONE;
    unsigned keys = 0;
    for (int option; (option = options_next(argc, argv, &command_report)) != -1;)
        if (option == OPTION_BY ? !take_keys(&keys)
                                : !answer_option_take(option, &options) &&
                                      !filter_option_take(command, option, &filter))
            return options_stop(&command_report, option);
    if (optind == argc)
        return options_misuse(command, "no capture was given");
    if (optind + 1 < argc)
        return options_misuse(command, "one capture at a time, but \"%s\" is a second",
                              argv[optind + 1]);
    return report_on(argv[optind], filter, &options, keys);
}
