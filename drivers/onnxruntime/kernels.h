/* Hooks the Compute method of every kernel class. */
#pragma once

#include <stdbool.h>

/* Of the library that holds the address. False if it has none, or they are not as expected. */
bool kernels_patch(const void *address);
bool kernels_are_patched(const void *kernel);
/* For a kernel of a library whose loading was not seen, or that has too few to be judged. */
bool kernels_patch_one(const void *kernel);
