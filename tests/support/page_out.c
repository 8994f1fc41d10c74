/* Preloaded into llama-bench, it plants what a model larger than memory does: before each token,
 * the pages of the mapped file that PAGE_OUT names are dropped. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void unmap_pages_of(const char *path)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    for (char line[BUFSIZ], *rest; maps && fgets(line, sizeof line, maps);) {
        if (!strstr(line, path))
            continue;
        char *start = (char *)strtoul(line, &rest, 16), *end = (char *)strtoul(rest + 1, NULL, 16);
        madvise(start, (size_t)(end - start), MADV_RANDOM);
        madvise(start, (size_t)(end - start), MADV_DONTNEED);
    }
    if (maps)
        fclose(maps);
}

__attribute__((visibility("default"))) void llama_synchronize(void *context);
void llama_synchronize(void *context)
{
    const char *path = getenv("PAGE_OUT");
    ((void (*)(void *))dlsym(RTLD_NEXT, "llama_synchronize"))(context);
    if (!path)
        return;
    unmap_pages_of(path);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    fdatasync(fd);
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    close(fd);
}
