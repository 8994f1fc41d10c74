/* Answers dlsym(), for programs that open a loader without layers at run time; and so that our own
 * exports are not found where there is no OpenCL. */
#include "lib/process/lookup.h"
#include "drivers/opencl/exports.h"
#include "drivers/opencl/layer.h"
#include "lib/stubs.h"

#include <dlfcn.h>
#include <string.h>

#ifdef HAS_STUBS

/* These run in dlsym()'s place. The first fails, and leaves the error for dlerror(). */
static void *find_behind_us(void *handle, const char *name)
{
    (void)handle;
    void *found = symbols_libc_dlsym()(RTLD_NEXT, name);
    __asm__ volatile(""); /* no tail call: RTLD_NEXT is to count from here */
    return found;
}

static void *find_in_handle(void *handle, const char *name)
{
    void *found = lookup_next_dlsym()(handle, name);
    if (symbols_is_ours(found)) /* the handle is the program's own */
        return find_behind_us(NULL, name) ? found : NULL;
    if (found)
        KEEPING_ERRNO(found = exports_stand_in(name, found, __builtin_return_address(0)));
    return found;
}

static void *find_in_layer(void *handle, const char *name)
{
    void *found = lookup_next_dlsym()(handle, name);
    if (found)
        layer_note_lookup(handle, found);
    return found;
}

symbols_lookup lookup_for_opencl(void *handle, const char *name, const void *caller)
{
    bool has_handle = handle != RTLD_DEFAULT && handle != RTLD_NEXT;
    if (!exports_include(name))
        return has_handle && strstr(name, "Layer") ? find_in_layer : lookup_next_dlsym();
    if (has_handle)
        return find_in_handle;
    const char *path;
    bool exists = symbols_find(RTLD_NEXT, name) ||
                  symbols_find(symbols_open_object(caller, &path), name) ||
                  symbols_find(RTLD_DEFAULT, name);
    return exists ? lookup_next_dlsym() : find_behind_us;
}

#endif
