/* The executable and the libraries that call sites lie in. */
#pragma once

#include "lib/symbols.h"

enum module_kind {
    MODULE_UNLOADED,
    MODULE_PLAIN,
    MODULE_INNER,    /* This library or an OpenCL loader: the program's call lies further out. */
    MODULE_PYOPENCL, /* A line of Python says more than an address in it. */
};

struct module {
    _Atomic uintptr_t kind; /* An `enum module_kind`. */
    struct loaded_object object;
    struct module *next;
    char path[]; /* It is absolute, unless a sandbox prevents finding that. */
};

/* It is never freed. NULL for generated code, or if memory is short. */
struct module *module_of(const void *address);
