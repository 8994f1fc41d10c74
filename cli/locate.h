/* Finds the capture that an argument means. */
#pragma once

#include "engine/model/model.h"

/* A file is itself. A folder stands for the one capture in it, or in the folders just below it.
 * Returns NULL after saying why there is not exactly one, or why it cannot be read. `given` is as
 * for model_load(). */
struct model *locate_and_load(const char *argument, const struct profile *given);
