/* graphtap get */
#include "cli/ask.h"
#include "cli/verbs.h"
#include "engine/base/folder.h"
#include "engine/base/heap.h"
#include "engine/base/log.h"
#include "engine/base/options.h"
#include "engine/base/scope.h"

#include <fcntl.h>

static int save(const struct answer *answer, const char *output)
{
    if (*answer->text == '/' || strstr(answer->text, "../")) {
        log_line("the daemon named a file outside the folder");
        return -EPERM;
    }
    AUTO_FREE char *path = heap_format("%s/%s", output, answer->text),
                   *aside = heap_format("%s.%d.part", path, getpid());
    int result = folder_prepare_for(path);
    AUTO_CLOSE int fd =
        result < 0 ? -1 : open(aside, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    result = result < 0 ? result : fd < 0 ? -errno : ask_copy(answer->fd, fd);
    if (result == 0 && rename(aside, path) < 0)
        result = -errno;
    if (result < 0) {
        log_line("cannot write %s: %s", path, strerror(-result));
        unlink(aside);
    } else {
        log_line("wrote %s", path);
    }
    return result;
}

int verb_get(int argc, char **argv)
{
    const char *output = ".";
    for (int option; (option = options_next(argc, argv, &command_get)) != -1;) {
        if (option != OPTION_OUTPUT)
            return options_stop(&command_get, option);
        output = optarg;
    }
    uint64_t pid;
    if (!ask_pid(argc, argv, "graphtap get", &pid))
        return EXIT_USAGE;
    AUTO(file_answers_fini) struct file_answers files = {0};
    if (ask_files(pid, &files) < 0) {
        log_line("%s", files.failure);
        return 1;
    }
    EACH_ITEM (file, files)
        if (save(file, output) < 0)
            return 1;
    return 0;
}
