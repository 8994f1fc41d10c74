/* Wraps dlclose(), so that what the library remembers of an object goes when the object does. A
 * program can then unload a plug-in, and load another build of it in its place. */
#include "lib/lock.h"
#include "lib/symbols.h"

#include <stdlib.h>

struct watch {
    struct watch *next;
    const void *address;
    uintptr_t object_begin;
    _Atomic uintptr_t *word;
};

static struct lock lock;
static struct watch *watches;

/* In a library that was not preloaded, the program's calls of dlclose() do not come here. */
static bool sees_unloading(void)
{
    return symbols_is_ours(symbols_libc_dlsym()(RTLD_DEFAULT, "dlclose"));
}

void symbols_clear_on_unload(const void *address, _Atomic uintptr_t *word)
{
    uintptr_t object_begin = symbols_object_begin(address);
    struct watch *watch = object_begin && sees_unloading() ? malloc(sizeof *watch) : NULL;
    if (!watch) {
        symbols_pin_object(address);
        return;
    }
    lock_take(&lock);
    *watch = (struct watch){
        .next = watches, .address = address, .object_begin = object_begin, .word = word};
    atomic_signal_fence(memory_order_release); /* so that the list is whole in a forked child */
    watches = watch;
    lock_release(&lock);
}

static void forget_unloaded(void)
{
    lock_take(&lock);
    for (struct watch **link = &watches, *watch; (watch = *link);) {
        if (symbols_object_begin(watch->address) == watch->object_begin) {
            link = &watch->next;
            continue;
        }
        atomic_store(watch->word, 0);
        *link = watch->next;
        free(watch);
    }
    lock_release(&lock);
}

EXPORT int dlclose(void *handle)
{
    static _Atomic(int (*)(void *)) next;
    if (!atomic_load(&next))
        atomic_store(&next, (int (*)(void *))symbols_libc_dlsym()(RTLD_NEXT, "dlclose"));
    int result = atomic_load(&next)(handle);
    if (!symbols_is_ours(__builtin_return_address(0)))
        KEEPING_ERRNO(forget_unloaded());
    return result;
}
