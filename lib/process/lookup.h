/* Wraps dlsym(), for the drivers that must see a look-up. Every other goes to the next definition
 * as if it had been called directly. */
#pragma once

#include "lib/symbols.h"

/* Other libraries wrap dlsym() too, as some that limit a GPU's memory do. */
static inline EARLY symbols_lookup lookup_next_dlsym(void)
{
    static _Atomic(symbols_lookup) known;
    symbols_lookup found = atomic_load_explicit(&known, memory_order_relaxed);
    if (!found) {
        found = (symbols_lookup)symbols_libc_dlsym()(RTLD_NEXT, "dlsym");
        atomic_store_explicit(&known, found, memory_order_relaxed);
    }
    return found;
}

/* The drivers of runtimes that are patched as they are loaded define these. Each is given an
 * address in the library that a program is about to use, and returns the function for it to call.
 */
void *onnxruntime_found_api(void *function);
void *onnxruntime_found_module(void *function);
void *onnxruntime_found_registration(void); /* NULL unless the driver itself is asking. */
void *onnxruntime_found_provider(void *function);
void *litert_found(void *function);
void *onert_found(void *function);

/* The drivers define these. The first gives what is to run in dlsym()'s place for a name of
 * OpenCL's. The second gives what to return for a library's `ggml_backend_init`. */
symbols_lookup lookup_for_opencl(void *handle, const char *name, const void *caller);
void *lookup_ggml_backend(void *found, const void *caller);
