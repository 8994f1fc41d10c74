/* Registers the library as a layer, and answers the loader. */
#include "drivers/opencl/layer.h"

#include "drivers/opencl/queue.h"
#include "lib/notice.h"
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

cl_icd_dispatch next;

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

cl_int clGetLayerInfo(cl_uint name, size_t room, void *out, size_t *bytes_out)
{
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
    static void (*const parts[])(cl_icd_dispatch *) = {
        memory_install,   program_install, kernel_install,  queue_install, launch_install,
        transfer_install, image_install,   mapping_install, wait_install};
    static cl_icd_dispatch table; /* the loader fills the gaps from the layer below */
    static atomic_flag claimed = ATOMIC_FLAG_INIT;
    static _Atomic cl_uint entries;
    if (!below || !count_out || !table_out)
        return CL_INVALID_VALUE;

    /* A second loader in the process gets the same table. The hooked calls go by the objects'
     * own dispatch tables, so either loader can pass them on. */
    if (!atomic_flag_test_and_set(&claimed)) {
        const cl_uint known = sizeof next / sizeof(void *);
        const char *path;
        symbols_open_object(loader, &path); /* the exit handler needs it loaded */
        notice_add(NOTICE_FINDING, "an OpenCL loader with layers in %s", path);
        count = count < known ? count : known;
        memcpy(&next, below, count * sizeof(void *));
        for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
            parts[i](&table);
        atomic_store(&entries, count);
    }
    *count_out = atomic_load(&entries);
    *table_out = &table;
    return *count_out ? CL_SUCCESS : CL_INVALID_OPERATION;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *below, cl_uint *count_out,
                   const cl_icd_dispatch **table_out)
{
    return init(__builtin_return_address(0), count, below, count_out, table_out);
}

cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *below, cl_uint *count_out,
                                 const cl_icd_dispatch **table_out, const cl_ulong *properties)
{
    (void)properties;
    return init(__builtin_return_address(0), count, below, count_out, table_out);
}

cl_int clDeinitLayer(void)
{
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
