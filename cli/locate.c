#include "cli/locate.h"

#include "cli/terminal.h"
#include "engine/base/folder.h"
#include "engine/base/log.h"
#include "engine/base/value.h"
#include "engine/capture/file_set.h"

#include <glob.h>
#include <sys/stat.h>

/* A numbered file belongs to the capture that has its name without the number. That one can be
 * gone, if the daemon was killed as it rotated. Snapshots are numbered too, but each is a capture
 * of its own. */
static char *capture_of(const glob_t *found, size_t index)
{
    AUTO_FREE char *plain = file_set_plain_path(found->gl_pathv[index]);
    bool belongs = plain && access(plain, F_OK) == 0;
    for (size_t i = 0;
         plain && !belongs && strcmp(basename(plain), "snapshot.gtap") != 0 && i < found->gl_pathc;
         i++) {
        AUTO_FREE char *other = file_set_plain_path(found->gl_pathv[i]);
        belongs = i != index && other && strcmp(other, plain) == 0;
    }
    return heap_text(belongs ? plain : found->gl_pathv[index]);
}

static struct texts captures_among(const glob_t *found)
{
    struct texts captures = {0};
    for (size_t i = 0; i < found->gl_pathc; i++) {
        AUTO_FREE char *capture = capture_of(found, i);
        bool is_new = true;
        EACH_ITEM (known, captures)
            is_new &= strcmp(*known, capture) != 0;
        if (is_new)
            LIST_APPEND(captures, heap_text(capture));
    }
    return captures;
}

static struct analysis *open_in_folder(const char *folder)
{
    static const char *const places[] = {"/capture.gtap", "/*.gtap", "/*/capture.gtap",
                                         "/*/*.gtap"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        AUTO_FREE char *pattern = folder_pattern_below(folder, places[i]);
        AUTO(globfree) glob_t found = {0};
        if (glob(pattern, 0, NULL, &found) != 0)
            continue;
        AUTO(texts_fini) struct texts captures = captures_among(&found);
        if (captures.count == 1)
            return analysis_open(captures.items[0], true);
        /* The name of a file would leave out the others of its capture. */
        char *end = strrchr(found.gl_pathv[0], '/');
        if (strcmp(end, "/capture.gtap") == 0)
            *end = '\0';
        log_line("%s holds %zu captures; name one, such as %s", folder, captures.count,
                 found.gl_pathv[0]);
        return NULL;
    }
    log_line("%s holds no capture (.gtap file)", folder);
    return NULL;
}

struct analysis *locate_and_open(const char *argument)
{
    struct stat status;
    terminal_allow_progress();
    return stat(argument, &status) == 0 && S_ISDIR(status.st_mode) ? open_in_folder(argument)
                                                                   : analysis_open(argument, false);
}
