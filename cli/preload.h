/* Whether a running process has the library. */
#pragma once

#include "engine/base/proc.h"
#include "engine/base/scope.h"

#include <string.h>

/* False also if its mappings cannot be read. A program that is linked with graphtap-wrap shows only
 * by the memory that a daemon has given it. */
static inline bool preload_is_in(uint64_t pid)
{
    AUTO_FREE char *maps = proc_read(pid, "maps", NULL);
    return strstr(maps, "/libgraphtap") || strstr(maps, "/memfd:graphtap ");
}
