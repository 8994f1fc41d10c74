#include "engine/base/folder.h"

#include "engine/base/heap.h"
#include "engine/base/log.h"
#include "engine/base/scope.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

static int make_with_parents(const char *path, mode_t mode)
{
    AUTO_FREE char *partial = heap_format("%s/", path);
    for (char *slash = partial; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(partial, mode) < 0 && errno != EEXIST)
            return -errno;
        *slash = '/';
    }
    return 0;
}

static int try_writing(const char *path)
{
    int result = *path ? make_with_parents(path, 0700) : -ENOENT;
    if (result < 0)
        return result;
    /* Permissions tell root nothing, and say nothing of file systems such as /proc. */
    AUTO_FREE char *trial = heap_format("%s/.graphtap-XXXXXX", path);
    if (!mkdtemp(trial))
        return -errno;
    rmdir(trial);
    return 0;
}

int folder_prepare(const char *path)
{
    int result = try_writing(path);
    if (result < 0)
        log_line("cannot write to the folder %s: %s", path, strerror(-result));
    return result;
}

int folder_prepare_for(const char *path)
{
    return folder_prepare_shared_for(path, 0700);
}

int folder_prepare_shared_for(const char *path, mode_t mode)
{
    AUTO_FREE char *copy = heap_text(path);
    return make_with_parents(dirname(copy), mode);
}

char *folder_pattern_below(const char *folder, const char *rest)
{
    char *pattern;
    size_t size;
    FILE *out = heap_stream(&pattern, &size);
    for (const char *at = folder; *at && (at == folder || at[strspn(at, "/")]); at++)
        fprintf(out, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    fputs(rest, out);
    fclose(out);
    return pattern;
}
