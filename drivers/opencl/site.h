/* The places in the program that call OpenCL. Only files and addresses are recorded; whoever reads
 * the capture looks up the names. */
#pragma once

#include "drivers/opencl/module.h"
#include "lib/device/handles.h"
#include "schemas/records.h"

/* It is never freed. */
struct site {
    struct handle handle; /* It is keyed by a hash of its definition. */
    uint32_t number;
    /* Of the objects that it has made. */
    _Atomic uint32_t alive[OBJECT_KIND_COUNT], peak[OBJECT_KIND_COUNT];
};

/* A return address that is its own site. */
struct known_caller {
    struct handle handle;
    const struct module *module;
    struct site *site;
};

extern struct handle_table site_callers;

/* It has the number 0, and stands for any site that is not known. */
extern struct site site_unknown;

__attribute__((cold)) struct site *site_find(const void *caller);

/* `caller` is the return address of a hook that is still running. Keeps errno. */
static inline struct site *site_of(const void *caller)
{
    const struct known_caller *known = handle_find(&site_callers, caller);
    return LIKELY(known && atomic_load_explicit(&known->module->kind, memory_order_relaxed))
               ? known->site
               : site_find(caller);
}
