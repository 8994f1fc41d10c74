#include "drivers/onnxruntime/library.h"

#include "drivers/onnxruntime/kernels.h"
#include "lib/notice.h"
#include "lib/process/lookup.h"
#include "lib/session.h"

#include <stdlib.h>
#include <string.h>

static _Atomic(struct library *) libraries;

struct library *ort_library_at(const void *address)
{
    struct library *library = atomic_load(&libraries);
    while (library && (uintptr_t)address - library->begin >= atomic_load(&library->bytes))
        library = library->next;
    return library;
}

void library_report_unseen(const char *reason)
{
    session_epoch();
    notice_add_unseen("Use ONNX Runtime 1.15 or later, as pip or conda-forge has it.",
                      "ONNX Runtime is in use, and is not captured: %s", reason);
}

/* An older one would print an error when it is asked for the table. */
static bool is_too_old(const char *version)
{
    return strncmp(version, "1.", 2) == 0 && strtol(version + 2, NULL, 10) < API_VERSION;
}

void library_add(const struct api_base *base)
{
    struct loaded_object object;
    if (ort_library_at(base) || !symbols_describe_object(base, &object))
        return;
    void *const *api = is_too_old(base->version()) ? NULL : base->get_api(API_VERSION);
    struct library *library = api ? calloc(1, sizeof *library) : NULL;
    if (!library) {
        library_report_unseen("its C API is too old to tell of its kernels");
        return;
    }
    library->begin = object.begin;
    library->api = api;
    atomic_init(&library->bytes, object.end - object.begin);
    symbols_clear_on_unload(base, &library->bytes);
    library->next = atomic_load(&libraries);
    while (!atomic_compare_exchange_weak(&libraries, &library->next, library))
        continue;
    if (!kernels_patch(base))
        library_report_unseen("this build has no kernel classes of the usual kind");
}

void *onnxruntime_found_api(void *function)
{
    const struct api_base *base = ((const struct api_base *(*)(void))function)();
    if (base)
        library_add(base);
    return function;
}

void *onnxruntime_found_provider(void *function)
{
    if (atomic_load(&libraries))
        kernels_patch(function);
    return function;
}
