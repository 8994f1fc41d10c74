/* graphtap start, stop and snapshot: the verbs that tell the daemon to do one thing to a process.
 */
#include "cli/ask.h"
#include "cli/preload.h"
#include "cli/verbs.h"
#include "engine/base/log.h"
#include "engine/base/options.h"
#include "engine/base/scope.h"

static int steer(int argc, char **argv, enum verb verb, const struct command_line *line)
{
    const char *command = line->name;
    struct record_request request = {verb, .runs = ABSENT, .time_ns = ABSENT};
    for (int option; (option = options_next(argc, argv, line)) != -1;) {
        if (!(option == OPTION_RUNS &&
              options_quantity(command, "--runs", UNIT_NONE, &request.runs)) &&
            !(option == OPTION_SECONDS && options_seconds(command, "--seconds", &request.time_ns)))
            return options_stop(line, option);
    }
    if (!ask_pid(argc, argv, command, &request.pid))
        return EXIT_USAGE;
    request.is_for_later = preload_is_in(request.pid);
    AUTO(answer_fini) struct answer answer = {0};
    if (ask_daemon(request, &answer) < 0)
        return 1;
    log_line("%s", answer.text);
    return 0;
}

int verb_start(int argc, char **argv)
{
    return steer(argc, argv, VERB_START, &command_start);
}

int verb_stop(int argc, char **argv)
{
    return steer(argc, argv, VERB_STOP, &command_stop);
}

int verb_snapshot(int argc, char **argv)
{
    return steer(argc, argv, VERB_SNAPSHOT, &command_snapshot);
}
