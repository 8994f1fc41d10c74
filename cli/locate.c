#include "cli/locate.h"

#include "cli/ask.h"
#include "cli/served.h"
#include "cli/terminal.h"
#include "engine/base/folder.h"
#include "engine/base/log.h"
#include "engine/base/value.h"
#include "engine/capture/file_set.h"
#include "engine/capture/history.h"

#include <fcntl.h>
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

/* It lies in the process's folder, which is the given one or the only one below it. */
static struct history *history_in(const char *folder)
{
    static const char *const places[] = {"/" HISTORY_FILE, "/*/" HISTORY_FILE};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        AUTO_FREE char *pattern = folder_pattern_below(folder, places[i]);
        AUTO(globfree) glob_t found = {0};
        AUTO_CLOSE int fd = glob(pattern, 0, NULL, &found) == 0 && found.gl_pathc == 1
                                ? open(found.gl_pathv[0], O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                                : -1;
        if (fd >= 0)
            return history_read(fd);
    }
    return NULL;
}

static struct analysis *open_capture(const char *path)
{
    AUTO_FREE char *folder = heap_format("%.*s", (int)(basename(path) - path), path);
    struct analysis *analysis = analysis_open(path, true);
    if (analysis)
        analysis->history = history_in(folder);
    return analysis;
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
            return open_capture(captures.items[0]);
        /* The name of a file would leave out the others of its capture. */
        char *end = strrchr(found.gl_pathv[0], '/');
        if (strcmp(end, "/capture.gtap") == 0)
            *end = '\0';
        log_line("%s holds %zu captures; name one, such as %s", folder, captures.count,
                 found.gl_pathv[0]);
        return NULL;
    }
    struct history *history = history_in(folder);
    if (history)
        return analysis_of_history(folder, history);
    log_line("%s holds no capture (.gtap file)", folder);
    return NULL;
}

struct analysis *locate_and_open(const char *argument, const struct filter *filter)
{
    struct stat status;
    AUTO_FREE char *failure = NULL;
    terminal_allow_progress();
    if (stat(argument, &status) == 0)
        return S_ISDIR(status.st_mode) ? open_in_folder(argument) : analysis_open(argument, false);
    uint64_t pid = ask_parse_pid(argument);
    struct analysis *analysis =
        pid == ABSENT ? analysis_open(argument, false) : served_open(pid, filter, &failure);
    if (failure)
        log_line("%s is neither a file nor a captured process: %s", argument, failure);
    return analysis;
}
