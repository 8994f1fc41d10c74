/* Registers the library as a layer, and answers the loader. */
#include "drivers/opencl/layer.h"

#include "drivers/opencl/queue.h"
#include "lib/lock.h"
#include "lib/notice.h"
#include "lib/session.h"
#include "lib/symbols.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From cl_layer.h, whose declarations differ between releases of the headers. */
enum { LAYER_API_VERSION = 0x4240, LAYER_NAME = 0x4241, LAYER_API_VERSION_100 = 100 };

EXPORT cl_int clGetLayerInfo(cl_uint name, size_t room, void *out, size_t *bytes_out);
EXPORT cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *below, cl_uint *count_out,
                          const cl_icd_dispatch **table_out);
/* Khronos loaders since May 2026 skip a layer without these two. */
EXPORT cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *below,
                                        cl_uint *count_out, const cl_icd_dispatch **table_out,
                                        const cl_ulong *properties);
EXPORT cl_int clDeinitLayer(void);

cl_icd_dispatch next, hooks;

enum way { UNCLAIMED, IN_LOADER, BY_EXPORTS };
static _Atomic enum way way;
static size_t entries;

bool layer_claim(const cl_icd_dispatch *below, size_t count, bool by_exports)
{
    const size_t known = sizeof next / sizeof(void *);
    lock_take(&lock_against_fork);
    bool is_first = atomic_load(&way) == UNCLAIMED;
    if (is_first) {
        entries = count < known ? count : known;
        memcpy(&next, below, entries * sizeof(void *));
#define INSTALL_PART(name) name##_install(&hooks);
        EACH_PART(INSTALL_PART)
        atomic_store(&way, by_exports ? BY_EXPORTS : IN_LOADER);
    }
    lock_release(&lock_against_fork);
    return is_first;
}

bool layer_is_armed(void)
{
    return session_is_armed() && session_wants(RUNTIME_OPENCL);
}

bool layer_is_in_loader(void)
{
    return atomic_load(&way) == IN_LOADER;
}

cl_int layer_answer(const void *value, size_t bytes, size_t room, void *out, size_t *bytes_out)
{
    if (out && room < bytes)
        return CL_INVALID_VALUE;
    if (out && bytes)
        memcpy(out, value, bytes);
    if (bytes_out)
        *bytes_out = bytes;
    return CL_SUCCESS;
}

/* As a preload we also take over these names inside other layers, where one entry point often ends
 * by jumping to another. So a call is theirs if the loader has last looked into their library. */
static THREAD_LOCAL void *other_layer;

void layer_note_lookup(void *library, const void *found)
{
    other_layer = symbols_is_ours(found) ? NULL : library;
}

#define FORWARD_IF_THEIRS(name, ...)                                                      \
    do {                                                                                  \
        __typeof__(name) *theirs = other_layer ? symbols_find(other_layer, #name) : NULL; \
        if (theirs)                                                                       \
            return theirs(__VA_ARGS__);                                                   \
    } while (0)

cl_int clGetLayerInfo(cl_uint name, size_t room, void *out, size_t *bytes_out)
{
    FORWARD_IF_THEIRS(clGetLayerInfo, name, room, out, bytes_out);
    const cl_uint version = LAYER_API_VERSION_100;
    if (name == LAYER_API_VERSION)
        return layer_answer(&version, sizeof version, room, out, bytes_out);
    if (name == LAYER_NAME)
        return layer_answer("graphtap", sizeof "graphtap", room, out, bytes_out);
    return CL_INVALID_VALUE;
}

static cl_int init(const void *loader, cl_uint count, const cl_icd_dispatch *below,
                   cl_uint *count_out, const cl_icd_dispatch **table_out)
{
    static const cl_icd_dispatch no_hooks; /* the loader fills the gaps from the layer below */
    if (!below || !count_out || !table_out)
        return CL_INVALID_VALUE;
    symbols_pin_object(loader); /* the hooks and the exit handler call into it */
    if (layer_claim(below, count, false)) {
        const char *path;
        symbols_open_object(loader, &path);
        notice_add(NOTICE_INFO, "an OpenCL loader with layers in %s", path);
    }
    /* A second loader in the process gets the same table. The hooked calls go by the objects' own
     * dispatch tables, so either loader can pass them on. But one that is behind a wrapper which we
     * have hooked would count each call again. */
    *count_out = (cl_uint)(count < entries ? count : entries);
    *table_out = layer_is_in_loader() ? &hooks : &no_hooks;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *below, cl_uint *count_out,
                   const cl_icd_dispatch **table_out)
{
    FORWARD_IF_THEIRS(clInitLayer, count, below, count_out, table_out);
    return init(__builtin_return_address(0), count, below, count_out, table_out);
}

cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *below, cl_uint *count_out,
                                 const cl_icd_dispatch **table_out, const cl_ulong *properties)
{
    FORWARD_IF_THEIRS(clInitLayerWithProperties, count, below, count_out, table_out, properties);
    return init(__builtin_return_address(0), count, below, count_out, table_out);
}

cl_int clDeinitLayer(void)
{
    const char *path;
    __typeof__(clDeinitLayer) *callers_own =
        symbols_find(symbols_open_object(__builtin_return_address(0), &path), "clDeinitLayer");
    if (callers_own)
        return callers_own();
    queue_harvest_last();
    return CL_SUCCESS;
}

static bool is_listed(const char *list, const char *path)
{
    size_t length = strlen(path);
    for (const char *at = list; (at = strstr(at, path)); at++)
        if ((at == list || at[-1] == ':') && (at[length] == ':' || !at[length]))
            return true;
    return false;
}

/* The layer goes last: ocl-icd cuts the variable at its first colon, and children should inherit
 * the user's own layer as they would have. They add this one again. */
__attribute__((constructor)) static void register_layer(void)
{
    Dl_info self;
    const char *layers = secure_getenv("OPENCL_LAYERS");
    /* Shells define a setenv() of their own, which does not work this early. */
    int (*set)(const char *, const char *, int) = symbols_find(RTLD_NEXT, "setenv");
    if (!set || !dladdr(&next, &self) || (layers && is_listed(layers, self.dli_fname)))
        return;
    char *value;
    bool others = layers && *layers;
    if (asprintf(&value, "%s%s%s", others ? layers : "", others ? ":" : "", self.dli_fname) < 0)
        return;
    set("OPENCL_LAYERS", value, 1);
    free(value);
}
