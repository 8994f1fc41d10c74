/* The Python module has a copy of the runtime, and does not export its C API. But it hands that to
 * any library of custom ops. So as soon as the module has been made, the driver asks it to load one
 * into options that are then thrown away, and answers the look-up of the library's function itself.
 */
#include "drivers/onnxruntime/library.h"
#include "lib/cxx/probe.h"
#include "lib/process/lookup.h"

#include <string.h>

/* Of CPython's stable ABI: how far a definition's slots lie behind its name, and the kind that
 * makes the module's contents. */
enum { NAME_WITHIN_WORDS = 10, SLOTS_AFTER_NAME = 4, SLOT_EXECUTE = 2, NAME_BYTES_MAX = 256 };

struct module_slot {
    int kind;
    int (*function)(void *module);
};

/* Imports take turns, and a process has one such module. */
static void *(*initialize)(void);
static int (*execute)(void *module);
static THREAD_LOCAL bool is_asking;

static void *take_api(void *options, const struct api_base *base)
{
    (void)options;
    library_add(base);
    is_asking = false;
    return NULL;
}

EARLY void *onnxruntime_found_registration(void)
{
    return is_asking ? (void *)take_api : NULL;
}

static void *python_function(const char *name)
{
    return symbols_libc_dlsym()(RTLD_DEFAULT, name);
}

static void ask_for_api(void *module)
{
    void *(*call)(void *, const char *, const char *, ...) = python_function("PyObject_CallMethod");
    void (*release)(void *) = python_function("Py_DecRef"),
                         (*clear_error)(void) = python_function("PyErr_Clear");
    struct loaded_object object;
    if (ort_library_at(initialize) || !call || !release || !clear_error ||
        !symbols_describe_object(initialize, &object))
        return;
    void *options = call(module, "SessionOptions", NULL);
    is_asking = true;
    release(options ? call(options, "register_custom_ops_library", "s", object.path) : NULL);
    if (is_asking)
        library_report_unseen("its Python module does not give out its C API");
    is_asking = false;
    release(options);
    clear_error();
}

static int on_execute(void *module)
{
    int result = execute(module);
    if (result == 0)
        KEEPING_ERRNO(ask_for_api(module));
    return result;
}

static bool wrap_execution(void *definition)
{
    for (int word = 0; word < NAME_WITHIN_WORDS; word++) {
        const char *name = probe_text(probe_word(definition, word), NAME_BYTES_MAX);
        if (!name || strcmp(name, "onnxruntime_pybind11_state") != 0)
            continue;
        struct module_slot *slot = probe_word(definition, word + SLOTS_AFTER_NAME);
        while (probe_is_readable(slot, sizeof *slot) && slot->kind && slot->kind != SLOT_EXECUTE)
            slot++;
        if (!probe_is_readable(slot, sizeof *slot) || !slot->kind || symbols_is_protected(slot))
            return false;
        execute = slot->function == on_execute ? execute : slot->function;
        slot->function = on_execute;
        return true;
    }
    return false;
}

/* It gives either the module, or a definition from which Python makes it. */
static void *on_initialize(void)
{
    void *made = initialize();
    int kept_errno = errno;
    int (*is_instance)(void *, void *) = python_function("PyObject_IsInstance");
    void *module_type = python_function("PyModule_Type");
    if (made && is_instance && module_type && is_instance(made, module_type) == 1)
        ask_for_api(made);
    else if (made && !wrap_execution(made))
        library_report_unseen("its Python module is made in an unknown way");
    errno = kept_errno;
    return made;
}

void *onnxruntime_found_module(void *function)
{
    initialize = function;
    return (void *)on_initialize;
}
