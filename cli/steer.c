/* graphtap start, stop and snapshot: the verbs that tell the daemon to do one thing to a process.
 */
#include "cli/ask.h"
#include "cli/preload.h"
#include "cli/verbs.h"
#include "engine/base/log.h"
#include "engine/base/options.h"
#include "engine/base/scope.h"

static int steer(int argc, char **argv, enum verb verb, const char *command, const char *help)
{
    static const struct option options[] = {{"runs", required_argument, NULL, 'R'},
                                            {"seconds", required_argument, NULL, 'S'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct record_request request = {verb, .runs = ABSENT, .time_ns = ABSENT};
    for (int option;
         (option = options_next(argc, argv, ":h", options + (verb == VERB_START ? 0 : 2),
                                command)) != -1;) {
        if (option == 'h')
            return fputs(help, stdout) < 0;
        if (!(option == 'R' && options_quantity(command, "--runs", UNIT_NONE, &request.runs)) &&
            !(option == 'S' && options_seconds(command, "--seconds", &request.time_ns)))
            return EXIT_USAGE;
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
    return steer(argc, argv, VERB_START, "graphtap start",
                 "usage: graphtap start PID [--runs N] [--seconds S]\n\n"
                 "Begins a capture of a running process that has the library preloaded.\n\n"
                 "      --runs N     stop after so many runs, or for OpenCL commands\n"
                 "      --seconds S  stop after so long\n\n"
                 "example:\n  graphtap start 4711 --seconds 30\n");
}

int verb_stop(int argc, char **argv)
{
    return steer(argc, argv, VERB_STOP, "graphtap stop",
                 "usage: graphtap stop PID\n\nEnds a process's capture and has its dumps made. The "
                 "process goes on.\n\n"
                 "example:\n  graphtap stop 4711\n");
}

int verb_snapshot(int argc, char **argv)
{
    return steer(argc, argv, VERB_SNAPSHOT, "graphtap snapshot",
                 "usage: graphtap snapshot PID\n\nWrites the last runs that a process's flight "
                 "recorder holds.\n\n"
                 "example:\n  graphtap snapshot 4711 && graphtap get 4711\n");
}
