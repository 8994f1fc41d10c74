/* Reads the shapes of the values that kernels take and give, in every run: they can depend on the
 * data, and not only on the shapes of the inputs. */
#pragma once

#include "drivers/onnxruntime/session.h"

enum { IMPLICIT_INPUTS_MAX = 256 }; /* Of all of a graph's nodes. */

enum { LAST_STEP_DIMENSIONS = 5 };

/* A recording's `extra` begins with one for each place in the order of its last run. The kernels
 * push everything else out of the cache, and a step that is as it was needs only this line of it.
 */
struct last_step {
    const void *kernel;
    void *compute;
    uint32_t step;
    bool reads_inputs, only_queues;
    bool has_result; /* Its only result was a tensor of this shape, which the recording has too. */
    uint8_t rank;
    uint64_t dimensions[LAST_STEP_DIMENSIONS];
};

size_t values_extra_bytes(size_t steps, size_t operands);

/* Before the kernel is computed, and after it. Both keep errno. The first returns false if the
 * kernel has no input that it would ever read. */
bool values_read_inputs(struct recording *run, size_t step, void *context);
void values_read_outputs(struct recording *run, const struct library *library,
                         struct last_step *last, void *context);

/* The element type of a kernel's input or output as the model declares it; or 0. */
int values_declared_type(void *const *api, const void *info, size_t position, bool is_output);
/* NULL for one that is not known. */
const char *values_type_name(int element_type);

/* The rest is for the run that describes its graph. */

/* Whether the operand is a constant. A weight that was packed at loading has no value, and gets its
 * declared shape here. */
bool values_settle_leaf(struct recording *run, size_t operand);
/* Lists the operands that the graphs within the kernel read from this one, and returns their
 * number. */
size_t values_implicit_inputs(const struct recording *run, size_t step, int *operands);
bool values_is_read_implicitly(const struct recording *run, size_t operand);
