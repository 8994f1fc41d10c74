#include "drivers/opencl/site.h"

#include "drivers/opencl/python_line.h"
#include "lib/device/inventory.h"
#include "lib/notice.h"
#include "lib/session.h"

#include <limits.h>
#include <unwind.h>
#include <xxhash.h>

/* docs/opencl.md repeats these. */
enum { SITES_MAX = 1 << 14, FRAMES_MAX = 32 };

struct handle_table site_callers;
struct site site_unknown;

static struct handle_table sites;
static _Atomic uint32_t site_count;

static struct site *define(const void *key, struct record_opencl_site record)
{
    if (atomic_load(&site_count) == SITES_MAX) {
        notice_add(NOTICE_PROBLEM,
                   "OpenCL is called from more than %d places; the rest are not named", SITES_MAX);
        return &site_unknown;
    }
    uint8_t *bytes = malloc(record_opencl_site_bound(&record));
    lock_take(&inventory_lock);
    struct site *site = handle_find(&sites, key);
    if (!site && bytes && (site = handle_claim(&sites, key, sizeof *site))) {
        record.site = site->number = atomic_load(&site_count) + 1;
        if (record.site <= SITES_MAX &&
            inventory_define(span_between(bytes, record_opencl_site_put(bytes, &record)))) {
            atomic_store(&site_count, site->number);
            handle_publish(&site->handle, key);
        } else {
            handle_drop(&site->handle);
            site = NULL;
        }
    }
    lock_release(&inventory_lock);
    free(bytes);
    return site ? site : &site_unknown;
}

static const void *key_of(uint64_t file, uint64_t place, const struct site *caller)
{
    const uint64_t words[] = {file, place, caller->number};
    return (const void *)(uintptr_t)(XXH3_64bits(words, sizeof words) | 1);
}

static struct site *site_at(const void *address, const struct site *caller)
{
    const struct module *module = module_of(address);
    if (!module)
        return &site_unknown;
    const void *key = key_of((uintptr_t)module, (uintptr_t)address, caller);
    struct site *site = handle_find(&sites, key);
    if (site)
        return site;
    const void *function = _Unwind_FindEnclosingFunction((void *)address);
    return define(
        key, (struct record_opencl_site){.caller = caller->number,
                                         .file = span_of_text(module->path, PATH_MAX),
                                         .line = ABSENT,
                                         .identity = module->object.identity,
                                         .address = (uintptr_t)address - module->object.base,
                                         .function = (uintptr_t)(function ? function : address) -
                                                     module->object.base});
}

/* NULL if Python's frames cannot be read. */
static __attribute__((noinline)) struct site *site_in_python(size_t depth)
{
    struct python_line lines[FRAMES_MAX];
    struct site *site = NULL;
    for (size_t i = python_lines(lines, depth); i-- > 0;) {
        const struct site *caller = site ? site : &site_unknown;
        struct span file = {(const uint8_t *)lines[i].file, strnlen(lines[i].file, PATH_MAX)};
        const void *key = key_of(XXH3_64bits(file.data, file.size), lines[i].line, caller);
        if (!(site = handle_find(&sites, key)))
            site = define(key, (struct record_opencl_site){
                                   .caller = caller->number, .file = file, .line = lines[i].line});
    }
    return site;
}

struct walk {
    const void *frames[FRAMES_MAX];
    size_t count, depth;
};

static enum module_kind kind_at(const void *address)
{
    const struct module *module = module_of(address);
    return module ? atomic_load(&module->kind) : MODULE_UNLOADED;
}

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *data)
{
    struct walk *walk = data;
    const void *address = (const void *)_Unwind_GetIP(context);
    if (address && (walk->count || kind_at(address) != MODULE_INNER))
        walk->frames[walk->count++] = address;
    return address && walk->count < walk->depth ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static __attribute__((noinline)) struct site *site_by_unwinding(size_t depth)
{
    struct walk walk = {.depth = depth};
    _Unwind_Backtrace(take_frame, &walk);
    struct site *site =
        walk.count && kind_at(walk.frames[0]) == MODULE_PYOPENCL ? site_in_python(depth) : NULL;
    if (site)
        return site;
    for (site = &site_unknown; walk.count;)
        site = site_at(walk.frames[--walk.count], site);
    return site;
}

/* Threads that race here leave two entries that say the same. */
static struct site *remember(const void *caller, const struct module *module)
{
    struct site *site = site_at(caller, &site_unknown);
    handle_drop(handle_find(&site_callers, caller)); /* Its module has been unloaded. */
    struct known_caller *known = handle_claim(&site_callers, caller, sizeof *known);
    if (known) {
        known->module = module;
        known->site = site;
        handle_publish(&known->handle, caller);
    }
    return site;
}

static struct site *find(const void *caller)
{
    const struct module *module = module_of(caller);
    if (!module)
        return &site_unknown;
    enum module_kind kind = atomic_load(&module->kind);
    size_t depth = atomic_load(&session_records_stacks) ? FRAMES_MAX : 1;
    if (kind == MODULE_INNER || depth > 1)
        return site_by_unwinding(depth);
    if (kind != MODULE_PYOPENCL)
        return remember(caller, module);
    struct site *site = site_in_python(1);
    return site ? site : site_at(caller, &site_unknown);
}

struct site *site_find(const void *caller)
{
    struct site *site = &site_unknown;
    if (atomic_load(&rings_epoch) && session_wants(RUNTIME_OPENCL))
        KEEPING_ERRNO(site = find(caller));
    return site;
}
