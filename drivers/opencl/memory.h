/* Buffers, images and SVM allocations. Commands name them by handle or address, and the daemon
 * works out the ranges; here they are only followed from creation to release. */
#pragma once

#include "drivers/opencl/layer.h"

/* For a handle that the runtime has just accepted, even one made by a call that is not hooked.
 * These all keep errno. */
void memory_adopt(cl_mem handle);
/* For one that it has just made. Returns it. */
cl_mem memory_created(cl_mem handle);

void memory_svm_created(cl_context context, const void *address, size_t bytes);
void memory_svm_freed(const void *address);
bool memory_is_known(cl_mem handle);
