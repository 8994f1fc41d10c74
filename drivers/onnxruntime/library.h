/* A loaded copy of ONNX Runtime, and what has been found out about its private layouts. */
#pragma once

#include "drivers/onnxruntime/api.h"
#include "lib/symbols.h"

/* It is never freed. Places count words, and are 0 until they have been found. */
struct library {
    struct library *next;
    uintptr_t begin;
    _Atomic uintptr_t bytes; /* 0 once it is unloaded. */
    void *const *api;
    _Atomic(const void *)
        context_vtable; /* That of the context which a session gives its kernels. */
    atomic_bool is_unreadable;
    atomic_int session_in_context, indexes_in_context, kernels_in_session;
    atomic_int op_in_node, provider_in_node, dimensions_in_tensor, rank_in_tensor;
};

/* NULL if the address is in none that is known. */
struct library *ort_library_at(const void *address);
/* Takes up the library that holds `base`, or says why it cannot. */
void library_add(const struct api_base *base);

void library_report_unseen(const char *reason);
