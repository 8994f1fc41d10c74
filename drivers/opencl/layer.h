/* The OpenCL driver is a loader layer (cl_loader_layers), so it sees a program's calls however the
 * program found them: by linking, by dlopen or through ctypes. Where the loader has no layers,
 * exports.c feeds the same hooks. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
#include <stdbool.h>

/* The layer below, or the loader itself. The driver's own queries go here too. */
extern cl_icd_dispatch next;
/* Ours. What is not hooked is NULL. */
extern cl_icd_dispatch hooks;

/* Puts the hooks in front of `count` functions, unless that has been done. True if this call did
 * it.
 */
bool layer_claim(const cl_icd_dispatch *below, size_t count, bool by_exports);
bool layer_is_in_loader(void);
/* Someone has looked up one of a layer's entry points in this library. */
void layer_note_lookup(void *library, const void *found);

/* Whether a daemon has been there that wants OpenCL. It starts the session. */
bool layer_is_armed(void);

/* Each puts one file's hooks into the table. */
// clang-format off
#define EACH_PART(X) \
    X(context) X(memory) X(svm) X(program) X(kernel) X(argument) X(event) X(queue) X(launch) \
    X(transfer) X(image) X(mapping) X(sync) X(extension) X(argument_info) X(query)
// clang-format on
#define DECLARE_PART(name) void name##_install(cl_icd_dispatch *table);
EACH_PART(DECLARE_PART)

/* Answers a clGet...Info query with `bytes` of `value`, as the specification asks. */
cl_int layer_answer(const void *value, size_t bytes, size_t room, void *out, size_t *bytes_out);
