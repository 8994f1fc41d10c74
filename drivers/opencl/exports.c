/* The way in where the loader has no layers, or there is only a vendor's library: the library
 * exports OpenCL's functions itself. Under a loader with layers, each becomes a jump to the
 * loader's, so that a call counts once and passes every layer. */
#include "drivers/opencl/exports.h"

#include "drivers/opencl/functions.h"
#include "drivers/opencl/layer.h"
#include "lib/notice.h"
#include "lib/stubs.h"
#include "lib/symbols.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAS_STUBS

struct export
{
    struct gate gate;
    size_t offset; /* in a dispatch table */
    struct hook hook;
};

static void *choose(struct gate *gate, const void *caller, void *const *arguments);

#define DEFINE(name)                                                   \
    STUB_GATE struct export export_##name = {                          \
        {stub_ask, choose}, offsetof(cl_icd_dispatch, name), {#name}}; \
    STUB(name, export_##name);
EACH_EXPORTED(DEFINE)

#define ADDRESS(name) &export_##name,
static struct export *const exports[] = {EACH_EXPORTED(ADDRESS)};

static struct export *export_named(const char *name)
{
    for (size_t i = 0; i < sizeof exports / sizeof(struct export *); i++)
        if (strcmp(exports[i]->hook.name, name) == 0)
            return exports[i];
    return NULL;
}

bool exports_include(const char *name)
{
    return export_named(name) != NULL;
}

static void *entry_of(const cl_icd_dispatch *table, const struct export *export)
{
    void *function;
    memcpy(&function, (const char *)table + export->offset, sizeof function);
    return function;
}

/* Puts the hooks in front of the library that holds `function`, if no loader will. Only one library
 * can be behind them. True if this one is. */
static bool bind(const struct export *export, const void *function)
{
    if (layer_is_in_loader() || symbols_object_mentions(function, "OPENCL_LAYERS"))
        return false;
    const char *path;
    void *library = symbols_open_object(function, &path);
    cl_icd_dispatch *below = calloc(1, sizeof *below);
    if (!below)
        return false;
#define FIND(name) below->name = (__typeof__(below->name))symbols_find(library, #name);
    EACH_EXPORTED(FIND)
    EACH_ASKED(FIND)
    /* Less than all of OpenCL 1.0 is someone's wrapper, and the loader is further on. */
    bool is_whole = below->clGetDeviceInfo && below->clGetKernelInfo && below->clGetEventInfo &&
                    below->clGetMemObjectInfo && below->clGetCommandQueueInfo;
    if (is_whole && layer_claim(below, sizeof *below / sizeof(void *), true)) {
        symbols_pin_object(function);
        notice_add(NOTICE_INFO, "an OpenCL library without layers in %s", path);
    }
    free(below);
    return is_whole && entry_of(&next, export) == function;
}

/* A vendor's library calls its own exports, and so do we: those are not the program's calls. */
static bool is_inside(const void *function, const void *caller)
{
    return symbols_is_ours(caller) || symbols_share_object(function, caller);
}

static intptr_t answer_missing(void)
{
    return 0;
}

static void *route_to(struct export *export, struct route *route, const void *caller)
{
    void *function = route->target;
    if (!is_inside(function, caller) && bind(export, function))
        return entry_of(&hooks, export);
    /* With a handle, any loader reaches the right vendor. */
    bool takes_handle = export != &export_clCreateContextFromType &&
                        export != &export_clGetExtensionFunctionAddress;
    if (takes_handle && layer_is_in_loader() &&
        symbols_object_mentions(function, "OPENCL_LAYERS")) {
        symbols_pin_object(function);
        atomic_store(&export->gate.target, function);
    }
    return function;
}

static void *choose(struct gate *gate, const void *caller, void *const *arguments)
{
    (void)arguments;
    struct export *export = (struct export *)gate;
    /* A library that we have called, and that ends by jumping to an export. */
    if (symbols_is_ours(caller) && !layer_is_in_loader() && entry_of(&next, export))
        return entry_of(&next, export);
    struct route *route = hook_route(&export->hook, caller);
    if (!route)
        return (void *)answer_missing;
    void *chosen = atomic_load(&route->owner);
    if (!chosen) {
        KEEPING_ERRNO(chosen = route_to(export, route, caller));
        atomic_store(&route->owner, chosen);
    }
    return chosen;
}

void *exports_stand_in(const char *name, void *function, const void *caller)
{
    /* Loaders and wrappers look up the functions of what is below them. */
    const struct export *export = export_named(name);
    const char *path;
    if (layer_is_in_loader() ||
        symbols_share_object(symbols_find(symbols_open_object(caller, &path), "clGetPlatformIDs"),
                             caller))
        return function;
    /* A loader inside the program asks each vendor for this one. */
    if (export == &export_clGetExtensionFunctionAddress && entry_of(&next, export) != function)
        return function;
    return entry_of(&next, export) == function || bind(export, function) ? entry_of(&hooks, export)
                                                                         : function;
}

#endif
