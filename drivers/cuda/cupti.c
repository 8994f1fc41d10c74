#include "drivers/cuda/cupti.h"

#include "lib/symbols.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_RELEASE = 12, NEWEST_RELEASE = 13 };

struct cupti_functions cupti;

static void *open_in(const char *folder, int length, const char *below, int release)
{
    char *path;
    if (asprintf(&path, "%.*s%slibcupti.so.%d", length, folder, below, release) < 0)
        return NULL;
    void *handle = dlopen(path, RTLD_NOW);
    if (!handle)
        dlerror();
    free(path);
    return handle;
}

/* The toolkit, conda and pip each keep it at another place near the runtime. */
static void *open_release(const char *runtime, int release)
{
    static const char *const near[] = {"/", "/../extras/CUPTI/lib64/", "/../../cuda_cupti/lib/",
                                       "/../../../extras/CUPTI/lib64/"};
    static const char *const usual[] = {"/usr/local/cuda/lib64/",
                                        "/usr/local/cuda/extras/CUPTI/lib64/"};
    const char *slash = strrchr(runtime, '/');
    void *handle = open_in("", 0, "", release);
    for (size_t i = 0; !handle && slash && i < sizeof near / sizeof *near; i++)
        handle = open_in(runtime, (int)(slash - runtime), near[i], release);
    for (size_t i = 0; !handle && i < sizeof usual / sizeof *usual; i++)
        handle = open_in("", 0, usual[i], release);
    return handle;
}

bool cupti_open(const void *code)
{
    const char *runtime;
    const void *launch = symbols_find(symbols_open_object(code, &runtime), "cudaLaunchKernel");
    if (launch)
        symbols_open_object(launch, &runtime);
    /* The runtime's own release is the one that is known to suit the kernel driver. */
    bool prefers_oldest = strstr(runtime, "libcudart.so.12");
    void *handle = open_release(runtime, prefers_oldest ? OLDEST_RELEASE : NEWEST_RELEASE);
    if (!handle)
        handle = open_release(runtime, prefers_oldest ? NEWEST_RELEASE : OLDEST_RELEASE);
    bool has_all = handle;
#define FIND(name, parameters) \
    has_all &= (cupti.name = (__typeof__(cupti.name))symbols_find(handle, "cupti" #name)) != NULL;
    TRACE_FUNCTIONS(FIND)
    return has_all;
}
