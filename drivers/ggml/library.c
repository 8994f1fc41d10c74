#include "drivers/ggml/library.h"

#include "lib/notice.h"

#include <stdlib.h>

THREAD_LOCAL bool library_is_probing, library_compute_was_hooked;

static _Atomic(struct library *) libraries;

/* Returns the name of a required function that is missing, or NULL. */
static const char *find_functions(struct library *library)
{
    const char *missing = NULL;
#define FIND(result, name, parameters) \
    library->call.name =               \
        (__typeof__(library->call.name))symbols_find(library->handle, "ggml_" #name);
#define NEED(result, name, parameters) missing = library->call.name ? missing : "ggml_" #name;
    REQUIRED_FUNCTIONS(FIND)
    OPTIONAL_FUNCTIONS(FIND)
    REQUIRED_FUNCTIONS(NEED)
    return missing;
}

/* Two threads may both load one library. That wastes a probe, but neither waits for the other. */
static struct library *load(const void *function)
{
    const char *path;
    void *handle = symbols_open_object(function, &path);
    struct library *library = atomic_load(&libraries);
    for (; library; library = library->next)
        if (library->handle == handle && atomic_load(&library->is_loaded))
            return library;

    library = calloc(1, sizeof *library);
    if (!library)
        return NULL;
    library->handle = handle;
    library->path = path;
    library->is_loaded = true;
    symbols_clear_on_unload(function, &library->is_loaded);
    const char *missing = find_functions(library);
    if (!missing) {
        library_is_probing = true;
        missing = probe_layout(library);
        library_is_probing = false;
        features_find(&library->features, handle);
    }
    library->usable = !missing;
    if (missing)
        notice_add(NOTICE_PROBLEM,
                   "the ggml in %s is of an unknown kind (%s was not found), so its graphs are not "
                   "recorded",
                   path, missing);
    else
        notice_add(NOTICE_INFO,
                   "ggml in %s (a tensor has its sources at byte %zu, its data at %zu and its name "
                   "at %zu)",
                   path, library->at.sources, library->at.data, library->at.name);

    library->next = atomic_load(&libraries);
    while (!atomic_compare_exchange_weak(&libraries, &library->next, library))
        continue;
    return library;
}

struct library *library_at(const void *function)
{
    struct library *library = load(function);
    return library && library->usable ? library : NULL;
}

struct library *library_of(struct route *route)
{
    struct library *library = atomic_load(&route->owner);
    if (UNLIKELY(!library)) {
        KEEPING_ERRNO(library = load(route->target));
        atomic_store(&route->owner, library);
    }
    return library && library->usable ? library : NULL;
}

enum op_class library_classify(struct library *library, const struct tensor *tensor)
{
    static const struct {
        const char *name;
        enum op_class class;
    } named[] = {
        {"NONE", OP_LEAF},        {"VIEW", OP_VIEW},          {"RESHAPE", OP_VIEW},
        {"PERMUTE", OP_VIEW},     {"TRANSPOSE", OP_VIEW},     {"RMS_NORM", OP_RMS_NORM},
        {"MUL", OP_MUL},          {"GET_ROWS", OP_LOOKUP},    {"MUL_MAT", OP_PRODUCT},
        {"CONV_2D", OP_PRODUCT},  {"IM2COL", OP_PRODUCT},     {"FLASH_ATTN_EXT", OP_ATTENTION},
        {"SOFT_MAX", OP_SOFTMAX}, {"SSM_CONV", OP_RECURRENT},
    };
    uint32_t op = read_u32(tensor, library->at.op);
    const char *name = library->call.op_name((int)op);
    /* UNARY and GLU stand for many operations, which only ggml_op_desc() tells apart. */
    enum op_class class = strcmp(name, library->call.op_desc(tensor)) == 0 ? OP_PLAIN : OP_FAMILY;
    for (size_t i = 0; i < sizeof named / sizeof *named; i++)
        if (strcmp(name, named[i].name) == 0)
            class = named[i].class;
    atomic_store_explicit(&library->op_classes[op % OPS_MAX], class, memory_order_relaxed);
    return class;
}
