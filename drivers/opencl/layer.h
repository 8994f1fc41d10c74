/* The OpenCL driver is a loader layer (cl_loader_layers), so it sees a program's calls however the
 * program found them: by linking, by dlopen or through ctypes. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

/* The layer below, or the loader itself. The driver's own queries go here too. */
extern cl_icd_dispatch next;

/* Each puts one file's hooks into the layer's table. */
void memory_install(cl_icd_dispatch *table);
void program_install(cl_icd_dispatch *table);
void kernel_install(cl_icd_dispatch *table);
void queue_install(cl_icd_dispatch *table);
void launch_install(cl_icd_dispatch *table);
void transfer_install(cl_icd_dispatch *table);
void image_install(cl_icd_dispatch *table);
void mapping_install(cl_icd_dispatch *table);
void wait_install(cl_icd_dispatch *table);

/* Answers a clGet...Info query with `bytes` of `value`, as the specification asks. */
cl_int layer_answer(const void *value, size_t bytes, size_t room, void *out, size_t *bytes_out);
