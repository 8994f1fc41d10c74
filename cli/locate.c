#include "cli/locate.h"

#include "cli/terminal.h"
#include "engine/base/folder.h"
#include "engine/base/heap.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"
#include "engine/capture/reader.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>

static char *locate_capture(const char *argument)
{
    static const char *const places[] = {"/capture.gtap", "/*.gtap", "/*/capture.gtap",
                                         "/*/*.gtap"};
    struct stat status;
    if (stat(argument, &status) < 0 || !S_ISDIR(status.st_mode))
        return heap_text(argument);

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        AUTO_FREE char *pattern = folder_pattern_below(argument, places[i]);
        AUTO(globfree) glob_t found = {0};
        if (glob(pattern, 0, NULL, &found) != 0)
            continue;
        if (found.gl_pathc == 1)
            return heap_text(found.gl_pathv[0]);
        log_line("%s holds %zu captures; name one, such as %s", argument, found.gl_pathc,
                 found.gl_pathv[0]);
        return NULL;
    }
    log_line("%s holds no capture (.gtap file)", argument);
    return NULL;
}

struct model *locate_and_load(const char *argument, const struct profile *given)
{
    AUTO_FREE char *capture = locate_capture(argument);
    struct model *model = NULL;
    terminal_allow_progress();
    int result = capture ? model_load(capture, given, &model) : 0;
    if (result < 0)
        log_line("%s: %s", capture, capture_error_text(result));
    return model;
}
