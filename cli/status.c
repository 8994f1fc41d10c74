/* graphtap status */
#include "cli/ask.h"
#include "cli/verbs.h"
#include "engine/base/options.h"
#include "engine/base/scope.h"

int verb_status(int argc, char **argv)
{
    struct record_request request = {VERB_STATUS};
    for (int option; (option = options_next(argc, argv, &command_status)) != -1;) {
        if (option != OPTION_JSON)
            return options_stop(&command_status, option);
        request.verb = VERB_STATUS_AS_JSON;
    }
    if (optind < argc)
        return options_misuse("graphtap status", "unexpected argument \"%s\"", argv[optind]);
    AUTO(answer_fini) struct answer answer = {0};
    return ask_daemon(request, &answer) < 0 || ask_copy(answer.fd, STDOUT_FILENO) < 0;
}
