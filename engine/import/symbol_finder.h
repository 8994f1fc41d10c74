/* Names the functions at addresses in the profiled program's files, with libdw. A file is believed
 * only if it is still the build that ran. */
#pragma once

#include "engine/base/value.h"

struct symbol_finder *symbol_finder_new(void);
void symbol_finder_free(struct symbol_finder *finder);

/* Appends the function that a return address lies in, after any that were inlined into it there.
 * It appends nothing if the file is gone, has changed or has no symbol for it. */
void symbol_finder_name(struct symbol_finder *finder, const char *path, uint64_t identity,
                        uint64_t address, struct texts *names);
