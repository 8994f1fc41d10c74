/* Calls and hooks for C++ functions that return an object, which they build at an address that the
 * caller gives. Here that address is always the first argument. On AArch64 it has a register of its
 * own. */
#pragma once

#include "lib/stubs.h"

#ifdef __aarch64__
__attribute__((visibility("hidden"))) void *result_call(void *result, const void *a, const void *b,
                                                        void *function);
/* Defines `name`, which stands for such a function of two arguments, and calls `hook`. Both are
 * hidden. */
#define RESULT_HOOK(name, hook)                               \
    extern char name[] __attribute__((visibility("hidden"))); \
    STUB_FUNCTION(#name, ".hidden " #name "\n mov x2, x1\n mov x1, x0\n mov x0, x8\n b " #hook "\n")
#else
static inline void *result_call(void *result, const void *a, const void *b, void *function)
{
    return ((void *(*)(void *, const void *, const void *))function)(result, a, b);
}
#define RESULT_HOOK(name, hook) static __typeof__(hook) *const name = hook
#endif
