/* Reaches the backends of a program that has ggml's scheduler linked in, as ollama has. None of its
 * calls passes a hook, but it loads each backend's library by looking up `ggml_backend_init`. From
 * there the registry leads to the devices, and their tables to the backends that they make. */
#include "drivers/ggml/backend_table.h"
#include "drivers/ggml/trampolines.h"
#include "lib/device/launches.h"
#include "lib/notice.h"
#include "lib/process/lookup.h"

static void say_unseen(const char *path)
{
    notice_add_unseen("Use a program that has ggml as shared libraries, such as llama-server.",
                      "the program has ggml's scheduler linked in, and the work of the devices in "
                      "%s cannot be hooked",
                      path);
}

static uintptr_t on_open(struct original *original, void *device, void *b, SPARE_PARAMETERS)
{
    uintptr_t backend = original_call(original, device, b, SPARE_ARGUMENTS);
    struct library *library = atomic_load(&original->route.owner);
    if (backend && library)
        KEEPING_ERRNO(backend_table_patch_unscheduled(library, (struct backend *)backend));
    return backend;
}

static void watch_devices(const void *code, void *registry)
{
    const char *path;
    void *handle = symbols_open_object(code, &path);
    if (symbols_find(handle, "ggml_graph_compute") &&
        symbols_share_object(code, symbols_find(handle, "ggml_graph_compute")))
        return; /* The CPU's library calls that hook itself. */
    struct library *library = library_at(symbols_find_for(code, "ggml_backend_name"));
    if (!library || library->at.slots.open == NO_SLOT || !library->call.backend_reg_dev_count ||
        !library->call.backend_reg_dev_get) {
        say_unseen(path);
        return;
    }
    for (size_t i = library->call.backend_reg_dev_count(registry); i-- > 0;) {
        void *device = library->call.backend_reg_dev_get(registry, i);
        struct original *open =
            trampoline_claim(trampoline_patch(device, library->at.slots.open, on_open), on_open);
        if (open)
            atomic_store(&open->route.owner, library);
    }
}

static uintptr_t on_init(struct original *original, void *a, void *b, SPARE_PARAMETERS)
{
    uintptr_t registry = original_call(original, a, b, SPARE_ARGUMENTS);
    if (registry)
        KEEPING_ERRNO(
            watch_devices((const void *)atomic_load(&original->function), (void *)registry));
    return registry;
}

void *lookup_ggml_backend(void *found, const void *caller)
{
    const char *path;
    launch_apis_prepare(found);
    if (symbols_find(symbols_open_object(caller, &path), "ggml_backend_load"))
        return found;
    struct original *init = trampoline_claim((forwarded)found, on_init);
    return init ? (void *)trampoline_of(init) : found;
}
