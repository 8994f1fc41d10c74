/* graphtap status */
#include "cli/ask.h"
#include "cli/verbs.h"
#include "engine/base/options.h"
#include "engine/base/scope.h"

static const char help[] =
    "usage: graphtap status [--json]\n\n"
    "Lists your processes that the daemon knows, its profiles, and its use of the disk.\n"
    "What is recorded and lost counts runs, or for OpenCL commands.\n\n"
    "example:\n  graphtap status --json\n";

int verb_status(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'J'}, {"help", no_argument, NULL, 'h'}, {0}};
    struct record_request request = {VERB_STATUS};
    for (int option; (option = options_next(argc, argv, ":h", options, "graphtap status")) != -1;) {
        if (option != 'J')
            return option == 'h' ? fputs(help, stdout) < 0 : EXIT_USAGE;
        request.verb = VERB_STATUS_AS_JSON;
    }
    if (optind < argc)
        return options_misuse("graphtap status", "unexpected argument \"%s\"", argv[optind]);
    AUTO(answer_fini) struct answer answer = {0};
    return ask_daemon(request, &answer) < 0 || ask_copy(answer.fd, STDOUT_FILENO) < 0;
}
