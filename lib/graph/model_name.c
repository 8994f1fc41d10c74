#include "lib/graph/model_name.h"

#include "lib/lock.h"
#include "lib/sandbox.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FILES_MAX = 1024 };

struct file {
    struct file *next;
    const char *name; /* It is the end of the path. */
    char path[];
};

static struct lock lock;
static struct file *files;
static size_t file_count;

/* The start of the part of the path that ends there. */
static const char *part_before(const char *path, const char *end)
{
    const char *slash = memrchr(path, '/', (size_t)(end - path));
    return slash ? slash + 1 : path;
}

static const char *find_or_add(const char *path)
{
    const char *name = part_before(path, path + strlen(path));
    bool is_taken = false;
    for (const struct file *file = files; file; file = file->next) {
        if (strcmp(file->path, path) == 0)
            return file->name;
        is_taken |= strcmp(file->name, name) == 0;
    }
    struct file *file = file_count < FILES_MAX ? malloc(sizeof *file + strlen(path) + 1) : NULL;
    if (!file)
        return NULL;
    stpcpy(file->path, path);
    file->name =
        file->path + ((is_taken && name > path ? part_before(path, name - 1) : name) - path);
    file->next = files;
    atomic_signal_fence(memory_order_release); /* so that the list is whole in a forked child */
    files = file;
    file_count++;
    return file->name;
}

const char *model_name_of_path(const char *path)
{
    lock_take(&lock);
    const char *name = find_or_add(path);
    lock_release(&lock);
    return name;
}

const char *model_name_of_mapping(const void *address)
{
    FILE *maps =
        sandbox_allows(SANDBOX_READ | SANDBOX_FILE_NAMES) ? fopen("/proc/self/maps", "rce") : NULL;
    const char *name = NULL;
    char *line = NULL, *rest;
    for (size_t room = 0; maps && getline(&line, &room, maps) > 0;) {
        if (strtoull(line, &rest, 16) > (uintptr_t)address ||
            strtoull(rest + 1, NULL, 16) <= (uintptr_t)address)
            continue;
        line[strcspn(line, "\n")] = '\0';
        name = strchr(line, '/') && !strstr(line, "(deleted)")
                   ? model_name_of_path(strchr(line, '/'))
                   : NULL;
        break;
    }
    free(line);
    if (maps)
        fclose(maps);
    return name;
}
