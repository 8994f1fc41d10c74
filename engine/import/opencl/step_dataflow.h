/* What the memory that some steps use says about them. Tokens alone cannot tell a loop over time
 * from the layers, planes or tiles of one step. */
#pragma once

#include "engine/import/opencl/pattern.h"

/* Of two groups of `count` steps in a row: each place in a group has buffers of its own, and they
 * are the same in both. */
bool dataflow_has_memory_by_place(struct stretch stretch, const struct step *steps, size_t count);
/* No two of the steps use the same of the buffers that were there before them. */
bool dataflow_has_own_memory(struct stretch stretch, struct steps steps);
/* The last of them is certain to read what the one before it has written. */
bool dataflow_is_chained(struct stretch stretch, const struct step *steps, size_t count);
/* They are one short burst, and the kernel after it reads what most of them wrote. */
bool dataflow_is_gathered(struct stretch stretch, struct steps steps);

/* After how many steps of the first burst their edges repeat; 1 if they do not. */
size_t dataflow_period(struct stretch stretch, struct steps steps);
/* The stretch has one step, and `left_over` commands of the next. Returns the start, up to that
 * many commands later, over which the least is handed on. */
size_t dataflow_best_start(struct stretch stretch, size_t period, size_t left_over);
