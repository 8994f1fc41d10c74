#include "drivers/opencl/module.h"

#include "lib/sandbox.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Atomic(struct module *) modules;

/* `path` is all zeroes, and has room for PATH_MAX bytes and the loaded path. */
static void find_path(const char *loaded, char *path)
{
    ssize_t size =
        *loaded == '/' || !sandbox_allows(SANDBOX_FILE_NAMES)
            ? 0
            : readlink(*loaded ? "/proc/self/cwd" : "/proc/self/exe", path, PATH_MAX - 1);
    if (size > 0 && *loaded)
        path[size++] = '/';
    memcpy(path + (size > 0 ? size : 0), loaded, strlen(loaded) + 1);
}

static enum module_kind kind_of(const void *address, const char *loaded)
{
    const char *slash = strrchr(loaded, '/');
    if (symbols_is_ours(address) ||
        strncmp(slash ? slash + 1 : loaded, "libOpenCL", strlen("libOpenCL")) == 0)
        return MODULE_INNER;
    return strstr(loaded, "/pyopencl/") ? MODULE_PYOPENCL : MODULE_PLAIN;
}

struct module *module_of(const void *address)
{
    for (struct module *known = atomic_load(&modules); known; known = known->next)
        if ((uintptr_t)address - known->object.begin < known->object.end - known->object.begin &&
            atomic_load(&known->kind) != MODULE_UNLOADED)
            return known;
    struct loaded_object object;
    struct module *module = symbols_describe_object(address, &object)
                                ? calloc(1, sizeof *module + PATH_MAX + strlen(object.path) + 1)
                                : NULL;
    if (!module)
        return NULL;
    module->object = object;
    find_path(object.path, module->path);
    atomic_init(&module->kind, kind_of(address, object.path));
    symbols_clear_on_unload(address, &module->kind);
    module->next = atomic_load(&modules);
    while (!atomic_compare_exchange_weak(&modules, &module->next, module))
        continue;
    return module;
}
