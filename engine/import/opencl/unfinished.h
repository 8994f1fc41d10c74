/* Names the command that a program hangs on, or died in. */
#pragma once

#include "engine/import/opencl/stages.h"

/* Of the commands whose times have not come. Its name is NULL if there is none. `launching` is a
 * kernel whose first launch has not returned, or NULL. */
struct unfinished_command unfinished_find(const struct sequencer *sequencer,
                                          const struct kernel *launching);
