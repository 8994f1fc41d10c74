#include "lib/symbols.h"

#include "lib/lock.h"
#include "schemas/elf_identity.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A loaded object, looked up by an address within it or else by its place in the load order. */
struct object {
    uintptr_t wanted_address;
    size_t wanted_place;
    size_t place;
    uintptr_t begin, end;
    const char *path; /* empty for the program itself */
    uintptr_t base;
    const ElfW(Phdr) * parts;
    size_t part_count;
};

static int visit_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct object *object = data;
    object->begin = UINTPTR_MAX;
    object->end = 0;
    object->path = info->dlpi_name;
    object->base = info->dlpi_addr;
    object->parts = info->dlpi_phdr;
    object->part_count = info->dlpi_phnum;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        uintptr_t begin = info->dlpi_addr + part->p_vaddr, end = begin + part->p_memsz;
        if (part->p_type == PT_LOAD && begin < object->begin)
            object->begin = begin;
        if (part->p_type == PT_LOAD && end > object->end)
            object->end = end;
    }
    if (object->wanted_address
            ? object->wanted_address >= object->begin && object->wanted_address < object->end
            : object->place == object->wanted_place)
        return 1;
    object->place++;
    return 0;
}

/* A child would wait for ever for the dynamic linker's lock, if it were forked during this. */
static bool visit_objects(struct object *object)
{
    lock_take(&lock_against_fork);
    bool is_found = dl_iterate_phdr(visit_object, object);
    lock_release(&lock_against_fork);
    return is_found;
}

static bool find_object(const void *address, struct object *object)
{
    *object = (struct object){.wanted_address = (uintptr_t)address};
    return address && visit_objects(object);
}

static void *open_loaded(const struct object *object)
{
    void *handle = *object->path ? dlopen(object->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        dlerror();
    return handle;
}

/* The object is in use, so it stays without our reference. */
static void *borrow_handle(const struct object *object)
{
    void *handle = open_loaded(object);
    if (handle)
        dlclose(handle);
    return handle;
}

void symbols_pin_object(const void *address)
{
    struct object object;
    if (find_object(address, &object))
        open_loaded(&object);
}

uintptr_t symbols_object_begin(const void *address)
{
    struct object object;
    return find_object(address, &object) ? object.begin : 0;
}

static bool is_readable(const struct object *object, const ElfW(Phdr) * note)
{
    for (const ElfW(Phdr) *part = object->parts; part < object->parts + object->part_count; part++)
        if (part->p_type == PT_LOAD && part->p_flags & PF_R && note->p_vaddr >= part->p_vaddr &&
            note->p_vaddr + note->p_filesz <= part->p_vaddr + part->p_filesz)
            return true;
    return false;
}

bool symbols_describe_object(const void *address, struct loaded_object *out)
{
    struct object object;
    if (!find_object(address, &object))
        return false;
    *out = (struct loaded_object){.begin = object.begin,
                                  .end = object.end,
                                  .base = object.base,
                                  .path = object.path,
                                  .parts = object.parts,
                                  .part_count = object.part_count,
                                  .identity =
                                      elf_identity_of_headers(object.parts, object.part_count)};
    for (const ElfW(Phdr) *part = object.parts; part < object.parts + object.part_count; part++)
        if (part->p_type == PT_NOTE && is_readable(&object, part))
            out->identity = elf_identity_add_note(
                out->identity, (const void *)(object.base + part->p_vaddr), part->p_filesz);
    return true;
}

const void *symbols_object_at(size_t place, const char **path)
{
    struct object object = {.wanted_place = place};
    bool is_found = visit_objects(&object);
    *path = object.path;
    return is_found ? (const void *)object.begin : NULL;
}

void *symbols_open_object(const void *address, const char **path)
{
    struct object object;
    *path = "";
    if (!find_object(address, &object))
        return NULL;
    *path = object.path;
    return borrow_handle(&object);
}

bool symbols_share_object(const void *address, const void *other)
{
    struct object object;
    return find_object(address, &object) &&
           (uintptr_t)other - object.begin < object.end - object.begin;
}

bool symbols_is_protected(const void *address)
{
    struct object object;
    uintptr_t page_mask = ~((uintptr_t)getpagesize() - 1);
    if (!find_object(address, &object))
        return false;
    for (const ElfW(Phdr) *part = object.parts; part < object.parts + object.part_count; part++) {
        uintptr_t begin = object.base + part->p_vaddr;
        if (part->p_type == PT_GNU_RELRO && (uintptr_t)address >= (begin & page_mask) &&
            (uintptr_t)address < ((begin + part->p_memsz) & page_mask))
            return true;
    }
    return false;
}

bool symbols_object_mentions(const void *address, const char *text)
{
    struct object object;
    if (!find_object(address, &object))
        return false;
    for (const ElfW(Phdr) *part = object.parts; part < object.parts + object.part_count; part++)
        if (part->p_type == PT_LOAD && (part->p_flags & (PF_R | PF_W)) == PF_R &&
            memmem((const void *)(object.base + part->p_vaddr), part->p_filesz, text, strlen(text)))
            return true;
    return false;
}

void *symbols_find(void *handle, const char *name)
{
    void *symbol = handle ? symbols_libc_dlsym()(handle, name) : NULL;
    if (!symbol)
        dlerror();
    return symbols_is_ours(symbol) ? NULL : symbol;
}

/* For callers that link no copy of the runtime, such as libffi. */
static void *find_anywhere(const char *name)
{
    for (size_t place = 0;; place++) {
        struct object object = {.wanted_place = place};
        if (!visit_objects(&object))
            return NULL;
        void *handle = open_loaded(&object);
        void *symbol = symbols_find(handle, name);
        if (handle)
            dlclose(handle);
        if (symbol)
            return symbol;
    }
}

/* The dynamic linker prefers the global scope as it was when the caller was loaded. A global
 * definition that came later cannot have been the caller's, if it has one of its own. */
static void *find_for(const struct object *caller, const char *name)
{
    void *global = symbols_find(RTLD_NEXT, name);
    void *local = symbols_find(borrow_handle(caller), name);
    struct object definer;
    if (global && (!local || (find_object(global, &definer) && definer.place < caller->place)))
        return global;
    return local ? local : find_anywhere(name);
}

void *symbols_find_for(const void *caller, const char *name)
{
    struct object object;
    return find_object(caller, &object) ? find_for(&object, name) : NULL;
}

static struct route *new_route(void)
{
    /* A call must be forwarded even when memory is short. */
    static struct route reserve[64];
    static atomic_size_t used;
    size_t index = atomic_fetch_add(&used, 1);
    return index < sizeof reserve / sizeof *reserve ? &reserve[index] : calloc(1, sizeof *reserve);
}

static struct route *resolve(struct hook *hook, const void *caller)
{
    struct object object;
    if (!find_object(caller, &object)) /* generated code */
        object =
            (struct object){.begin = (uintptr_t)caller, .end = (uintptr_t)caller + 1, .path = ""};
    void *target = find_for(&object, hook->name);
    struct route *route = target ? new_route() : NULL;
    if (!route)
        return NULL;

    route->caller_begin = object.begin;
    route->caller_bytes = object.end - object.begin;
    route->target = target;
    symbols_clear_on_unload(caller, &route->caller_bytes);
    symbols_clear_on_unload(target, &route->caller_bytes);
    route->next = atomic_load(&hook->routes);
    while (!atomic_compare_exchange_weak(&hook->routes, &route->next, route))
        continue;
    return route;
}

struct route *hook_resolve(struct hook *hook, const void *caller)
{
    struct route *route;
    KEEPING_ERRNO(route = resolve(hook, caller));
    return route;
}
