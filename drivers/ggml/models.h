/* Which file a buffer of weights was loaded from.
 *
 * ggml does not know. But a program marks a buffer as weights while it loads it, and the model's
 * file is open then, whether it is mapped, read or sent to a device. ollama marks its buffers
 * where no hook sees it, but gives each model a process: `ollama runner --model FILE`. */
#pragma once

#include "drivers/ggml/library.h"

/* The program has marked the buffer as weights. It can change errno. */
void models_note_weights(const struct buffer *buffer);

/* The name of the file of the first of these tensors that is a model's weight; or NULL. It lasts.
 */
const char *models_find(const struct library *library, const struct tensor *const *tensors,
                        size_t count);

/* It counts the buffers that have been noted. */
extern _Atomic uint64_t models_changes;
