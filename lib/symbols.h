/* Finds the function that a call would have reached without the preload.
 *
 * RTLD_NEXT alone will not do: Python and plug-in loaders keep libraries out of the global scope,
 * and one process can hold two copies of a runtime. So the answer depends on the calling object,
 * and is remembered for each. It is forgotten when the caller or the definition is unloaded. */
#pragma once

#include "lib/host.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct route {
    uintptr_t caller_begin;
    _Atomic uintptr_t caller_bytes; /* 0 once it is forgotten. */
    void *target;
    /* For the driver: what it knows about the target's library, and whether it has been here. */
    _Atomic(void *) owner;
    atomic_bool prepared;
    struct route *next;
};

struct hook {
    const char *name;
    _Atomic(struct route *) routes;
};

/* NULL if nothing else in the process defines the symbol. Keeps errno. */
struct route *hook_resolve(struct hook *hook, const void *caller);

/* NULL if this caller has not been resolved yet. */
static inline struct route *hook_known_route(struct hook *hook, const void *caller)
{
    /* Pairs with the exchange in hook_resolve(). */
    struct route *route = atomic_load_explicit(&hook->routes, memory_order_acquire);
    for (; route; route = route->next)
        if (LIKELY((uintptr_t)caller - route->caller_begin <
                   atomic_load_explicit(&route->caller_bytes, memory_order_relaxed)))
            return route;
    return NULL;
}

static inline struct route *hook_route(struct hook *hook, const void *caller)
{
    struct route *route = hook_known_route(hook, caller);
    return LIKELY(route) ? route : hook_resolve(hook, caller);
}

/* A handle for dlsym() on the object that holds `address`, or NULL; and that object's path. Both
 * last as long as the object is loaded. */
void *symbols_open_object(const void *address, const char **path);
/* Keeps that object loaded for good. */
void symbols_pin_object(const void *address);
/* Has `*word` set to 0 when that object is unloaded. */
void symbols_clear_on_unload(const void *address, _Atomic uintptr_t *word);
/* Where that object begins; 0 if there is none. */
uintptr_t symbols_object_begin(const void *address);

struct loaded_object {
    uintptr_t begin, end;
    uintptr_t base;    /* What the dynamic linker has added to the file's addresses. */
    const char *path;  /* As it was loaded; empty for the program itself. */
    uint64_t identity; /* See schemas/elf_identity.h. */
    const void *parts; /* Its program headers. */
    size_t part_count;
};

/* An address in the loaded object at that place in the load order, and its path; NULL past the
 * last. */
const void *symbols_object_at(size_t place, const char **path);

/* False if no object holds the address. */
bool symbols_describe_object(const void *address, struct loaded_object *out);

/* Whether the dynamic linker has made that address read-only after relocating it. */
bool symbols_is_protected(const void *address);
/* The definition that the object which holds `caller` is bound to. */
void *symbols_find_for(const void *caller, const char *name);

/* Whether two addresses lie in one loaded object. */
bool symbols_share_object(const void *address, const void *other);
/* Whether the constants of the object that holds `address` include this text. */
bool symbols_object_mentions(const void *address, const char *text);

typedef void *(*symbols_lookup)(void *handle, const char *name);

/* The C library's own dlsym(), past every wrapper of it that has no version. */
static inline EARLY symbols_lookup symbols_libc_dlsym(void)
{
    static _Atomic(symbols_lookup) known;
    symbols_lookup found = atomic_load_explicit(&known, memory_order_relaxed);
    if (!found) {
#ifdef __x86_64__
        found = (symbols_lookup)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
#else
        found = (symbols_lookup)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.17");
#endif
        found = found ? found : dlsym; /* on other processors the library has no wrapper */
        atomic_store_explicit(&known, found, memory_order_relaxed);
    }
    return found;
}

/* dlsym() that never answers with this library's own symbol, and leaves no error behind. */
void *symbols_find(void *handle, const char *name);

static inline bool symbols_is_ours(const void *address)
{
    extern const char ours_begin[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
    extern const char ours_end[] __asm__("__etext") __attribute__((visibility("hidden")));
    return (uintptr_t)address - (uintptr_t)ours_begin < (uintptr_t)ours_end - (uintptr_t)ours_begin;
}
