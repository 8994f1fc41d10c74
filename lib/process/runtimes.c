#include "lib/process/runtimes.h"

#include "lib/stubs.h"

#include <string.h>

#ifdef HAS_STUBS

static const struct entry {
    const char *name;
    bool is_prefix, is_exported;
    void *(*found)(void *function);
} entries[] = {
    {"OrtGetApiBase", .is_exported = true, .found = onnxruntime_found_api},
    {"LiteRtCreateEnvironment", .is_exported = true, .found = litert_found},
    {"TfLiteInterpreterCreate", .is_exported = true, .found = litert_found},
    {"nnfw_create_session", .is_exported = true, .found = onert_found},
    {"GetProvider", .found = onnxruntime_found_provider},
    {"PyInit_onnxruntime_pybind11_state", .found = onnxruntime_found_module},
    {"PyInit__pywrap_litert_", .is_prefix = true, .found = litert_found},
    {"PyInit__pywrap_tensorflow_interpreter_wrapper", .found = litert_found},
    {"PyInit_libnnfw_api_pybind", .found = onert_found},
};

/* A sanitizer's strcmp() calls dlsym() to set itself up. */
static EARLY const struct entry *entry_named(const char *name)
{
    for (const struct entry *entry = entries; entry < entries + sizeof entries / sizeof *entries;
         entry++) {
        size_t same = 0;
        while (entry->name[same] && entry->name[same] == name[same])
            same++;
        if (!entry->name[same] && (entry->is_prefix || !name[same]))
            return entry;
    }
    return NULL;
}

/* It fails if nothing else has the name, and leaves the error for dlerror(). */
static void *find_behind_us(void *handle, const char *name)
{
    (void)handle;
    void *found = symbols_libc_dlsym()(RTLD_NEXT, name);
    __asm__ volatile(""); /* no tail call: RTLD_NEXT is to count from here */
    return found;
}

static void *find_entry(void *handle, const char *name)
{
    void *found = lookup_next_dlsym()(handle, name);
    if (symbols_is_ours(found)) /* the handle is the program's own */
        return find_behind_us(NULL, name) ? found : NULL;
    if (found)
        KEEPING_ERRNO(found = entry_named(name)->found(found));
    return found;
}

static void *find_registration(void *handle, const char *name)
{
    (void)handle, (void)name;
    return onnxruntime_found_registration();
}

EARLY symbols_lookup runtimes_lookup(void *handle, const char *name, const void *caller)
{
    if (onnxruntime_found_registration() && strcmp(name, "RegisterCustomOps") == 0)
        return find_registration;
    const struct entry *entry = entry_named(name);
    if (!entry || (handle != RTLD_DEFAULT && handle != RTLD_NEXT))
        return entry ? find_entry : NULL;
    const char *path;
    bool is_only_ours = entry->is_exported && !symbols_find(RTLD_NEXT, name) &&
                        !symbols_find(RTLD_DEFAULT, name) &&
                        !symbols_find(symbols_open_object(caller, &path), name);
    return is_only_ours ? find_behind_us : NULL;
}

struct entry_gate {
    struct gate gate;
    struct hook hook;
};

/* Only a weak reference gets here, which would have been null without the preload. */
static void *absent_entry(void)
{
    return NULL;
}

static void *choose(struct gate *gate, const void *caller, void *const *arguments)
{
    (void)arguments;
    struct hook *hook = &((struct entry_gate *)gate)->hook;
    struct route *route = hook_route(hook, caller);
    if (route && !atomic_load(&route->prepared)) {
        KEEPING_ERRNO(entry_named(hook->name)->found(route->target));
        atomic_store(&route->prepared, true);
    }
    return route ? route->target : (void *)absent_entry;
}

#define ENTRY(name)                                                          \
    STUB_GATE struct entry_gate gate_##name = {{stub_ask, choose}, {#name}}; \
    STUB(name, gate_##name)

ENTRY(OrtGetApiBase);
ENTRY(LiteRtCreateEnvironment);
ENTRY(TfLiteInterpreterCreate);
ENTRY(nnfw_create_session);

#endif
