#include "lib/process/lookup.h"

#include "lib/process/runtimes.h"
#include "lib/stubs.h"

#ifdef HAS_STUBS

static void *find_ggml_backend(void *handle, const char *name)
{
    void *found = lookup_next_dlsym()(handle, name);
    if (found)
        KEEPING_ERRNO(found = lookup_ggml_backend(found, __builtin_return_address(0)));
    return found;
}

/* A sanitizer's strcmp() calls dlsym() to set itself up. */
static EARLY bool is_named(const char *name, const char *wanted)
{
    while (*wanted && *name == *wanted)
        name++, wanted++;
    return *name == *wanted;
}

static EARLY void *choose(struct gate *gate, const void *caller, void *const *arguments)
{
    (void)gate;
    void *handle = arguments[0];
    const char *name = arguments[1];
    if (name && name[0] == 'c' && name[1] == 'l' && name[2] >= 'A' && name[2] <= 'Z')
        return (void *)lookup_for_opencl(handle, name, caller);
    if (name && handle != RTLD_DEFAULT && handle != RTLD_NEXT &&
        is_named(name, "ggml_backend_init"))
        return (void *)find_ggml_backend;
    symbols_lookup for_runtime = name ? runtimes_lookup(handle, name, caller) : NULL;
    return (void *)(for_runtime ? for_runtime : lookup_next_dlsym());
}

STUB_GATE struct gate gate_dlsym = {stub_ask, choose};
STUB(dlsym, gate_dlsym);

#endif
