/* Sees ONNX Runtime, LiteRT and onert being loaded: by a call of an entry point, or by its look-up.
 */
#pragma once

#include "lib/process/lookup.h"

/* What is to run in dlsym()'s place; NULL if the name is none of theirs. */
symbols_lookup runtimes_lookup(void *handle, const char *name, const void *caller);
