/* The times of XNNPACK's own operators, which are the kernels of its partitions.
 *
 * XNNPACK times them if the context has a profiler while a partition is made, and reports them
 * after each call in which it has one. Timing is nearly free and reporting is not, so the driver
 * lends the context a profiler only in so many runs that this costs a small part of their time. */
#pragma once

#include "drivers/litert/subgraph.h"
#include "lib/cxx/classes.h"

/* Hooks the making of partitions, if the library has XNNPACK. The data is open. */
void xnnpack_patch(const struct relocated_data *data);

/* Fills in what was noted when the step's partition was made, by any delegate. */
void xnnpack_recall_partition(const struct context *context, struct step *step);

/* At the start of a run: whether it is to have its kernels. */
bool xnnpack_wants_kernels(struct recording *run);
/* Around the call of a step that has kernels, in such a run. */
void xnnpack_begin_kernels(struct context *context);
void xnnpack_end_kernels(struct context *context);
/* After every step. */
void xnnpack_count_time(struct recording *run, size_t step);
